/* The characters of a text, and their facts, which come from the CPython that has the job. */
#ifndef WM_JOB_PYTHON_CHARACTERS_H
#define WM_JOB_PYTHON_CHARACTERS_H

#include "value.h"

namespace wm__py {

// The constants start with the offsets of these tables: see characters.py.
// clang-format off
enum : uint32_t {
    IS_SPACE, IS_ALPHA, IS_ALNUM, IS_DECIMAL, IS_DIGIT, IS_NUMERIC, IS_PRINTABLE, IS_LOWER,
    IS_UPPER, IS_CASED, IGNORES_CASE, STARTS_NAME, CONTINUES_NAME, TO_LOWER, TO_UPPER, TO_TITLE,
    TO_FOLDED, CHANGES_TO_LOWER, CHANGES_TO_UPPER, CHANGES_TO_TITLE, CHANGES_TO_FOLDED,
};
// clang-format on

static inline const uint32_t *table_of(const context *c, uint32_t which) {
    return (const uint32_t *)(c->constants + ((const uint32_t *)c->constants)[which]);
}

// The number of entries that start with `wanted` or less.
WM__OUT_OF_LINE static uint32_t count_up_to(const uint32_t *entries, uint32_t count, uint32_t words,
                                            uint32_t wanted) {
    uint32_t low = 0;
#pragma unroll 1
    while (count) {
        const uint32_t half = count / 2;
        const bool is_later = entries[(size_t)(low + half) * words] <= wanted;
        low += is_later ? half + 1 : 0;
        count = is_later ? count - half - 1 : half;
    }
    return low;
}

// A set has two counts, and then so many bits and edges. The bits are of the first characters, at
// least of ASCII. An edge is a character at which membership changes.
WM__IN_LINE static bool is_in(const uint32_t *set, uint32_t character) {
    const uint32_t *bits = set + 2;
    return character < 128 || character < set[0]
               ? bits[character / 32] >> character % 32 & 1
               : count_up_to(bits + set[0] / 32, set[1], 1, character) % 2;
}

struct character {
    uint32_t code, bytes;
};

WM__OUT_OF_LINE static character decode_wide(const uint8_t *at) {
    const uint32_t bytes = 2 + (*at >= 0xe0) + (*at >= 0xf0);
    uint32_t code = *at & 0x7f >> bytes;
#pragma unroll 1
    for (uint32_t i = 1; i < bytes; i++)
        code = code << 6 | (at[i] & 0x3f);
    return {code, bytes};
}

WM__IN_LINE static character character_at(value text, uint32_t offset) {
    const uint8_t *at = (const uint8_t *)text.bits + offset;
    return *at < 128 || text.is_narrow() ? character{*at, 1} : decode_wide(at);
}

WM__IN_LINE static bool is_inside_character(value text, uint32_t offset) {
    return !text.is_narrow() && (((const char *)text.bits)[offset] & 0xc0) == 0x80;
}

WM__IN_LINE static uint32_t step_back(value text, uint32_t offset) {
#pragma unroll 1
    while (is_inside_character(text, --offset))
        continue;
    return offset;
}

// Bytes know only ASCII, and fewer of its spaces.
WM__IN_LINE static bool has_fact(const context *c, value text, uint32_t code, uint32_t fact) {
    if (fact == IS_SPACE && code < 128)
        return code == ' ' || code - '\t' < 5 || (code - 0x1c < 4 && text.tag() == STR);
    return (code < 128 || text.tag() == STR) && is_in(table_of(c, fact), code);
}

WM__IN_LINE static value part_of(value text, uint32_t from, uint32_t to) {
    return {text.bits + from, to - from, text.tag(), text.is_narrow()};
}

// The first run of a set's members, or with `negates` of others, if that ends within 16 bytes of
// ASCII; or else empty. In a loop, a CPU would guess wrongly where each word ends.
WM__IN_LINE static value short_run([[maybe_unused]] const uint32_t *set, value text,
                                   [[maybe_unused]] bool negates) {
#ifdef __SSSE3__
    typedef char lanes __attribute__((vector_size(16)));
    constexpr lanes powers = {1, 2, 4, 8, 16, 32, 64, -128};
    lanes bytes, bits;
    if (text.size() < sizeof bytes)
        return part_of(text, 0, 0);
    __builtin_memcpy(&bytes, bytes_of(text).data, sizeof bytes);
    __builtin_memcpy(&bits, set + 2, sizeof bits);
    const lanes found = __builtin_ia32_pshufb128(bits, bytes >> 3 & 15) &
                        __builtin_ia32_pshufb128(powers, bytes & 7);
    const uint32_t others = __builtin_ia32_pmovmskb128((lanes)(found == 0));
    const uint32_t members = (negates ? others : ~others) & 0xffff;
    const uint32_t start = __builtin_ctz(members | 1 << 16);
    const uint32_t end = start + __builtin_ctz(~(members >> start));
    if (end < (uint32_t)__builtin_ctz(__builtin_ia32_pmovmskb128(bytes) | 1 << 16))
        return {text.bits + start, end - start, text.tag(), true};
#endif
    return part_of(text, 0, 0);
}

// Passes over whole words of printable ASCII that have neither of two bytes.
static inline uint32_t skip_plain(value text, uint32_t at, char one, char other) {
    constexpr uint64_t ones = 0x0101010101010101;
#pragma unroll 1
    for (; text.size() - at >= 24; at += 8) {
        const uint64_t word = wm__peek(bytes_of(text).data + at);
        if (const uint64_t stops = ((word | (word + ones)) & 0x80 * ones) |
                                   wm__bytes_below(word, ' ') | wm__bytes_equal(word, one) |
                                   wm__bytes_equal(word, other))
            return at + wm__trailing_zeros(stops) / 8;
    }
    return at;
}

WM__OUT_OF_LINE static void put_character(context *c, builder *text, uint32_t code) {
    uint64_t word;
    const uint32_t count = wm__encode(code, &word);
    char *to = extend(c, text, count);
#pragma unroll 1
    for (uint32_t i = 0; i < count; i++)
        to[i] = (char)(word >> 8 * i);
}

// UNBOUND unless the bytes are UTF-8.
WM__OUT_OF_LINE static value try_decoding(wm_bytes bytes) {
    bool is_narrow = true;
#pragma unroll 1
    for (size_t at = 0; (at += wm__ascii_bytes(bytes, at)) < bytes.size;) {
        const wm__re_character found = wm__character_at(bytes, at);
        if (!wm__re_is_valid(bytes.data + at, found))
            return py_unbound();
        at += found.bytes;
        is_narrow = false;
    }
    return text_of(STR, bytes, is_narrow);
}

static inline value decoded(context *c, wm_bytes bytes) {
    return py_bound(c, try_decoding(bytes));
}

// ---- Indexes, which count characters ----

WM__OUT_OF_LINE static uint32_t count_characters(value text) {
    uint32_t count = 0;
    wm__each_word(bytes_of(text), [&](uint64_t word, uint32_t bytes) {
        constexpr uint64_t ones = 0x0101010101010101;
        count += bytes - (uint32_t)((word >> 7 & ~word >> 6 & ones) * ones >> 56);
    });
    return count;
}

constexpr uint32_t least_remembered_bytes = 48;

static inline place *place_in(context *c, value text) {
    if (c->latest.bits != text.bits || c->latest.size != text.size())
        c->latest = {text.bits, text.size(), count_characters(text), 0, 0};
    return &c->latest;
}

WM__OUT_OF_LINE static uint32_t wide_length(context *c, value text) {
    return text.size() < least_remembered_bytes ? count_characters(text)
                                                : place_in(c, text)->characters;
}

WM__IN_LINE static uint32_t length_of(context *c, value text) {
    return text.is_narrow() ? text.size() : wide_length(c, text);
}

WM__OUT_OF_LINE static uint32_t wide_offset(context *c, value text, uint32_t index) {
    place start = {};
    place *known = text.size() < least_remembered_bytes ? &start : place_in(c, text);
    uint32_t at = known->index, offset = known->offset;
    if (index < at / 2)
        at = offset = 0;
#pragma unroll 1
    for (; at > index; at--)
        offset = step_back(text, offset);
#pragma unroll 1
    for (; at < index; at++)
        offset += character_at(text, offset).bytes;
    known->index = at;
    known->offset = offset;
    return offset;
}

// The index is at most the length.
WM__IN_LINE static uint32_t offset_of(context *c, value text, uint32_t index) {
    return text.is_narrow() ? index : wide_offset(c, text, index);
}

WM__OUT_OF_LINE static uint32_t index_of(context *c, value text, uint32_t offset) {
    if (text.is_narrow() || text.size() < least_remembered_bytes)
        return text.is_narrow() ? offset : count_characters(part_of(text, 0, offset));
    place *known = place_in(c, text);
    known->index += offset < known->offset
                        ? 0 - count_characters(part_of(text, offset, known->offset))
                        : count_characters(part_of(text, known->offset, offset));
    known->offset = offset;
    return known->index;
}

} // namespace wm__py

#endif
