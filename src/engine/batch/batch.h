/* A batch is pairs that lie together, with the offset of each: on the device, the host or a disk.
 */
#ifndef WM_ENGINE_BATCH_BATCH_H
#define WM_ENGINE_BATCH_BATCH_H

#include "engine/exec/exec.h"
#include "memory/spill.h"

typedef struct {
    wm__spill pairs, offsets; /* On the device, only their blocks count. */
    wm__tier tier;
    uint64_t count, bytes;
    uint64_t split, sequence; /* Runs in this order keep equal keys in input order. */
    uint32_t series;          /* Of saved text. */
    uint32_t rank;            /* In a dataset that is spread: the one that has the pairs. */
} wm__batch;

typedef WM__ARRAY(wm__batch) wm__batches;

/* The device, unless a test has each run take a lower tier, or the next. */
wm__tier wm__highest_tier(wm__exec *exec);

typedef enum {
    WM__AS_PAIRS,
    WM__AS_SORTED_RUN, /* In the memory for those, if it has room. */
    WM__AS_GROUP,      /* As a wm__lone_group has them. */
    WM__AS_MORE_OF_GROUP,
} wm__packing;

/* With the stream held: copies the items' pairs, in the items' order. */
wm__batch wm__pack(wm__lane *lane, const wm__item *items, uint64_t count, wm__packing packing);

/* Joins batches from a device into one on the host or on disk. */
typedef struct {
    wm__lane *lane;
    wm__batch batch;
    wm__spill_writer pairs, offsets;
    uint64_t shift; /* What the offsets being written gain. */
} wm__batch_writer;

/* Where a batch goes that leaves the device. */
typedef struct {
    wm__pool *pool; /* On the host, and tried first. NULL for the disk alone. */
    wm__disk *disk;
    bool is_mapped; /* The batch will be read through mmap. */
} wm__placement;

wm__placement wm__for_sorted_runs(wm__exec *exec);
wm__placement wm__for_mapping(wm__exec *exec);

/* The sizes are upper bounds. The writer stays where it is until the end. */
void wm__batch_writer_begin(wm__batch_writer *writer, wm__lane *lane, uint64_t count,
                            uint64_t bytes, wm__placement placement, wm__tier highest);
/* Frees the batch. */
void wm__write_batch(wm__batch_writer *writer, wm__batch *batch);
wm__batch wm__batch_writer_end(wm__batch_writer *writer);

/* With the stream released: takes one batch off the lane's device. */
void wm__move_batch(wm__lane *lane, wm__batch *batch, wm__placement placement, wm__tier highest);

/* Gives an empty batch room for so many pairs and bytes: both of its blocks, or neither. */
wm_status wm__batch_take(wm__pool *pool, uint64_t count, uint64_t bytes, wm__batch *batch);
bool wm__lies_in(const wm__batch *batch, const wm__pool *pool);
void wm__batch_free(wm__batch *batch);
/* Batches on disk are left for closing their files, which frees their space at once. */
void wm__free_batches(wm__batches *runs);
void wm__sort_batches(wm__batch *runs, size_t count);

#endif
