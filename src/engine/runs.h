/* Sorted batches of pairs, kept on the run's device between map and reduce. */
#ifndef WM_ENGINE_RUNS_H
#define WM_ENGINE_RUNS_H

#include "engine/lane.h"

typedef struct {
    wm__block pairs, offsets;
    uint64_t count, bytes;
    uint64_t split, first_record; /* Runs in this order keep equal keys in input order. */
} wm__batch;

/* Inside a step: copies the items' pairs, in the items' order. */
wm__batch wm__pack(wm__lane *lane, const wm__item *items, uint64_t count);

/* Outside a step: moves a batch between a device and its helper, which is the host. */
void wm__move_batch(wm__batch *batch, wm__lane *from, wm__lane *to);

/* Outside a step: makes a sorted batch one of the runs, or frees it after a failure. */
void wm__keep_run(wm__lane *lane, wm__batch *batch);

wm__run_view wm__view_of(const wm__batch *batch);
void wm__batch_free(wm__batch *batch);

#endif
