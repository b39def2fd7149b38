/* One thread's piece of a gzip file, inflated into symbols. It may span members. */
#ifndef WM_FORMAT_CODECS_GZIP_CHUNK_H
#define WM_FORMAT_CODECS_GZIP_CHUNK_H

#include "base/deflate/inflate.h"
#include "format/codecs/decoder.h"

enum { WM__MOST_CHUNK_MEMBERS = 2048 };

/* All that it takes to go on, but for the window. */
typedef struct {
    enum { WM__AT_MEMBER, WM__AT_BLOCK, WM__IN_BLOCK, WM__AT_TRAILER } stage;
    wm__bit_reader in;
    wm__deflate_block block;
} wm__gzip_place;

/* What a chunk has of one member. */
typedef struct {
    size_t end;   /* In the chunk's output. */
    uint32_t crc; /* Of its bytes in this chunk, once they are known. */
    uint32_t stated_crc, stated_size;
    uint64_t trailer; /* Where that is in the input; 0 if the member goes on. */
} wm__gzip_segment;

typedef struct {
    uint64_t start_bit; /* UINT64_MAX if no block has been found. */
    wm__gzip_place place;
    const char *problem; /* At the place. */
    bool lacks_room;
    wm__symbols out; /* After a marker for each byte of the window. */
    size_t nsegments;
    wm__gzip_segment segments[WM__MOST_CHUNK_MEMBERS + 1];
    uint8_t meanings[WM__FIRST_MARKER + WM__DEFLATE_WINDOW]; /* Each symbol's byte. */
} wm__gzip_chunk;

/* From the chunk's place, until it cannot go on, or a dynamic block starts at `end_bit` or later.
 */
void wm__inflate_chunk(wm__gzip_chunk *chunk, uint64_t end_bit);
/* The same, from the first block that seems to start at `in` or after it. */
void wm__inflate_guessed_chunk(wm__gzip_chunk *chunk, wm__bit_reader in, uint64_t end_bit);

static inline size_t wm__chunk_bytes(const wm__gzip_chunk *chunk) {
    return chunk->out.size - WM__DEFLATE_WINDOW;
}

/* Gives the chunk its window, and replaces that by the one after the chunk. */
void wm__pass_window(wm__gzip_chunk *chunk, uint8_t window[WM__DEFLATE_WINDOW]);
/* Whether a match reaches further into the window than its last `known` bytes. */
bool wm__reaches_before(const wm__gzip_chunk *chunk, uint64_t known);
/* Once it has its window: writes its bytes, and finds the segments' CRCs. */
void wm__resolve_chunk(wm__gzip_chunk *chunk, uint8_t *to);

#endif
