/* Inflates a round of one gzip member. Its input is cut into strides, and a chunk goes from the
 * first block that seems to start in one stride to the start of another chunk. A chunk's symbols
 * fill one piece or more, each of which starts with a marker for each byte of the window. */
#ifndef WM_BACKEND_KERNELS_GZIP_H
#define WM_BACKEND_KERNELS_GZIP_H

#include "backend/kernels/common.h"
#include "base/deflate/inflate.h"

#define WM__NO_BLOCK UINT64_MAX

enum { WM__PIECE_SYMBOLS = 256 << 10, WM__RESOLVED_BYTES = 8 };
/* One thread inflates a chunk, so these bound its time. */
enum { WM__MOST_CHUNK_BYTES = 1 << 20, WM__MOST_CHUNK_PIECES = 32 };
enum { WM__PIECES_PER_GROUP = 32 };

typedef struct {
    uint32_t bytes;
    uint32_t next; /* Of the same chunk, or 0. */
    /* The rest is of the chunk, in its first piece, which has its stride's number. */
    uint64_t start_bit, end_bit; /* The start is WM__NO_BLOCK in a stride without a chunk. */
    uint32_t result;             /* A wm__inflate_result. */
    bool ends_member;
} wm__gzip_piece;

typedef struct {
    wm__bit_reader in; /* At a block. */
    uint64_t end_bit;  /* No chunk starts from here on. */
    bool starts_member;
    uint32_t stride_bytes, nstrides, npieces;
    wm__gzip_piece *pieces;
    uint32_t *spares_taken; /* Zeroed. Those are the pieces after the strides' own. */
    uint16_t *symbols;
} wm__gzip_round;

/* For each piece, and each byte of a window. */
typedef struct {
    uint16_t *symbols;
} wm__write_markers_args;
WM__KERNEL(write_markers) {
    const uint64_t piece = i / WM__DEFLATE_WINDOW, at = i % WM__DEFLATE_WINDOW;
    a->symbols[piece * WM__PIECE_SYMBOLS + at] = (uint16_t)(WM__FIRST_MARKER + at);
}

/* For each stride. */
typedef wm__gzip_round wm__guess_blocks_args;
WM__TEAM_KERNEL(guess_blocks) {
    enum { STEP_BITS = 512 };
    WM__TEAM_MEMORY uint64_t found;
    const uint64_t start = 8 * i * a->stride_bytes, end = start + 8 * (uint64_t)a->stride_bytes;
    const uint64_t end_bit = end < a->end_bit ? end : a->end_bit;
    if (!WM__MEMBER)
        found = i ? WM__NO_BLOCK : a->in.bit;
    for (uint64_t bit = start; bit < end_bit; bit += (uint64_t)WM__TEAM_SIZE * STEP_BITS) {
        wm__sync_team();
        if (found != WM__NO_BLOCK)
            break;
        wm__sync_team();
        wm__bit_reader in = {a->in.bytes, a->in.size, bit + (uint64_t)WM__MEMBER * STEP_BITS};
        if (wm__guess_block(&in, in.bit + STEP_BITS < end_bit ? in.bit + STEP_BITS : end_bit))
            wm__lower_word(&found, in.bit);
    }
    wm__sync_team();
    if (!WM__MEMBER)
        a->pieces[i].start_bit = found;
}

/* How far one chunk has come. */
typedef struct {
    wm__bit_reader in;
    wm__symbols out;
    uint32_t stride, piece, npieces;
    bool is_in_block;
} wm__chunk_cursor;

/* It goes on past a wrong guess. A member's first chunk takes in all of its first window, since no
 * other chunk would notice a match that reaches before the member. */
WM__SHARED_FUNCTION bool wm__is_at_other_chunk(const wm__gzip_round *a, wm__chunk_cursor *at) {
    if (at->out.first && at->out.size < 2 * (size_t)WM__DEFLATE_WINDOW)
        return false;
    const uint64_t stride = at->in.bit / 8 / a->stride_bytes;
    return at->in.bit >= a->end_bit || a->pieces[stride].start_bit == at->in.bit;
}

