/* Inflates deflate data (RFC 1951) from any block on, without the 32 KiB before it. The output is
 * symbols: a byte, or a marker for a place in that unknown window. It allocates nothing, and calls
 * no library. */
#ifndef WM_FORMAT_CODECS_GZIP_INFLATE_H
#define WM_FORMAT_CODECS_GZIP_INFLATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WM__DEFLATE_WINDOW = 32768, WM__FIRST_MARKER = 256 };
/* Inflating stops when the output has less room than this. */
enum { WM__INFLATE_SLACK = 288 };
enum { WM__MOST_CODE_BITS = 15, WM__LOOKUP_BITS = 11, WM__MOST_CODES = 288 };

typedef struct {
    uint32_t lookup[1 << WM__LOOKUP_BITS];   /* For the codes that are no longer than that. */
    uint16_t counts[WM__MOST_CODE_BITS + 1]; /* Of the codes of each length. */
    uint32_t entries[WM__MOST_CODES];        /* In the order of their codes. */
} wm__huffman_code;

typedef struct {
    const uint8_t *bytes;
    uint64_t size;
    uint64_t bit; /* The next to be read. */
} wm__bit_reader;

typedef struct {
    uint16_t *symbols;
    size_t size, capacity;
    size_t first; /* No match may reach before this. */
} wm__symbols;

typedef struct {
    enum { WM__STORED_BLOCK, WM__FIXED_BLOCK, WM__DYNAMIC_BLOCK } kind;
    bool is_last;
    uint32_t stored_left;
    wm__huffman_code lengths, distances;
} wm__deflate_block;

/* After the two that lack something, the same call goes on from where it stopped. */
typedef enum {
    WM__INFLATED,
    WM__LACKS_INPUT,
    WM__LACKS_ROOM,
    WM__BAD_DEFLATE,
} wm__inflate_result;

wm__inflate_result wm__begin_block(wm__bit_reader *in, wm__deflate_block *block);
/* To the block's end. */
wm__inflate_result wm__inflate_block(wm__bit_reader *in, wm__deflate_block *block,
                                     wm__symbols *out);

bool wm__starts_dynamic_block(wm__bit_reader in);
/* Moves on to the first bit before `end_bit` that seems to start a dynamic block, or returns false.
 * `room` is overwritten. */
bool wm__guess_block(wm__bit_reader *in, uint64_t end_bit, wm__deflate_block *room);

#endif
