/* Puts the text of splits or ranges, which workers finish in any order, into part files in order.
 *
 * A unit waits its turn in its series only to learn its file and offset, and then writes beside the
 * others.
 *
 * A bundle may make far more text than it can hold, and later bundles would stand still until
 * it had finished. So a bundle writes a part of its own, and waits its turn only to number that. */
#ifndef WM_ENGINE_OUTPUT_UNIT_WRITER_H
#define WM_ENGINE_OUTPUT_UNIT_WRITER_H

#include "engine/call/attempt.h"
#include "engine/output/parts.h"

typedef struct {
    wm__lane *lane;
    const char *bytes;
    uint64_t size;
    wm__block owned;
} wm__held_text;

/* One unit's text, held on its devices until it is written. */
typedef struct {
    wm__run_output *output;
    wm__worker *worker;
    uint32_t series;
    uint64_t turn;
    uint32_t block; /* On several ranks: its place among the other ranks' work. */
    WM__ARRAY(wm__held_text) chunks;
    uint64_t held_bytes, batches_kept;
    bool begun, wants_own_part;
    wm__part_series *own_series; /* While it writes that part. */
} wm__unit_writer;

/* An attempt's text, or its pairs for a dataset, in the order of its calls. */
typedef struct {
    wm__lane *lane;
    wm__batch batch;                  /* Text keeps no offsets. */
    const uint64_t *counts, *offsets; /* Valid while the stream is held. */
} wm__text;

/* With the attempt's stream held. */
wm__text wm__collect_text(const wm__run_output *output, const wm__attempt *attempt);
wm__position wm__text_before_call(const wm__text *text, uint32_t call);

/* With the stream released. The text's segments come in order. With no `to`, the rest is printed
 * and the text is freed. */
void wm__write_text(wm__unit_writer *writer, wm__text *text, wm__position from,
                    const wm__position *to);
/* An attempt's `consume`, whose context is the writer. */
void wm__print_log(wm__attempt *attempt);
wm_status wm__wait_for_turn(const wm__unit_writer *writer);
/* Writes what is held, passes the turn on, and frees the writer, even after a failure. */
void wm__unit_writer_finish(wm__unit_writer *writer);

#endif
