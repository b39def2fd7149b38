/* With too many runs off the device, each range would be read in crumbs. So neighbours are merged
 * first, in passes. If that is foreseen, map pauses each time memory fills, and the runs are merged
 * on their way to disk, which saves writing them twice. */
#ifndef WM_ENGINE_BATCH_MERGE_PASSES_H
#define WM_ENGINE_BATCH_MERGE_PASSES_H

#include "engine/batch/sorted_runs.h"

/* With the execution's lock held, for each sorted run that map makes. */
void wm__note_sorted_run(wm__sorted_runs *runs, const wm__batch *batch);

/* Each returns the number of sets that the pass merges; 0 if no pass is needed. */
uint64_t wm__plan_early_pass(wm__sorted_runs *runs);
uint64_t wm__plan_merge_pass(wm__sorted_runs *runs);
void wm__merge_sets(wm__worker *worker, void *context);
void wm__finish_merge_pass(wm__sorted_runs *runs);

#endif