WM__SHARED_FUNCTION void wm__close_piece(const wm__gzip_round *a, const wm__chunk_cursor *at,
                                         uint32_t next) {
    a->pieces[at->piece].bytes = (uint32_t)(at->out.size - WM__DEFLATE_WINDOW);
    a->pieces[at->piece].next = next;
}

WM__SHARED_FUNCTION bool wm__take_piece(const wm__gzip_round *a, wm__chunk_cursor *at) {
    const uint32_t spare = a->nstrides + wm__take_next(a->spares_taken);
    if (spare >= a->npieces || ++at->npieces > WM__MOST_CHUNK_PIECES)
        return false;
    wm__close_piece(a, at, spare);
    at->piece = spare;
    at->out.symbols = a->symbols + (uint64_t)spare * WM__PIECE_SYMBOLS;
    at->out.size = WM__DEFLATE_WINDOW;
    at->out.first = 0;
    return true;
}

/* Goes on until the queue is full, or the block or piece is. False at the chunk's end. */
WM__SHARED_FUNCTION bool wm__advance_chunk(const wm__gzip_round *a, wm__chunk_cursor *at,
                                           wm__deflate_block *block, wm__match_queue *queue) {
    queue->symbols = at->out.symbols;
    queue->size = 0;
    wm__inflate_result result = at->is_in_block ? WM__INFLATED : wm__begin_block(&at->in, block);
    if (result == WM__INFLATED)
        result = wm__inflate_block(&at->in, block, &at->out, queue);
    at->is_in_block = result != WM__INFLATED;
    if (result == WM__LACKS_ROOM
            ? queue->size == WM__QUEUED_MATCHES || wm__take_piece(a, at)
            : result == WM__INFLATED && !block->is_last && !wm__is_at_other_chunk(a, at))
        return true;
    wm__close_piece(a, at, 0);
    a->pieces[at->stride].end_bit = at->in.bit;
    a->pieces[at->stride].result = result;
    a->pieces[at->stride].ends_member = block->is_last;
    return false;
}

/* It reads only what precedes the match, so its loads need not wait for its stores. */
WM__SHARED_FUNCTION void wm__copy_queued(uint16_t *symbols, wm__match match) {
    enum { AT_ONCE = 8 };
    const uint16_t *from = symbols + match.at - match.distance;
    for (uint32_t done = 0, next = 0; done < match.length; done += AT_ONCE) {
        uint16_t copied[AT_ONCE];
        for (uint32_t i = 0; i < AT_ONCE; i++) {
            copied[i] = from[next];
            next = next + 1 < match.distance ? next + 1 : 0;
        }
        for (uint32_t i = 0; i < AT_ONCE; i++)
            if (done + i < match.length)
                symbols[match.at + done + i] = copied[i];
    }
}

/* A GPU's memory is slow to answer, so each member copies a match, once its source is settled. */
WM__SHARED_FUNCTION void wm__empty_queue(const wm__match_queue *queue) {
#ifdef __CUDA_ARCH__
    const wm__match own = queue->matches[WM__MEMBER];
    const uint32_t source_end = own.at - own.distance + min(own.length, own.distance);
    bool waits = WM__MEMBER < queue->size;
    for (unsigned waiting; (waiting = __ballot_sync(~0u, waits)); __syncwarp()) {
        if (waits && source_end <= queue->matches[__ffs(waiting) - 1].at) {
            wm__copy_queued(queue->symbols, own);
            waits = false;
        }
    }
#else
    for (uint32_t i = 0; i < queue->size; i++)
        wm__copy_queued(queue->symbols, queue->matches[i]);
#endif
}

