/* Puts the text of splits or ranges, which workers finish in any order, into part files in order.
 *
 * A unit waits its turn in its series only to learn its file and offset, and then writes beside the
 * others. A unit with little text is parked instead, so that its worker can take another while an
 * earlier one makes a long call.
 *
 * A bundle may make far more text than it can hold, and later bundles would stand still until
 * it had finished. So a bundle writes a part of its own, and waits its turn only to number that.
 * A result that is one file has no parts, so there the bundle spools its text until its end. */
#ifndef WM_ENGINE_OUTPUT_UNIT_WRITER_H
#define WM_ENGINE_OUTPUT_UNIT_WRITER_H

#include "engine/call/attempt.h"
#include "engine/output/parts.h"

typedef struct {
    wm__lane *lane;
    wm__block block;
    uint64_t size;
} wm__held_text;

/* One unit's text, held on its devices until it is written. */
typedef struct wm__unit_writer {
    wm__run_output *output;
    wm__worker *worker;
    uint32_t series;
    uint64_t turn;
    uint32_t block; /* On several ranks: its place among the other ranks' work. */
    WM__ARRAY(wm__held_text) chunks;
    wm__buffer encoded; /* Takes the place of the chunks, if the output is encoded. */
    wm__scratch *spool; /* Goes before those. */
    uint64_t held_bytes, batches_kept;
    bool begun, is_bundle;
    wm__part_series *own_series; /* While it writes that part. */
    bool is_uneven;              /* It has had long calls. */
    uint32_t part;               /* Where the held text goes, once it has a place. */
    int64_t offset;
    bool has_header; /* It goes before that. */
    /* While it is parked, under the execution's lock. */
    uint64_t unit;
    bool is_placed;
    struct wm__unit_writer *next;
} wm__unit_writer;

/* An attempt's text, or its pairs for a dataset, in the order of its calls. */
typedef struct {
    wm__lane *lane;
    wm__batch batch; /* Text keeps no offsets. */
} wm__text;

/* With the attempt's stream held. */
wm__text wm__collect_text(const wm__run_output *output, const wm__attempt *attempt);
/* With the stream released. Takes the text. */
void wm__write_text(wm__unit_writer *writer, wm__text *text);
/* Both of those, for an attempt's `consume`. */
void wm__write_log(wm__unit_writer *writer, wm__attempt *attempt);
/* An attempt's `consume`, whose context is the writer. */
void wm__print_log(wm__attempt *attempt);
wm_status wm__wait_for_turn(const wm__unit_writer *writer);
/* Writes what is held, passes the turn on, and frees the writer, even after a failure. */
void wm__unit_writer_finish(wm__unit_writer *writer);

/* A pass over the waiting rows of the output, which is its context. */
void wm__write_waiting_rows(wm__worker *worker, void *context);

/* After a worker's last unit, even after a failure. */
void wm__write_parked(wm__run_output *output, wm__worker *worker);

#endif
