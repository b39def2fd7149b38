#include "format/codecs/gzip/inflate.h"

#include <string.h>

// An entry has its code's length in its lowest byte, then the count of extra bits and its kind, and
// its value in the upper half. One with no kind is no code's, or a long one's.
enum { LITERAL = 1 << 12, MATCH = 1 << 13, END = 1 << 14 };
enum { END_SYMBOL = 256, LENGTH_SYMBOLS = 286, DISTANCE_SYMBOLS = 30, PRECODE_SYMBOLS = 19 };
enum { MOST_PRECODE_BITS = 7, DYNAMIC_HEADER_BITS = 17 };
enum { COPIED_AT_ONCE = 16 };

// At least 57 bits. Those past the input's end are 0.
static inline uint64_t peek(const wm__bit_reader *in) {
    const uint64_t at = in->bit / 8;
    uint64_t word = 0;
    if (__builtin_expect(at + sizeof word <= in->size, 1))
        memcpy(&word, in->bytes + at, sizeof word);
    else
        for (uint64_t i = at; i < in->size; i++)
            word |= (uint64_t)in->bytes[i] << 8 * (i - at);
    return word >> in->bit % 8;
}

static inline uint32_t low_bits(uint64_t bits, unsigned count) {
    return (uint32_t)bits & ((1u << count) - 1);
}

static uint32_t take(wm__bit_reader *in, unsigned count) {
    const uint32_t bits = low_bits(peek(in), count);
    in->bit += count;
    return bits;
}

static inline bool is_past_end(const wm__bit_reader *in) {
    return in->bit > 8 * in->size;
}

// ---- Codes ----

static uint32_t entry_of(uint32_t kind, uint32_t value, uint32_t extra_bits) {
    return value << 16 | kind | extra_bits << 8;
}

static uint32_t describe_length(uint32_t symbol) {
    if (symbol <= END_SYMBOL)
        return entry_of(symbol == END_SYMBOL ? END : LITERAL, symbol, 0);
    if (symbol >= LENGTH_SYMBOLS - 1)
        return symbol < LENGTH_SYMBOLS ? entry_of(MATCH, 258, 0) : 0;
    const uint32_t index = symbol - END_SYMBOL - 1, extra_bits = index < 4 ? 0 : index / 4 - 1;
    return entry_of(MATCH, 3 + (index < 4 ? index : (4 + index % 4) << extra_bits), extra_bits);
}

static uint32_t describe_distance(uint32_t symbol) {
    const uint32_t extra_bits = symbol < 2 ? 0 : symbol / 2 - 1;
    const uint32_t least = 1 + (symbol < 2 ? symbol : (2 + symbol % 2) << extra_bits);
    return symbol < DISTANCE_SYMBOLS ? entry_of(MATCH, least, extra_bits) : 0;
}

// The code after this one, both with their first bit lowest.
static uint32_t next_code(uint32_t code, unsigned length) {
    uint32_t bit = 1u << (length - 1);
    for (; code & bit; bit >>= 1)
        code ^= bit;
    return code | bit;
}

// As in zlib, a code must be complete, unless it is a single bit or empty.
static bool count_codes(wm__huffman_code *code, const uint8_t *lengths, uint32_t count) {
    int32_t unused = 1;
    memset(code->counts, 0, sizeof code->counts);
    for (uint32_t i = 0; i < count; i++)
        code->counts[lengths[i]]++;
    for (unsigned length = 1; length <= WM__MOST_CODE_BITS && unused >= 0; length++)
        unused = 2 * unused - code->counts[length];
    return !unused || (unused > 0 && code->counts[0] + code->counts[1] == count);
}

