/* Cuts inputs into tasks' shares, and reads one as the lines that a program gets. */
#ifndef WM_HADOOP_FEEDER_H
#define WM_HADOOP_FEEDER_H

#include "engine/input/splits.h"
#include "format/codecs/decoder.h"
#include "hadoop/plan.h"

typedef struct {
    wm__input *input;    /* Its own copy. */
    uint64_t start, end; /* Of whole records. The end of a file's last share is UINT64_MAX. */
} wm__share;

/* ---- shares.c ---- */

typedef struct {
    uint64_t bytes; /* With UINT64_MAX, each input is one share. */
    uint64_t lines; /* If not 0, in place of that. */
} wm__share_size;

/* Appends the shares of each input that is left. */
wm_status wm__share_out(const wm__run_inputs *run_inputs, wm__input_cursor *inputs,
                        wm__share_size size, wm__buffer *shares);
void wm__shares_free(wm__buffer *shares);
/* As it is stored. */
uint64_t wm__share_bytes(const wm__share *share);

/* ---- feeder.c ---- */

typedef struct {
    wm__run_inputs *input;
    const wm__streaming_plan *plan; /* NULL for the text between stages, which is plain lines. */
    const wm__share *share;
    unsigned threads; /* For decompressing. */

    wm__source source;
    wm__text_format format;
    wm__buffer lines;
    uint64_t records, bytes_read;
} wm__feeder;

/* After the members before `source` are set. Close it even after a failure. */
wm_status wm__feeder_open(wm__feeder *feeder);
void wm__feeder_close(wm__feeder *feeder);
/* Whole lines, until the next call. None at the end. It adds to the run's progress. */
wm_status wm__next_lines(wm__feeder *feeder, wm__slice *lines);

#endif
