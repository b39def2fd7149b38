/* Inflates deflate data from any block on, without the 32 KiB before it. The output is symbols: a
 * byte, or a marker for a place in that unknown window. */
#ifndef WM_BASE_DEFLATE_INFLATE_H
#define WM_BASE_DEFLATE_INFLATE_H

#include "base/deflate/headers.h"

enum { WM__DEFLATE_WINDOW = 32768, WM__FIRST_MARKER = 256 };
/* Inflating stops when the output has less room than this. */
enum { WM__INFLATE_SLACK = 288 };
/* A GPU inflates as many chunks at once as it has room for their tables. */
#ifdef __CUDA_ARCH__
enum { WM__LENGTH_LOOKUP_BITS = 10, WM__DISTANCE_LOOKUP_BITS = 8 };
#else
enum { WM__LENGTH_LOOKUP_BITS = 11, WM__DISTANCE_LOOKUP_BITS = 9 };
#endif
enum { WM__QUEUED_MATCHES = 32 };

typedef struct {
    uint16_t *symbols;
    size_t size, capacity;
    size_t first; /* No match may reach before this. */
} wm__symbols;

typedef struct {
    uint32_t at;
    uint16_t distance, length;
} wm__match;

/* Matches whose symbols are yet to be copied. */
typedef struct {
    uint16_t *symbols;
    uint32_t size;
    wm__match matches[WM__QUEUED_MATCHES];
} wm__match_queue;

typedef struct {
    wm__block_kind kind;
    bool is_last;
    uint32_t stored_left;
    wm__code_counts length_counts, distance_counts;
    uint32_t length_entries[WM__MOST_CODES], distance_entries[WM__MOST_DISTANCE_CODES];
    uint32_t length_lookup[1 << WM__LENGTH_LOOKUP_BITS];
    uint32_t distance_lookup[1 << WM__DISTANCE_LOOKUP_BITS];
} wm__deflate_block;

/* After the two that lack something, the same call goes on from where it stopped. */
typedef enum {
    WM__INFLATED,
    WM__LACKS_INPUT,
    WM__LACKS_ROOM,
    WM__BAD_DEFLATE,
} wm__inflate_result;

WM__SHARED_FUNCTION uint16_t wm__look_through(const uint16_t *window, uint16_t symbol) {
    return symbol < WM__FIRST_MARKER ? symbol : window[symbol - WM__FIRST_MARKER];
}

WM__SHARED_FUNCTION wm__huffman_code wm__length_code(wm__deflate_block *block) {
    const wm__huffman_code code = {&block->length_counts, block->length_entries,
                                   block->length_lookup, WM__LENGTH_LOOKUP_BITS};
    return code;
}

WM__SHARED_FUNCTION wm__huffman_code wm__distance_code(wm__deflate_block *block) {
    const wm__huffman_code code = {&block->distance_counts, block->distance_entries,
                                   block->distance_lookup, WM__DISTANCE_LOOKUP_BITS};
    return code;
}

WM__SHARED_FUNCTION void wm__fix_code_lengths(wm__code_lengths *read) {
    read->for_lengths = WM__MOST_CODES;
    read->for_distances = WM__MOST_DISTANCE_CODES;
    for (uint32_t i = 0; i < sizeof read->lengths; i++)
        read->lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < WM__MOST_CODES ? 8 : 5;
}

WM__SHARED_FUNCTION bool wm__begin_codes(wm__bit_reader *in, wm__deflate_block *block,
                                         uint32_t kind) {
    wm__code_lengths read;
    if (kind == WM__FIXED_BLOCK)
        wm__fix_code_lengths(&read);
    else if (kind != WM__DYNAMIC_BLOCK || !wm__read_code_lengths(in, &read))
        return false;
    if (!wm__count_both_codes(&read, &block->length_counts, &block->distance_counts))
        return false;
    wm__build_code(wm__length_code(block), read.lengths, read.for_lengths, WM__OF_LENGTHS);
    wm__build_code(wm__distance_code(block), read.lengths + read.for_lengths, read.for_distances,
                   WM__OF_DISTANCES);
    if (kind == WM__DYNAMIC_BLOCK)
        wm__pair_literals(wm__length_code(block));
    return true;
}

WM__SHARED_FUNCTION bool wm__begin_stored(wm__bit_reader *in, wm__deflate_block *block) {
    in->bit += -in->bit % 8;
    block->stored_left = wm__take_bits(in, 16);
    return (block->stored_left ^ wm__take_bits(in, 16)) == UINT16_MAX;
}