static void build_code(wm__huffman_code *code, const uint8_t *lengths, uint32_t count,
                       uint32_t (*describe)(uint32_t), unsigned lookup_bits) {
    uint16_t next[WM__MOST_CODE_BITS + 1] = {0};
    for (unsigned length = 1; length < WM__MOST_CODE_BITS; length++)
        next[length + 1] = (uint16_t)(next[length] + code->counts[length]);
    for (uint32_t i = 0; i < count; i++)
        if (lengths[i])
            code->entries[next[lengths[i]]++] = describe(i) | lengths[i];
    // The table for each length is two of that for the one before, and its own codes.
    const uint32_t *entry = code->entries;
    code->lookup[0] = 0;
    for (uint32_t length = 1, bits = 0; length <= lookup_bits; length++) {
        const size_t half = (size_t)1 << (length - 1);
        memcpy(code->lookup + half, code->lookup, half * sizeof *code->lookup);
        for (uint32_t i = 0; i < code->counts[length]; i++) {
            code->lookup[bits] = *entry++;
            bits = next_code(bits, length);
        }
    }
}

static uint32_t find_long_code(const wm__huffman_code *code, uint64_t bits) {
    uint32_t rank = 0, before = 0;
    for (unsigned length = 1; length <= WM__MOST_CODE_BITS; length++, bits >>= 1) {
        rank = rank << 1 | (bits & 1);
        if (rank < code->counts[length])
            return code->entries[before + rank];
        rank -= code->counts[length];
        before += code->counts[length];
    }
    return 1; // No code: a bit of no kind.
}

static inline uint32_t look_up(const wm__huffman_code *code, uint64_t bits) {
    const uint32_t entry = code->lookup[low_bits(bits, WM__LOOKUP_BITS)];
    return __builtin_expect(entry, 1) ? entry : find_long_code(code, bits);
}

// ---- Headers of blocks ----

static bool use_lengths(wm__deflate_block *block, const uint8_t *lengths, uint32_t for_lengths,
                        uint32_t for_distances) {
    if (!lengths[END_SYMBOL] || !count_codes(&block->lengths, lengths, for_lengths) ||
        !count_codes(&block->distances, lengths + for_lengths, for_distances))
        return false;
    build_code(&block->lengths, lengths, for_lengths, describe_length, WM__LOOKUP_BITS);
    build_code(&block->distances, lengths + for_lengths, for_distances, describe_distance,
               WM__LOOKUP_BITS);
    return true;
}

static bool begin_fixed(wm__deflate_block *block) {
    enum { DISTANCES = 32 };
    uint8_t lengths[WM__MOST_CODES + DISTANCES];
    for (uint32_t i = 0; i < sizeof lengths; i++)
        lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < WM__MOST_CODES ? 8 : 5;
    return use_lengths(block, lengths, WM__MOST_CODES, DISTANCES);
}

static bool begin_stored(wm__bit_reader *in, wm__deflate_block *block) {
    in->bit += -in->bit % 8;
    block->stored_left = take(in, 16);
    return (block->stored_left ^ take(in, 16)) == UINT16_MAX;
}

// The share of all codes, in 128ths, that one length of 3 bits takes up; and that three do.
#define SHARE(bits) (128 >> (bits) % 8 & 127)
#define SHARES_1(bits) (SHARE(bits) + SHARE((bits) / 8) + SHARE((bits) / 64))
#define SHARES_4(bits)                                                                             \
    SHARES_1(bits), SHARES_1((bits) + 1), SHARES_1((bits) + 2), SHARES_1((bits) + 3)
#define SHARES_16(bits)                                                                            \
    SHARES_4(bits), SHARES_4((bits) + 4), SHARES_4((bits) + 8), SHARES_4((bits) + 12)
#define SHARES_64(bits)                                                                            \
    SHARES_16(bits), SHARES_16((bits) + 16), SHARES_16((bits) + 32), SHARES_16((bits) + 48)
static const uint8_t shares[512] = {SHARES_64(0),   SHARES_64(64),  SHARES_64(128), SHARES_64(192),
                                    SHARES_64(256), SHARES_64(320), SHARES_64(384), SHARES_64(448)};

