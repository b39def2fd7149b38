/* Reads a pair back from the line that a job would print for it. */
#ifndef WM_JOB_PARSE_PAIR_H
#define WM_JOB_PARSE_PAIR_H

#include "task.h"

static inline bool wm__parse_unsigned(wm_bytes text, uint64_t *number) {
    int64_t tens = 0;
    text = wm_trim(text);
    if (!text.size || text.data[0] == '-' || !wm__is_digit(text.data[text.size - 1]) ||
        (text.size > 1 && !(wm__is_digit(text.data[text.size - 2]) &&
                            wm_parse_int(wm_slice(text, 0, text.size - 1), &tens))))
        return false;
    *number = 10 * (uint64_t)tens + (uint8_t)(text.data[text.size - 1] - '0');
    return *number / 10 == (uint64_t)tens;
}

template <class T> static inline bool wm__parse_pair_leaf(wm_bytes text, T &leaf) {
    if constexpr (wm__same<T, wm_bytes>) {
        return leaf = text, true;
    } else if constexpr (wm__is_string<T>) {
        for (size_t i = 0; i < sizeof leaf; i++)
            leaf[i] = i < text.size ? text.data[i] : '\0';
        return text.size <= sizeof leaf;
    } else if constexpr (wm__same<T, char>) {
        return text.size == 1 && (leaf = text.data[0], true);
    } else if constexpr (wm__same<T, bool>) {
        leaf = wm_equal(text, "true") || wm_equal(text, "1");
        return leaf || wm_equal(text, "false") || wm_equal(text, "0");
    } else if constexpr (wm__is_float<T>) {
        double number;
        return wm_parse_double(text, &number) && (leaf = (T)number, true);
    } else if constexpr (wm__is_signed<T>()) {
        int64_t number;
        return wm_parse_int(text, &number) && (int64_t)(leaf = (T)number) == number;
    } else {
        uint64_t number;
        return wm__parse_unsigned(text, &number) && (uint64_t)(leaf = (T)number) == number;
    }
}

// The last field takes the rest. Among numbers, any usual separator can only mean one thing.
WM__OUT_OF_LINE static bool wm__take_field(wm_bytes *rest, wm_bytes separator, bool among_numbers,
                                           bool is_last, wm_bytes *field) {
    if (among_numbers)
        *rest = wm_trim(*rest);
    int64_t end = is_last ? (int64_t)rest->size : wm_find(*rest, separator);
    size_t skipped = separator.size;
#pragma unroll 1
    for (size_t i = 0; among_numbers && end < 0 && i < 4; i++)
        end = wm_find(*rest, {"\t;, " + i, 1}), skipped = 1;
    if (end < 0)
        return false;
    *field = wm_slice(*rest, 0, (size_t)end);
    *rest = wm_slice(*rest, (size_t)end + skipped, rest->size);
    return true;
}

template <class Key, class Value>
static inline void wm__parse_pair_fields(wm_task *task, wm_bytes line, Key *key, Value *value) {
    constexpr bool numbers = wm__is_fixed_key<Key> && wm__is_fixed_key<Value>;
    unsigned fields = 0, taken = 0;
    auto count = [&](auto &) { fields++; };
    wm__each_leaf(*key, count), wm__each_leaf(*value, count);
    wm_bytes rest = line, separator = wm__spanned(task->args->settings, task->args->separator);
    auto take = [&](auto &leaf) {
        using Leaf = wm__plain<decltype(leaf)>;
        wm_bytes field;
        if (!wm__take_field(&rest, separator, numbers, ++taken == fields, &field))
            wm_reject(task,
                      "expected %d fields, but found \"%.200s\"; if they are not separated by "
                      "tabs, give the --separator",
                      fields, line);
        if (!wm__parse_pair_leaf(field, leaf))
            wm_reject(task,
                      "field %d of %d, \"%.200s\", is not %s that fits the job's type; mend the "
                      "line, or if it is a header, remove it, or for side data give --side-columns",
                      taken, fields, field, wm__is_text<Leaf> ? "a text" : "a number");
    };
    wm__each_leaf(*key, take), wm__each_leaf(*value, take);
}

// False for an empty line.
template <class Key, class Value>
static inline bool wm__parse_pair(wm_task *task, wm_bytes line, Key *key, Value *value) {
    if (!(wm__is_fixed_key<Key> && wm__is_fixed_key<Value> ? wm_trim(line) : line).size)
        return false;
    return wm__parse_pair_fields(task, line, key, value), true;
}

#endif
