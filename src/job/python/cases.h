/* The methods of str and bytes that test characters or change their case. */
#ifndef WM_JOB_PYTHON_CASES_H
#define WM_JOB_PYTHON_CASES_H

#include "strings.h"

namespace wm__py {

WM__OUT_OF_LINE static value py_all_are(context *c, value text, value fact) {
    text = py_as_text(c, text);
    bool holds = text.size() || fact.bits == IS_PRINTABLE;
    require(c, text.tag() == STR || fact.bits <= IS_ALNUM || fact.bits == IS_DIGIT);
#pragma unroll 1
    for (uint32_t at = 0; holds && at < text.size();) {
        const character found = character_at(text, at);
        holds = has_fact(c, text, found.code, (uint32_t)fact.bits);
        at += found.bytes;
    }
    return py_boolean(holds);
}

static inline value py_isascii(context *c, value text) {
    return py_boolean(wm__ascii_bytes(bytes_of(py_as_text(c, text)), 0) == text.size());
}

// `wanted` is IS_LOWER, IS_UPPER, or for a title IS_CASED.
WM__OUT_OF_LINE static value py_is_in_case(context *c, value text, value wanted) {
    text = py_as_text(c, text);
    bool has_cased = false, follows_cased = false;
#pragma unroll 1
    for (uint32_t at = 0; at < text.size();) {
        const character found = character_at(text, at);
        const bool is_cased = has_fact(c, text, found.code, IS_CASED);
        if (is_cased &&
            (wanted.bits == IS_CASED ? has_fact(c, text, found.code, IS_LOWER) != follows_cased
                                     : !has_fact(c, text, found.code, (uint32_t)wanted.bits)))
            return py_boolean(false);
        has_cased |= is_cased;
        follows_cased = is_cased;
        at += found.bytes;
    }
    return py_boolean(has_cased);
}

// Whether the nearest character that case does not ignore, from `at` on or back, has a case.
WM__OUT_OF_LINE static bool is_cased_next(const context *c, value text, uint32_t at,
                                          bool goes_back) {
#pragma unroll 1
    while (goes_back ? at > 0 : at < text.size()) {
        at = goes_back ? step_back(text, at) : at;
        const character found = character_at(text, at);
        if (!has_fact(c, text, found.code, IGNORES_CASE))
            return has_fact(c, text, found.code, IS_CASED);
        at += goes_back ? 0 : found.bytes;
    }
    return false;
}

// A mapping has a count, and for each character that changes, itself and up to three others.
WM__OUT_OF_LINE static void put_mapped(context *c, builder *to, value text, uint32_t at,
                                       uint32_t mapping) {
    constexpr uint32_t sigma = 0x3a3, final_sigma = 0x3c2;
    const uint32_t code = character_at(text, at).code, *table = table_of(c, mapping);
    const uint32_t count = count_up_to(table + 1, *table, 4, code);
    const uint32_t *entry = table + 1 + 4 * (size_t)(count ? count - 1 : 0);
    if (text.tag() == BYTES && code >= 128)
        return put_byte(c, to, (char)code);
    if (code == sigma && mapping == TO_LOWER && is_cased_next(c, text, at, true) &&
        !is_cased_next(c, text, at + 2, false))
        return put_character(c, to, final_sigma);
    if (*entry != code)
        return put_character(c, to, code);
#pragma unroll 1
    for (int i = 1; i < 4 && entry[i]; i++)
        put_character(c, to, entry[i]);
}

// Maps the characters beyond ASCII, of which most stay as they are.
WM__OUT_OF_LINE static value map_wide_case(context *c, value text, uint32_t mapping) {
    const uint32_t *changing = table_of(c, mapping - TO_LOWER + CHANGES_TO_LOWER);
    const wm_bytes all = bytes_of(text);
    builder made = {};
    uint32_t copied = 0;
#pragma unroll 1
    for (uint32_t at = 0; (at += (uint32_t)wm__ascii_bytes(all, at)) < text.size();) {
        const character found = character_at(text, at);
        if (is_in(changing, found.code)) {
            reserve(c, &made, all.size - copied);
            put(c, &made, wm_slice(all, copied, at));
            put_mapped(c, &made, text, at, mapping);
            copied = at + found.bytes;
        }
        at += found.bytes;
    }
    if (!copied)
        return text;
    put(c, &made, wm_slice(all, copied, all.size));
    return built(made, STR, false);
}

// For TO_LOWER, TO_UPPER and TO_FOLDED. ASCII goes first, eight bytes at a time.
WM__OUT_OF_LINE static value py_map_case(context *c, value text, value mapping) {
    constexpr uint64_t highs = 0x8080808080808080;
    const uint64_t first = mapping.bits == TO_UPPER ? U'a' : U'A';
    text = py_as_text(c, text);
    require(c, text.tag() == STR || mapping.bits != TO_FOLDED);
    uint64_t *const words = (uint64_t *)allocate(c, text.size());
    uint64_t *next = words, seen = 0;
    wm__each_word(bytes_of(text), [&](uint64_t word, uint32_t) {
        *next++ = wm__flip_case(word, first);
        seen |= word;
    });
    const value mapped = text_of(text.tag(), {(const char *)words, text.size()}, !(seen & highs));
    return mapped.is_narrow() ? mapped : map_wide_case(c, mapped, (uint32_t)mapping.bits);
}

// `how` is the first letter of title, capitalize or swapcase.
WM__OUT_OF_LINE static value py_mix_case(context *c, value text, value how) {
    const char style = *bytes_of(how).data;
    builder made = {};
    bool follows_cased = false;
    text = py_as_text(c, text);
#pragma unroll 1
    for (uint32_t at = 0; at < text.size();) {
        const character found = character_at(text, at);
        const bool is_upper = has_fact(c, text, found.code, IS_UPPER);
        if (style != 's')
            put_mapped(c, &made, text, at,
                       (style == 't' ? follows_cased : at) ? TO_LOWER : TO_TITLE);
        else if (is_upper || has_fact(c, text, found.code, IS_LOWER))
            put_mapped(c, &made, text, at, is_upper ? TO_LOWER : TO_UPPER);
        else
            put(c, &made, bytes_of(part_of(text, at, at + found.bytes)));
        follows_cased = has_fact(c, text, found.code, IS_CASED);
        at += found.bytes;
    }
    return built(made, text.tag(), text.is_narrow());
}

} // namespace wm__py

#endif