WM__SHARED_FUNCTION wm__inflate_result wm__begin_block(wm__bit_reader *in,
                                                       wm__deflate_block *block) {
    wm__bit_reader ahead = *in;
    block->is_last = wm__take_bits(&ahead, 1);
    const uint32_t kind = wm__take_bits(&ahead, 2);
    const bool is_valid = kind == WM__STORED_BLOCK ? wm__begin_stored(&ahead, block)
                                                   : wm__begin_codes(&ahead, block, kind);
    if (ahead.bit > 8 * ahead.size)
        return WM__LACKS_INPUT;
    if (!is_valid)
        return WM__BAD_DEFLATE;
    block->kind = (wm__block_kind)kind;
    *in = ahead;
    return WM__INFLATED;
}

WM__SHARED_FUNCTION wm__inflate_result wm__copy_stored(wm__bit_reader *in, wm__deflate_block *block,
                                                       wm__symbols *out) {
    const uint64_t has = in->size - in->bit / 8, room = out->capacity - out->size;
    uint64_t count = has < room ? has : room;
    count = count < block->stored_left ? count : block->stored_left;
    const uint8_t *__restrict from = in->bytes + in->bit / 8;
    uint16_t *__restrict to = out->symbols + out->size;
    for (uint64_t i = 0; i < count; i++)
        to[i] = from[i];
    out->size += count;
    in->bit += 8 * count;
    block->stored_left -= (uint32_t)count;
    return !block->stored_left ? WM__INFLATED : count == room ? WM__LACKS_ROOM : WM__LACKS_INPUT;
}

/* It may write up to AT_ONCE symbols too many. */
WM__SHARED_FUNCTION void wm__copy_match(uint16_t *to, uint32_t distance, uint32_t length) {
    enum { AT_ONCE = 16 };
    const uint16_t *end = to + length;
    if (__builtin_expect(distance < AT_ONCE, 0)) {
        for (; to != end; to++)
            *to = *(to - distance);
        return;
    }
    do {
        memcpy(to, to - distance, AT_ONCE * sizeof *to);
        to += AT_ONCE;
    } while (to < end);
}

/* It needs 8 bytes of input after the block, which a gzip member's trailer gives it. */
WM__SHARED_FUNCTION wm__inflate_result wm__decode_codes(wm__bit_reader *reader,
                                                        wm__deflate_block *block, wm__symbols *out,
                                                        wm__match_queue *queue) {
    const wm__bit_reader in = *reader;
    const wm__index first = (wm__index)out->first,
                    last = (wm__index)out->capacity - WM__INFLATE_SLACK;
    uint16_t *const symbols = out->symbols;
    wm__index size = (wm__index)out->size, queued = 0;
    wm__bit_buffer ahead = wm__buffer_bits(&in);
    uint32_t entry = wm__look_up_code(wm__length_code(block), ahead.bits);
    wm__inflate_result result = WM__LACKS_ROOM;
    while (size <= last && queued < WM__QUEUED_MATCHES) {
        if (!wm__refill_bits(&ahead, &in)) {
            result = WM__LACKS_INPUT;
            break;
        }
        if (entry & WM__LITERAL_ENTRY) {
            symbols[size] = (uint8_t)(entry >> 16);
            symbols[size + 1] = (uint8_t)(entry >> 24);
            size += entry & WM__PAIR_ENTRY ? 2 : 1;
            wm__drop_bits(&ahead, (uint8_t)entry);
            entry = wm__look_up_code(wm__length_code(block), ahead.bits);
            continue;
        }
        const uint64_t rest = ahead.bits >> (uint8_t)entry;
        const uint32_t back = wm__look_up_code(wm__distance_code(block), rest);
        const wm__match match = {(uint32_t)size, (uint16_t)wm__entry_value(back, rest),
                                 (uint16_t)wm__entry_value(entry, ahead.bits)};
        if (__builtin_expect(!(entry & back & WM__MATCH_ENTRY) || match.distance > size - first,
                             0)) {
            result = entry & WM__END_ENTRY ? WM__INFLATED : WM__BAD_DEFLATE;
            wm__drop_bits(&ahead, entry & WM__END_ENTRY ? (uint8_t)entry : 0);
            break;
        }
        wm__drop_bits(&ahead, (uint8_t)entry);
        wm__drop_bits(&ahead, (uint8_t)back);
        entry = wm__look_up_code(wm__length_code(block), ahead.bits);
        if (queue)
            queue->matches[queued++] = match;
        else
            wm__copy_match(symbols + size, match.distance, match.length);
        size += match.length;
    }
    if (queue)
        queue->size = (uint32_t)queued;
    reader->bit = wm__buffered_bit(&ahead);
    out->size = size;
    return result;
}

/* To the block's end. An empty queue, if there is one, gets the matches; once that is full, the
 * output lacks room. */
WM__SHARED_FUNCTION wm__inflate_result wm__inflate_block(wm__bit_reader *in,
                                                         wm__deflate_block *block, wm__symbols *out,
                                                         wm__match_queue *queue) {
    return block->kind == WM__STORED_BLOCK ? wm__copy_stored(in, block, out)
                                           : wm__decode_codes(in, block, out, queue);
}

#endif
