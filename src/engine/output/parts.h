/* Puts the text of splits or ranges, which workers finish in any order, into part files in order.
 *
 * The units that fill one part, or one series of parts, form a series. A unit waits its turn only
 * to learn its file and offset, and then writes beside the others.
 *
 * A bundle may make far more text than it can hold, and the later ones would stand still until it
 * had finished. So it writes a part of its own, and waits its turn only to give that its number. */
#ifndef WM_ENGINE_OUTPUT_PARTS_H
#define WM_ENGINE_OUTPUT_PARTS_H

#include "engine/batch/batch.h"
#include "engine/call/attempt.h"
#include "engine/data/data.h"
#include "engine/output/encoding.h"
#include "storage/age/age.h"
#include "storage/output.h"

typedef enum { WM__TO_FOLDER, WM__TO_STANDARD_OUTPUT, WM__TO_TEXT, WM__TO_PAIRS } wm__target;

/* A segment of a rank's text. Segments with lower numbers come first. */
typedef struct {
    uint64_t number, start, end;
} wm__text_segment;

typedef struct wm__run_output {
    wm__exec *exec;
    wm__target target;
    wm__encoding encoding;
    wm_data *result; /* If the run collects one. */
    wm__output own_folder;
    wm__output *folder;     /* For a folder: the run's own, or its flow's. */
    bool only_appends;      /* Its files are remote or encrypted. */
    bool is_for_step;       /* Only a later step reads the result. */
    bool has_old_names;     /* part-00000, as Streaming has them. */
    wm__scratch **held;     /* If not NULL, takes each reducer's text in place of its file. */
    uint64_t held_bytes;    /* What those may take of the host's budget. */
    wm__sealer sealer;      /* For standard output. */
    wm__scratch *withheld;  /* From standard output, until the sums are known to fit. */
    wm__catalog side_files; /* Those that a Streaming job has appended. */
    wm__buffer all_series;
    atomic_uint_fast64_t own_parts;
    /* On several ranks: this rank's parts by number, or its blocks in the result's text. */
    wm__buffer segments;
    bool prints; /* That text is for standard output. */
} wm__run_output;

/* One unit's text, held on its devices until it is written. */
typedef struct {
    wm__run_output *output;
    wm__worker *worker;
    uint32_t series;
    uint64_t turn;
    uint32_t block; /* On several ranks: its place among the other ranks' work. */
    wm__buffer chunks;
    uint64_t held_bytes, batches_kept;
    bool begun, wants_own_part;
    struct wm__part_series *own_series; /* While it writes that part. */
} wm__unit_writer;

/* An attempt's text, or its pairs for a dataset, in the order of its calls. */
typedef struct {
    wm__lane *lane;
    wm__batch batch;                  /* Text keeps no offsets. */
    const uint64_t *counts, *offsets; /* Valid while the stream is held. */
} wm__text;

/* With --reducers and a folder, each part is a series. Otherwise there is one. */
wm_status wm__parts_init(wm__run_output *output);
void wm__run_output_free(wm__run_output *output);
uint32_t wm__series_of(const wm__run_output *output, uint32_t part);
/* With --reducers, the first part of a rank. */
uint32_t wm__first_part_of(const wm__exec *exec, unsigned rank);
/* Fills a PATH_MAX array. `folder` may be empty. */
wm_status wm__name_part(const wm__run_output *output, const char *folder, uint32_t part,
                        char *name);
/* Creates the parts that got no text. */
wm_status wm__parts_finish(wm__run_output *output);
/* The same for rank 0, if no rank has written a first part. `is_claimed` if one has its number. */
wm_status wm__ensure_first_part(wm__run_output *output, bool is_claimed);
wm_status wm__write_standard_output(wm__run_output *output, const char *bytes, size_t size,
                                    bool is_last);
/* Prints the `rest`, which may be NULL, and ends any encryption. */
wm_status wm__finish_standard_output(wm__run_output *output, wm__scratch *rest);
/* The block of what this rank prints after the shuffle. */
uint32_t wm__first_block(const wm__exec *exec);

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
