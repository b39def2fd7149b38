/* job.h's functions on text, and its hash. */
#ifndef WM_JOB_TEXT_H
#define WM_JOB_TEXT_H

#include "sink.h"

static inline bool wm__is_blank(char byte) {
    constexpr uint64_t blanks = 1ul << ' ' | 1ul << '\t' | 1ul << '\n' | 1ul << '\r' | 1ul << '\f';
    return (uint8_t)byte <= ' ' && blanks >> byte & 1;
}

static inline bool wm__is_digit(char byte) {
    return (uint8_t)(byte - '0') < 10;
}

static inline void wm__skip(wm_bytes *text, size_t count) {
    text->data += count, text->size -= count;
}

static inline void wm__skip_blanks(wm_bytes *text) {
    while (text->size && wm__is_blank(*text->data))
        wm__skip(text, 1);
}

// Takes `byte` off the front of the text, if it is there.
static inline bool wm__take(wm_bytes *text, char byte) {
    return text->size && *text->data == byte && (wm__skip(text, 1), true);
}

// The same for a word in lower case, which the text may have in any case.
WM__OUT_OF_LINE static bool wm__take_word(wm_bytes *text, wm_bytes word) {
#pragma unroll 1
    for (size_t i = 0; i < word.size; i++)
        if (i == text->size || wm__libc::tolower(text->data[i]) != word.data[i])
            return false;
    wm__skip(text, word.size);
    return true;
}

static inline wm_bytes wm_slice(wm_bytes text, size_t from, size_t to) {
    to = to < text.size ? to : text.size;
    from = from < to ? from : to;
    return {text.data + from, to - from};
}

static inline wm_bytes wm_trim(wm_bytes text) {
    wm__skip_blanks(&text);
    while (text.size && wm__is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

// The usual word of a long text has one space before it, and under 16 bytes. To find its end with
// no loop takes one wait for memory, and keeps a warp in step.
static inline bool wm__take_usual_word(wm_bytes *rest, wm_bytes *word) {
    const char *start = rest->data + 1;
    const uint64_t first = wm__peek(start), second = wm__peek(start + 8);
    const uint64_t early = wm__bytes_below(first, ' ' + 1), late = wm__bytes_below(second, ' ' + 1);
    const int bit = wm__trailing_zeros((early ? early : late) | 1ul << 63);
    const size_t size = bit / 8 + (early ? 0 : 8);
    if (!size || !wm__is_blank(*rest->data) ||
        !wm__is_blank((char)((early ? first : second) >> (bit - 7))))
        return false;
    wm__skip(rest, size + 1);
    *word = {start, size};
    return true;
}

static inline bool wm_next_word(wm_bytes *rest, wm_bytes *word) {
    if (rest->size >= wm__far_bytes && wm__take_usual_word(rest, word))
        return true;
    wm__skip_blanks(rest);
    size_t size = 0;
    // On the CPU, jump to the first byte up to a space: a loop over bytes mispredicts its end.
    for (; !wm__on_gpu && size + 8 <= rest->size; size += 8) {
        if (const uint64_t low = wm__bytes_below(wm__load(rest->data + size, 8), ' ' + 1)) {
            size += wm__trailing_zeros(low) / 8;
            break;
        }
    }
    while (size < rest->size && !wm__is_blank(rest->data[size]))
        size++;
    wm_bytes found = {rest->data, size};
    wm__skip(rest, size);
    *word = found;
    return size > 0;
}

static inline bool wm_next_field(wm_bytes *rest, char separator, wm_bytes *field) {
    // No data, as opposed to no bytes, says that the last field has been taken.
    if (!rest->data)
        return false;
    wm_bytes found = {rest->data, wm__find_byte(rest->data, rest->size, separator)};
    if (found.size < rest->size)
        wm__skip(rest, found.size + 1);
    else
        *rest = {};
    *field = found;
    return true;
}

static inline size_t wm_split(wm_bytes text, char separator, wm_bytes *fields, size_t most) {
    size_t count = 0;
    for (wm_bytes field; wm_next_field(&text, separator, &field); count++)
        if (count < most)
            fields[count] = field;
    return count;
}

static inline size_t wm_split_log(wm_bytes line, wm_bytes *fields, size_t most) {
    size_t count = 0;
    for (; wm__skip_blanks(&line), line.size && count < most; count++) {
        char close = wm__take(&line, '"') ? '"' : wm__take(&line, '[') ? ']' : '\0';
        if (!close) {
            wm_next_word(&line, &fields[count]);
            continue;
        }
        size_t size = 0;
        while (size < line.size && line.data[size] != close)
            size += line.data[size] == '\\' ? 2 : 1;
        fields[count] = wm_slice(line, 0, size);
        line = wm_slice(line, size + 1, line.size);
    }
    return count;
}

static inline int wm_compare(wm_bytes a, wm_bytes b) {
    int difference = wm__libc::memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return difference ? difference : (a.size > b.size) - (a.size < b.size);
}

static inline bool wm_equal(wm_bytes a, wm_bytes b) {
    return a.size == b.size && !wm__libc::memcmp(a.data, b.data, a.size);
}

static inline bool wm_starts_with(wm_bytes text, wm_bytes prefix) {
    return wm_equal(wm_slice(text, 0, prefix.size), prefix);
}

static inline bool wm_ends_with(wm_bytes text, wm_bytes suffix) {
    return text.size >= suffix.size &&
           wm_equal(wm_slice(text, text.size - suffix.size, text.size), suffix);
}

static inline int64_t wm_find(wm_bytes text, wm_bytes part) {
    if (part.size == 0 || part.size > text.size)
        return part.size ? -1 : 0;
    size_t places = text.size - part.size + 1;
    for (size_t at = 0; at < places; at++) {
        // A warp keeps in step through one loop, but not through a search inside a loop.
        if constexpr (!wm__on_gpu)
            at += wm__find_byte(text.data + at, places - 1 - at, *part.data);
        else if (places >= wm__far_bytes && at + 16 <= places)
            at += wm__trailing_zeros(wm__bytes_equal(wm__peek(text.data + at), *part.data) |
                                     1ul << 63) /
                  8;
        if (text.data[at] == *part.data && !wm__libc::memcmp(text.data + at, part.data, part.size))
            return (int64_t)at;
    }
    return -1;
}

static inline bool wm_contains(wm_bytes text, wm_bytes part) {
    return wm_find(text, part) >= 0;
}

// Whole words, which are not cleared. See task.h.
static inline void *wm__raw_scratch(const wm_task *task, uint64_t bytes);

static inline wm_bytes wm_lower(wm_task *task, wm_bytes text) {
    uint64_t *const copy = (uint64_t *)wm__raw_scratch(task, text.size), *next = copy;
    wm__each_word(text, [&](uint64_t word, uint32_t) { *next++ = wm__flip_case(word, 'A'); });
    return {(const char *)copy, text.size};
}

static inline uint64_t wm_random(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint64_t wm_hash(wm_bytes text, uint64_t seed) {
    uint64_t state = wm_random(&seed) ^ text.size;
    wm__each_word(text, [&](uint64_t word, uint32_t) { state = wm_random(&state) ^ word; });
    return wm_random(&state);
}

#endif
