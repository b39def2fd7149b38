/* With too many runs off the device, each range would be read in crumbs. So neighbours are merged
 * first, in passes. If that is foreseen, map pauses each time memory fills, and the runs are merged
 * on their way to disk, which saves writing them twice. */
#ifndef WM_ENGINE_BATCH_MERGE_PASSES_H
#define WM_ENGINE_BATCH_MERGE_PASSES_H

#include "engine/batch/batch.h"

typedef struct {
    atomic_bool early;      /* Map is to pause for a pass. */
    uint64_t made, on_disk; /* Runs from map; and runs of any kind. */
    uint64_t first, runs_per_set;
} wm__regrouping;

/* With the run's lock held, for each run that map makes. */
void wm__note_run(wm_run *run, const wm__batch *batch);

/* Each returns the number of sets that the pass merges; 0 if no pass is needed. */
uint64_t wm__plan_early_regrouping(wm_run *run);
uint64_t wm__plan_regrouping(wm_run *run);
void wm__regroup_runs(wm__worker *worker);
void wm__finish_regrouping(wm_run *run);

#endif
