/* Sorted batches of pairs between map and reduce. A run stays on the device while its budget lasts,
 * then goes to the host's memory, and then to disk. */
#ifndef WM_ENGINE_BATCH_BATCH_H
#define WM_ENGINE_BATCH_BATCH_H

#include "engine/exec/lane.h"
#include "memory/spill.h"

typedef enum { WM__ON_DEVICE, WM__ON_HOST, WM__ON_DISK } wm__tier;

typedef struct {
    wm__spill pairs, offsets; /* On the device, only their blocks count. */
    wm__tier tier;
    uint64_t count, bytes;
    uint64_t split, sequence; /* Runs in this order keep equal keys in input order. */
    uint32_t rank;            /* In a dataset that is spread: the one that has the pairs. */
} wm__batch;

/* The device, unless a test has each run take a lower tier, or the next. */
wm__tier wm__highest_tier(wm_run *run);

/* Inside a step: copies the items' pairs, in the items' order. */
wm__batch wm__pack(wm__lane *lane, const wm__item *items, uint64_t count, bool to_keep);

/* Makes a finished batch one of the runs, or frees it after a failure. */
void wm__keep_run(wm__lane *lane, wm__batch *batch);

/* Adds a stretch of a batch to the dataset that the run collects. If it may be taken and can stay
 * where it is, the batch is left empty. */
void wm__keep_pairs(wm__lane *lane, wm__batch *batch, wm__position from, wm__position to,
                    bool may_take);

/* Joins batches from a device into one on the host or on disk. */
typedef struct {
    wm__lane *lane;
    wm__batch joined;
    wm__spill_writer pairs, offsets;
    uint64_t shift; /* What the offsets being written gain. */
} wm__joiner;

typedef enum {
    WM__ANYWHERE,
    WM__TO_DISK,
    WM__TO_MAP,
    WM__TO_CHECKPOINT,
    WM__TO_DATASET,
    WM__TO_COPY /* Of a dataset that is spread. */
} wm__destination;

/* The sizes are upper bounds. The joiner stays where it is until the end. */
void wm__join_begin(wm__joiner *joiner, wm__lane *lane, uint64_t count, uint64_t bytes,
                    wm__destination destination);
/* Frees the batch. */
void wm__join(wm__joiner *joiner, wm__batch *batch);
wm__batch wm__join_end(wm__joiner *joiner);

/* Gives an empty batch room for so many pairs and bytes: both of its blocks, or neither. */
wm_status wm__batch_take(wm__pool *pool, uint64_t count, uint64_t bytes, wm__batch *batch);
void wm__batch_free(wm__batch *batch);
/* Those on disk are left for closing their files, which frees their space at once. */
void wm__free_runs(wm__buffer *runs);
void wm__sort_runs(wm__batch *runs, size_t count);

#endif
