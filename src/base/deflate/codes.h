/* Deflate's Huffman codes, as tables. */
#ifndef WM_BASE_DEFLATE_CODES_H
#define WM_BASE_DEFLATE_CODES_H

#include "base/deflate/bits.h"

enum { WM__MOST_CODE_BITS = 15, WM__MOST_CODES = 288 };
enum { WM__END_SYMBOL = 256, WM__LENGTH_SYMBOLS = 286, WM__DISTANCE_SYMBOLS = 30 };

/* An entry has all the bits that it takes in its lowest byte, then its code's length and its kind,
 * and its value in the upper half. One with no kind is no code's, or a long one's. */
enum {
    WM__LITERAL_ENTRY = 1 << 12,
    WM__MATCH_ENTRY = 1 << 13,
    WM__END_ENTRY = 1 << 14,
    WM__PAIR_ENTRY = 1 << 15, /* Of literals, one in each byte of the value. */
};

typedef enum { WM__OF_LENGTHS, WM__OF_DISTANCES } wm__alphabet;

/* How many codes have each length. */
typedef struct {
    uint16_t of[WM__MOST_CODE_BITS + 1];
} wm__code_counts;

/* A view of one code's tables. */
typedef struct {
    wm__code_counts *counts;
    uint32_t *entries; /* In the order of their codes. */
    uint32_t *lookup;  /* For the codes of up to `lookup_bits`. */
    unsigned lookup_bits;
} wm__huffman_code;

WM__SHARED_FUNCTION uint32_t wm__describe_length(uint32_t symbol) {
    if (symbol <= WM__END_SYMBOL)
        return symbol << 16 | (symbol == WM__END_SYMBOL ? WM__END_ENTRY : WM__LITERAL_ENTRY);
    if (symbol >= WM__LENGTH_SYMBOLS - 1)
        return symbol < WM__LENGTH_SYMBOLS ? 258 << 16 | WM__MATCH_ENTRY : 0;
    const uint32_t index = symbol - WM__END_SYMBOL - 1, extra_bits = index < 4 ? 0 : index / 4 - 1;
    const uint32_t least = 3 + (index < 4 ? index : (4 + index % 4) << extra_bits);
    return least << 16 | WM__MATCH_ENTRY | extra_bits;
}

WM__SHARED_FUNCTION uint32_t wm__describe_distance(uint32_t symbol) {
    const uint32_t extra_bits = symbol < 2 ? 0 : symbol / 2 - 1;
    const uint32_t least = 1 + (symbol < 2 ? symbol : (2 + symbol % 2) << extra_bits);
    return symbol < WM__DISTANCE_SYMBOLS ? least << 16 | WM__MATCH_ENTRY | extra_bits : 0;
}

/* `bits` start with the entry's code. */
WM__SHARED_FUNCTION uint32_t wm__entry_value(uint32_t entry, uint64_t bits) {
    return (entry >> 16) + (wm__low_bits(bits, (uint8_t)entry) >> (entry >> 8 & 15));
}

/* The code after this one, both with their first bit lowest. */
WM__SHARED_FUNCTION uint32_t wm__next_code(uint32_t code, unsigned length) {
    uint32_t bit = 1u << (length - 1);
    for (; code & bit; bit >>= 1)
        code ^= bit;
    return code | bit;
}

/* As in zlib, a code must be complete, unless it is a single bit or empty. */
WM__SHARED_FUNCTION bool wm__count_codes(wm__code_counts *counts, const uint8_t *lengths,
                                         uint32_t count) {
    int32_t unused = 1;
    memset(counts, 0, sizeof *counts);
    for (uint32_t i = 0; i < count; i++)
        counts->of[lengths[i]]++;
    for (unsigned length = 1; length <= WM__MOST_CODE_BITS && unused >= 0; length++)
        unused = 2 * unused - counts->of[length];
    return !unused || (unused > 0 && (uint32_t)counts->of[0] + counts->of[1] == count);
}

/* Its counts have been made. */
WM__SHARED_FUNCTION void wm__build_code(wm__huffman_code code, const uint8_t *lengths,
                                        uint32_t count, wm__alphabet alphabet) {
    uint16_t next[WM__MOST_CODE_BITS + 1] = {0};
    for (unsigned length = 1; length < WM__MOST_CODE_BITS; length++)
        next[length + 1] = (uint16_t)(next[length] + code.counts->of[length]);
    for (uint32_t i = 0; i < count; i++)
        if (lengths[i])
            code.entries[next[lengths[i]]++] =
                (alphabet == WM__OF_LENGTHS ? wm__describe_length(i) : wm__describe_distance(i)) +
                lengths[i] + ((uint32_t)lengths[i] << 8);
    // The table for each length is two of that for the one before, and its own codes.
    const uint32_t *entry = code.entries;
    code.lookup[0] = 0;
    for (uint32_t length = 1, bits = 0; length <= code.lookup_bits; length++) {
        const uint32_t half = 1u << (length - 1);
        for (uint32_t i = 0; i < half; i++)
            code.lookup[half + i] = code.lookup[i];
        for (uint32_t i = 0; i < code.counts->of[length]; i++) {
            code.lookup[bits] = *entry++;
            bits = wm__next_code(bits, length);
        }
    }
}

/* From the top, since an entry is paired with one below it, which must still be single. */
WM__SHARED_FUNCTION void wm__pair_literals(wm__huffman_code code) {
    for (uint32_t bits = 1u << code.lookup_bits; bits--;) {
        const uint32_t first = code.lookup[bits], second = code.lookup[bits >> (uint8_t)first];
        const bool fits =
            first & second & WM__LITERAL_ENTRY && (uint8_t)(first + second) <= code.lookup_bits;
        code.lookup[bits] =
            first + (fits ? second >> 16 << 24 | WM__PAIR_ENTRY | (uint8_t)second : 0);
    }
}

WM__SHARED_FUNCTION uint32_t wm__find_long_code(wm__huffman_code code, uint64_t bits) {
    uint32_t rank = 0, before = 0;
    for (unsigned length = 1; length <= WM__MOST_CODE_BITS; length++, bits >>= 1) {
        rank = rank << 1 | (bits & 1);
        if (rank < code.counts->of[length])
            return code.entries[before + rank];
        rank -= code.counts->of[length];
        before += code.counts->of[length];
    }
    return 1; // No code: a bit of no kind.
}

WM__SHARED_FUNCTION uint32_t wm__look_up_code(wm__huffman_code code, uint64_t bits) {
    const uint32_t entry = code.lookup[wm__low_bits(bits, code.lookup_bits)];
    return __builtin_expect(entry, 1) ? entry : wm__find_long_code(code, bits);
}

#endif
