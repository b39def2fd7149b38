/* Inflates a gzip file on a device, a round at a time. It takes only what a GPU is good at: long
 * members of dynamic blocks. At anything else, damage included, it gives up. */
#ifndef WM_ENGINE_INPUT_GZIP_ROUNDS_H
#define WM_ENGINE_INPUT_GZIP_ROUNDS_H

#include "engine/exec/lane.h"
#include "storage/reader.h"

/* A stretch of the file. What follows `end` serves a chunk that starts before it. */
typedef struct {
    char *bytes;
    uint64_t start, end, size;
} wm__gzip_span;

typedef struct {
    wm__reader file;
    uint64_t round_bytes; /* Of text, as a goal. */
    double ratio;         /* Of the text to its input, lately. */
    wm__blocks memory;
    wm__gzip_span span, next_span;
    wm__gzip_round round;
    uint16_t *piece_windows, *group_windows;
    wm__gzip_piece *results; /* On the host. */

    uint64_t bit; /* Of the file: the next block's. */
    uint64_t member_bytes, text_bytes;
    uint32_t member_crc, text_crc;
    uint64_t full_rounds, short_rounds;
    bool has_ended, has_given_up;
} wm__gzip_rounds;

/* The device's memory that rounds take, for each byte of their goal. */
enum { WM__HELD_PER_ROUND_BYTE = 9 };

/* It gives up at once if the device has no room. Close it even after a failure. */
void wm__open_gzip_rounds(wm__lane *lane, wm__gzip_rounds *rounds, const wm__input *input,
                          uint64_t round_bytes, double ratio);
void wm__close_gzip_rounds(wm__gzip_rounds *rounds);
/* More memory of the device, until it is closed; or NULL, and it has given up. */
void *wm__gzip_memory(wm__lane *lane, wm__gzip_rounds *rounds, size_t bytes);

/* With the stream released: writes up to twice the goal, and returns how much. `text` is aligned to
 * 8, and follows the last 32 KiB of the earlier text. */
uint64_t wm__inflate_round(wm__lane *lane, wm__gzip_rounds *rounds, char *text);

#endif