/* For each stride. A team has a member for each queued match, and the first of them decodes. */
typedef wm__gzip_round wm__inflate_chunks_args;
WM__TEAM_KERNEL(inflate_chunks) {
    WM__TEAM_MEMORY wm__deflate_block block;
    WM__TEAM_MEMORY wm__match_queue queue;
    WM__TEAM_MEMORY bool goes_on;
    const uint64_t bit = a->pieces[i].start_bit, most = bit / 8 + WM__MOST_CHUNK_BYTES;
    wm__chunk_cursor at = {{a->in.bytes, a->in.size < most ? a->in.size : most, bit},
                           {a->symbols + i * WM__PIECE_SYMBOLS, WM__DEFLATE_WINDOW,
                            WM__PIECE_SYMBOLS,
                            !i && a->starts_member ? (size_t)WM__DEFLATE_WINDOW : 0},
                           (uint32_t)i,
                           (uint32_t)i,
                           1,
                           false};
    for (bool more = bit != WM__NO_BLOCK; more; wm__sync_team()) {
        if (!WM__MEMBER)
            goes_on = wm__advance_chunk(a, &at, &block, &queue);
        wm__sync_team();
        wm__empty_queue(&queue);
        more = goes_on;
    }
}

/* For each group of steps. A step ends with a window's length of symbols, its tail. This gives each
 * step its window, and the group one more after those, with markers for the group's first. */
typedef struct {
    const uint16_t *symbols;
    const uint64_t *tails; /* Places among the symbols. */
    uint64_t steps, steps_per_group;
    uint16_t *windows;
} wm__pass_windows_args;
WM__TEAM_KERNEL(pass_windows) {
    enum { AT_ONCE = 8 };
    uint16_t *window = a->windows + i * (a->steps_per_group + 1) * WM__DEFLATE_WINDOW;
    for (uint32_t at = WM__MEMBER; at < WM__DEFLATE_WINDOW; at += WM__TEAM_SIZE)
        window[at] = (uint16_t)(WM__FIRST_MARKER + at);
    for (uint64_t step = i * a->steps_per_group;
         step < a->steps && step < (i + 1) * a->steps_per_group;
         step++, window += WM__DEFLATE_WINDOW) {
        const uint16_t *tail = a->symbols + a->tails[step];
        wm__sync_team();
        for (uint32_t at = WM__MEMBER; at < WM__DEFLATE_WINDOW; at += AT_ONCE * WM__TEAM_SIZE) {
            uint16_t symbols[AT_ONCE];
            for (uint32_t k = 0; k < AT_ONCE; k++)
                symbols[k] = tail[at + k * WM__TEAM_SIZE];
            for (uint32_t k = 0; k < AT_ONCE; k++)
                symbols[k] = wm__look_through(window, symbols[k]);
            for (uint32_t k = 0; k < AT_ONCE; k++)
                window[WM__DEFLATE_WINDOW + at + k * WM__TEAM_SIZE] = symbols[k];
        }
    }
}

/* For each WM__RESOLVED_BYTES of the text. */
typedef struct {
    const uint16_t *symbols, *piece_windows, *group_windows;
    const uint64_t *tails, *offsets; /* Of the pieces that count. The text's end follows. */
    uint64_t npieces;
    uint64_t *text; /* The window before the round precedes it. */
} wm__resolve_markers_args;
WM__KERNEL(resolve_markers) {
    const uint8_t *first_window = (const uint8_t *)a->text - WM__DEFLATE_WINDOW;
    uint64_t at = i * WM__RESOLVED_BYTES, word = 0;
    uint64_t piece = wm__find_place(a->offsets, a->npieces, at);
    for (unsigned byte = 0; byte < WM__RESOLVED_BYTES && at < a->offsets[a->npieces];
         byte++, at++) {
        while (a->offsets[piece + 1] <= at)
            piece++;
        const uint64_t group = piece / WM__PIECES_PER_GROUP;
        uint16_t symbol =
            a->symbols[a->tails[piece] + WM__DEFLATE_WINDOW - (a->offsets[piece + 1] - at)];
        symbol = wm__look_through(a->piece_windows + (piece + group) * WM__DEFLATE_WINDOW, symbol);
        symbol = wm__look_through(a->group_windows + group * WM__DEFLATE_WINDOW, symbol);
        symbol = symbol < WM__FIRST_MARKER ? symbol : first_window[symbol - WM__FIRST_MARKER];
        word |= (uint64_t)symbol << 8 * byte;
    }
    a->text[i] = word;
}

#endif