// Guessing spends most of its time here.
static inline bool is_precode_complete(uint64_t bits, uint32_t count) {
    uint32_t used = 0;
    bits &= ((uint64_t)1 << 3 * count) - 1;
#pragma GCC unroll 7
    for (unsigned at = 0; at < 3 * PRECODE_SYMBOLS; at += 9)
        used += shares[low_bits(bits >> at, 9)];
    return used == 1u << MOST_PRECODE_BITS;
}

static bool read_precode(wm__bit_reader *in, uint32_t count, wm__huffman_code *code) {
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[PRECODE_SYMBOLS] = {0};
    const bool is_complete = is_precode_complete(peek(in), count);
    for (uint32_t i = 0; i < count; i++)
        lengths[order[i]] = (uint8_t)take(in, 3);
    if (!is_complete || !count_codes(code, lengths, PRECODE_SYMBOLS))
        return false;
    build_code(code, lengths, PRECODE_SYMBOLS, describe_length, MOST_PRECODE_BITS);
    return true;
}

static bool read_lengths(wm__bit_reader *in, const wm__huffman_code *precode, uint8_t *lengths,
                         uint32_t count) {
    enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS };
    for (uint32_t at = 0, times; at < count; at += times) {
        const uint32_t entry = precode->lookup[low_bits(peek(in), MOST_PRECODE_BITS)];
        const uint32_t symbol = entry >> 16;
        in->bit += (uint8_t)entry;
        times = symbol < REPEAT       ? 1
                : symbol == REPEAT    ? 3 + take(in, 2)
                : symbol == FEW_ZEROS ? 3 + take(in, 3)
                                      : 11 + take(in, 7);
        if (at + times > count || (symbol == REPEAT && !at))
            return false;
        memset(lengths + at,
               symbol < REPEAT    ? (int)symbol
               : symbol == REPEAT ? lengths[at - 1]
                                  : 0,
               times);
    }
    return true;
}

