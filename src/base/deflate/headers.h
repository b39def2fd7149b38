/* The header of a dynamic block: reads one, or finds what seems to be one. */
#ifndef WM_BASE_DEFLATE_HEADERS_H
#define WM_BASE_DEFLATE_HEADERS_H

#include "base/deflate/codes.h"

typedef enum { WM__STORED_BLOCK, WM__FIXED_BLOCK, WM__DYNAMIC_BLOCK } wm__block_kind;

enum { WM__BLOCK_KIND_BITS = 3, WM__PRECODE_SYMBOLS = 19, WM__MOST_PRECODE_BITS = 7 };
enum { WM__MOST_DISTANCE_CODES = 32 };

/* The lengths of a block's two codes, one after the other. */
typedef struct {
    uint32_t for_lengths, for_distances;
    uint8_t lengths[WM__MOST_CODES + WM__MOST_DISTANCE_CODES];
} wm__code_lengths;

/* The share of all codes, in 128ths, that one length of 3 bits takes up; and that three do. */
#define WM__SHARE(bits) (128 >> (bits) % 8 & 127)
#define WM__SHARES_1(bits) (WM__SHARE(bits) + WM__SHARE((bits) / 8) + WM__SHARE((bits) / 64))
#define WM__SHARES_4(bits)                                                                         \
    WM__SHARES_1(bits), WM__SHARES_1((bits) + 1), WM__SHARES_1((bits) + 2), WM__SHARES_1((bits) + 3)
#define WM__SHARES_16(bits)                                                                        \
    WM__SHARES_4(bits), WM__SHARES_4((bits) + 4), WM__SHARES_4((bits) + 8),                        \
        WM__SHARES_4((bits) + 12)
#define WM__SHARES_64(bits)                                                                        \
    WM__SHARES_16(bits), WM__SHARES_16((bits) + 16), WM__SHARES_16((bits) + 32),                   \
        WM__SHARES_16((bits) + 48)

/* Guessing spends most of its time here. */
WM__SHARED_FUNCTION bool wm__is_precode_complete(uint64_t bits, uint32_t count) {
    static const uint8_t shares[512] = {WM__SHARES_64(0),   WM__SHARES_64(64),  WM__SHARES_64(128),
                                        WM__SHARES_64(192), WM__SHARES_64(256), WM__SHARES_64(320),
                                        WM__SHARES_64(384), WM__SHARES_64(448)};
    bits &= ((uint64_t)1 << 3 * count) - 1;
    return shares[bits % 512] + shares[(bits >> 9) % 512] + shares[(bits >> 18) % 512] +
               shares[(bits >> 27) % 512] + shares[(bits >> 36) % 512] +
               shares[(bits >> 45) % 512] + shares[bits >> 54] ==
           1 << WM__MOST_PRECODE_BITS;
}

WM__SHARED_FUNCTION bool wm__read_precode(wm__bit_reader *in, uint32_t count,
                                          wm__huffman_code code) {
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[WM__PRECODE_SYMBOLS] = {0};
    const uint64_t bits = wm__peek_bits(in);
    in->bit += 3 * (uint64_t)count;
    for (uint32_t i = 0; i < count; i++)
        lengths[order[i]] = (uint8_t)wm__low_bits(bits >> 3 * i, 3);
    if (!wm__is_precode_complete(bits, count) ||
        !wm__count_codes(code.counts, lengths, WM__PRECODE_SYMBOLS))
        return false;
    wm__build_code(code, lengths, WM__PRECODE_SYMBOLS, WM__OF_LENGTHS);
    return true;
}

/* It gives up as soon as there are too many short codes, which wrong guesses soon have. */
WM__SHARED_FUNCTION bool wm__read_lengths(wm__bit_reader *in, const uint32_t *precode,
                                          uint8_t *lengths, uint32_t count) {
    enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS, ALL_CODES = 1 << WM__MOST_CODE_BITS };
    uint32_t used = 0;
    for (uint32_t at = 0; at < count;) {
        const uint32_t entry = precode[wm__low_bits(wm__peek_bits(in), WM__MOST_PRECODE_BITS)];
        const uint32_t symbol = entry >> 16;
        in->bit += (uint8_t)entry;
        uint32_t times = symbol < REPEAT       ? 1
                         : symbol == REPEAT    ? 3 + wm__take_bits(in, 2)
                         : symbol == FEW_ZEROS ? 3 + wm__take_bits(in, 3)
                                               : 11 + wm__take_bits(in, 7);
        if (at + times > count || (symbol == REPEAT && !at))
            return false;
        const uint32_t length = symbol < REPEAT ? symbol : symbol == REPEAT ? lengths[at - 1] : 0;
        used += length ? times * (ALL_CODES >> length) : 0;
        if (used > 2 * ALL_CODES)
            return false;
        for (; times; times--)
            lengths[at++] = (uint8_t)length;
    }
    return true;
}

