/* What runs read and collect: files, a text, a dataset of pairs, or an Arrow table. */
#ifndef WM_ENGINE_DATA_DATA_H
#define WM_ENGINE_DATA_DATA_H

#include "base/fs/scratch.h"
#include "engine/batch/batch.h"
#include "engine/data/pair_type.h"
#include "format/arrow/reader.h"
#include "storage/inputs.h"

typedef enum { WM__FILES, WM__TEXT, WM__PAIRS, WM__COLUMNS } wm__data_kind;

/* A dataset as side data on one device: in a block or, on the host, perhaps in a mapped file. */
typedef struct {
    wm__block block;
    char *mapped;
    size_t mapped_bytes;
    wm__lookup_table table;
    bool filled;
} wm__lookup;

typedef WM__ARRAY(wm_data *) wm__data_list;

struct wm_data {
    wm_engine *engine;
    unsigned references;
    wm__data_kind kind;
    char *name; /* For files: how to find them. */
    uint64_t count, bytes;
    uint64_t number_in_main; /* See main_calls.h. */
    wm_flow *flow;           /* If it has such a number. */

    /* A text is the caller's memory, or a temporary file that may be mapped there. */
    const char *memory;
    wm__scratch *file;
    bool is_plain;     /* A job printed it, and nothing encoded it. */
    bool is_from_step; /* And only other steps read it. */
    bool is_escaped;   /* And it has escapes: see job/escapes.h. */
    wm_data *parsed;   /* What it was last read into as side data. */
    wm__buffer parsed_as;
    bool is_read_by_step; /* It is side data, and has been a step's input. */

    /* Pairs. A batch that is WM__ON_DEVICE is on the GPU. */
    wm__pair_type type;
    wm__buffer columns; /* The names that its job was given for them, if any. */
    wm__batches batches;
    bool is_spread, has_copy; /* Most batches are on other ranks; and all have been copied here. */
    wm__batches copy;
    wm__disk disk;
    wm__lookup lookups[2]; /* On the CPU, and on the GPU. */

    wm__arrow_reader *arrow;

    /* Files: their place in the list of the run that was given them, for its steps. */
    wm__input_cursor listed;
};

wm_status wm__data_create(wm_engine *engine, wm__data_kind kind, const char *name, wm_data **data);
/* A text to write. Without a folder it lies in memory. */
wm_status wm__create_text(wm_engine *engine, const char *name, const char *folder, wm_data **data);
wm_status wm__rename_data(wm_data *data, const char *name);
/* wm_data_destroy and wm_data_get_values, for the engine's own use. */
void wm__release_data(wm_data *data);
wm_status wm__get_values(const wm_data *data, void *values, size_t size, uint64_t count);

/* Appends one more reference to a list of them. */
wm_status wm__hold_data(wm__data_list *list, wm_data *data);
void wm__release_all(wm__data_list *list);

/* Refuses all but pairs whose values have one size. */
wm_status wm__check_has_values(const wm_data *data);
/* And all but those that have so many, of that size. */
wm_status wm__check_values(const wm_data *data, size_t size, uint64_t count);
/* From the GPU through a worker's lane, or else from the host or the disk. */
wm_status wm__read_spill(wm_engine *engine, unsigned worker, bool on_gpu, const wm__spill *spill,
                         uint64_t offset, void *to, size_t size);
/* How many of a batch's pairs take about so many bytes. */
uint64_t wm__pairs_within(const wm__batch *batch, uint64_t bytes);
/* With the stream released: some of a dataset's batch, on the lane's device. Any copy is in unit
 * memory. */
wm__batch_view wm__bring_pairs(wm__lane *lane, const wm__batch *batch, uint64_t first,
                               uint64_t count);

#endif