static bool begin_dynamic(wm__bit_reader *in, wm__deflate_block *block) {
    const uint32_t for_lengths = END_SYMBOL + 1 + take(in, 5);
    const uint32_t for_distances = 1 + take(in, 5);
    const uint32_t for_precode = 4 + take(in, 4);
    uint8_t lengths[LENGTH_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    return for_lengths <= LENGTH_SYMBOLS && for_distances <= DISTANCE_SYMBOLS &&
           read_precode(in, for_precode, &block->distances) &&
           read_lengths(in, &block->distances, lengths, for_lengths + for_distances) &&
           use_lengths(block, lengths, for_lengths, for_distances);
}

wm__inflate_result wm__begin_block(wm__bit_reader *in, wm__deflate_block *block) {
    wm__bit_reader ahead = *in;
    block->is_last = take(&ahead, 1);
    const uint32_t kind = take(&ahead, 2);
    const bool is_valid = kind == WM__STORED_BLOCK ? begin_stored(&ahead, block)
                          : kind == WM__FIXED_BLOCK
                              ? begin_fixed(block)
                              : kind == WM__DYNAMIC_BLOCK && begin_dynamic(&ahead, block);
    if (is_past_end(&ahead))
        return WM__LACKS_INPUT;
    if (!is_valid)
        return WM__BAD_DEFLATE;
    block->kind = kind;
    *in = ahead;
    return WM__INFLATED;
}

bool wm__starts_dynamic_block(wm__bit_reader in) {
    return low_bits(peek(&in) >> 1, 2) == WM__DYNAMIC_BLOCK;
}

bool wm__guess_block(wm__bit_reader *in, uint64_t end_bit, wm__deflate_block *room) {
    enum { AT_ONCE = 32 };
    for (wm__bit_reader at = *in; at.bit < end_bit; at.bit += AT_ONCE) {
        // For all these places at once: the kind is dynamic, and neither count is too high.
        const uint64_t bits = peek(&at), four_ones = bits & bits >> 1 & bits >> 2 & bits >> 3;
        uint32_t places = (uint32_t)(~bits >> 1 & bits >> 2 & ~four_ones >> 4 & ~four_ones >> 9);
        for (; places; places &= places - 1) {
            const unsigned place = (unsigned)__builtin_ctz(places);
            wm__bit_reader trial = {at.bytes, at.size, at.bit + place + DYNAMIC_HEADER_BITS};
            if (!is_precode_complete(peek(&trial), 4 + low_bits(bits >> place >> 13, 4)))
                continue;
            in->bit = trial.bit = at.bit + place;
            if (in->bit < end_bit && wm__begin_block(&trial, room) == WM__INFLATED)
                return true;
        }
    }
    return false;
}

// ---- Contents of blocks ----

static wm__inflate_result copy_stored(wm__bit_reader *in, wm__deflate_block *block,
                                      wm__symbols *out) {
    const uint64_t has = in->size - in->bit / 8, room = out->capacity - out->size;
    uint64_t count = has < room ? has : room;
    count = count < block->stored_left ? count : block->stored_left;
    for (uint64_t i = 0; i < count; i++)
        out->symbols[out->size + i] = in->bytes[in->bit / 8 + i];
    out->size += count;
    in->bit += 8 * count;
    block->stored_left -= (uint32_t)count;
    return !block->stored_left ? WM__INFLATED : count == room ? WM__LACKS_ROOM : WM__LACKS_INPUT;
}

// It may write up to COPIED_AT_ONCE symbols too many.
static inline void copy_match(uint16_t *to, uint32_t distance, uint32_t length) {
    if (__builtin_expect(distance < COPIED_AT_ONCE, 0)) {
        for (const uint16_t *end = to + length; to != end; to++)
            *to = *(to - distance);
        return;
    }
    const uint16_t *end = to + length;
    do {
        memcpy(to, to - distance, COPIED_AT_ONCE * sizeof *to);
        to += COPIED_AT_ONCE;
    } while (to < end);
}

static inline uint32_t value_of(uint32_t entry, uint64_t bits) {
    return (entry >> 16) + low_bits(bits >> (uint8_t)entry, entry >> 8 & 15);
}

static inline unsigned bits_of(uint32_t entry) {
    return (uint8_t)entry + (entry >> 8 & 15);
}

static wm__inflate_result decode_codes(wm__bit_reader *reader, const wm__deflate_block *block,
                                       wm__symbols *out) {
    wm__bit_reader in = *reader;
    uint16_t *const symbols = out->symbols;
    const size_t capacity = out->capacity, first = out->first;
    size_t size = out->size;
    wm__inflate_result result = WM__LACKS_ROOM;
    while (capacity - size >= WM__INFLATE_SLACK) {
        const uint64_t bits = peek(&in), before = in.bit;
        const uint32_t entry = look_up(&block->lengths, bits);
        in.bit += bits_of(entry);
        if (entry & LITERAL && !is_past_end(&in)) {
            symbols[size++] = (uint16_t)(entry >> 16);
            continue;
        }
        const uint64_t rest = bits >> bits_of(entry);
        const uint32_t back = entry & MATCH ? look_up(&block->distances, rest) : 0;
        const uint32_t distance = value_of(back, rest), length = value_of(entry, bits);
        in.bit += bits_of(back);
        if (__builtin_expect(!(back & MATCH) || distance > size - first || is_past_end(&in), 0)) {
            result = is_past_end(&in) ? WM__LACKS_INPUT
                     : entry & END    ? WM__INFLATED
                                      : WM__BAD_DEFLATE;
            in.bit = result == WM__INFLATED ? in.bit : before;
            break;
        }
        copy_match(symbols + size, distance, length);
        size += length;
    }
    *reader = in;
    out->size = size;
    return result;
}

wm__inflate_result wm__inflate_block(wm__bit_reader *in, wm__deflate_block *block,
                                     wm__symbols *out) {
    return block->kind == WM__STORED_BLOCK ? copy_stored(in, block, out)
                                           : decode_codes(in, block, out);
}