/* From after the block's kind. */
WM__SHARED_FUNCTION bool wm__read_code_lengths(wm__bit_reader *in, wm__code_lengths *read) {
    wm__code_counts counts;
    uint32_t entries[WM__PRECODE_SYMBOLS], lookup[1 << WM__MOST_PRECODE_BITS];
    const wm__huffman_code precode = {&counts, entries, lookup, WM__MOST_PRECODE_BITS};
    read->for_lengths = WM__END_SYMBOL + 1 + wm__take_bits(in, 5);
    read->for_distances = 1 + wm__take_bits(in, 5);
    const uint32_t for_precode = 4 + wm__take_bits(in, 4);
    return read->for_lengths <= WM__LENGTH_SYMBOLS && read->for_distances <= WM__DISTANCE_SYMBOLS &&
           wm__read_precode(in, for_precode, precode) &&
           wm__read_lengths(in, lookup, read->lengths, read->for_lengths + read->for_distances);
}

WM__SHARED_FUNCTION bool wm__count_both_codes(const wm__code_lengths *read,
                                              wm__code_counts *of_lengths,
                                              wm__code_counts *of_distances) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): the end symbol always has a length
    return read->lengths[WM__END_SYMBOL] &&
           wm__count_codes(of_lengths, read->lengths, read->for_lengths) &&
           wm__count_codes(of_distances, read->lengths + read->for_lengths, read->for_distances);
}

WM__SHARED_FUNCTION bool wm__starts_dynamic_block(wm__bit_reader in) {
    return in.bit + WM__BLOCK_KIND_BITS <= 8 * in.size &&
           wm__low_bits(wm__peek_bits(&in) >> 1, 2) == WM__DYNAMIC_BLOCK;
}

/* The first bit from `at` on whose header is right as far as its precode, or one from `end_bit` on.
 */
WM__SHARED_FUNCTION uint64_t wm__find_precode(wm__bit_reader at, uint64_t end_bit) {
    enum { AT_ONCE = 32, BITS_BEFORE_PRECODE = 17 };
    for (; at.bit < end_bit; at.bit += AT_ONCE) {
        // For all these places at once: the kind is dynamic, and neither count is too high.
        const uint64_t bits = wm__peek_bits(&at);
        const uint64_t four_ones = bits & bits >> 1 & bits >> 2 & bits >> 3;
        uint32_t places = (uint32_t)(~bits >> 1 & bits >> 2 & ~four_ones >> 4 & ~four_ones >> 9);
        wm__bit_reader ahead = {at.bytes, at.size, at.bit + BITS_BEFORE_PRECODE};
        const uint32_t near = wm__take_bits(&ahead, AT_ONCE - 1);
        const uint64_t far = wm__peek_bits(&ahead);
        for (; places; places &= places - 1) {
            const unsigned place = wm__lowest_place(places);
            const uint64_t precode = near >> place | far << (AT_ONCE - 1 - place);
            if (wm__is_precode_complete(precode, 4 + wm__low_bits(bits >> place >> 13, 4)))
                return at.bit + place;
        }
    }
    return end_bit;
}

/* Moves on to the first bit before `end_bit` that seems to start a dynamic block, or returns false.
 */
WM__SHARED_FUNCTION bool wm__guess_block(wm__bit_reader *in, uint64_t end_bit) {
    for (; (in->bit = wm__find_precode(*in, end_bit)) < end_bit; in->bit++) {
        wm__bit_reader trial = {in->bytes, in->size, in->bit + WM__BLOCK_KIND_BITS};
        wm__code_lengths read;
        wm__code_counts counts;
        if (wm__read_code_lengths(&trial, &read) && trial.bit <= 8 * trial.size &&
            wm__count_both_codes(&read, &counts, &counts))
            return true;
    }
    return false;
}

#endif
