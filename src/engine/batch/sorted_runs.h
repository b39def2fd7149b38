/* The sorted batches between map and reduce. A sorted run stays on the device while its budget
 * lasts, then goes to the host's memory, and then to disk. */
#ifndef WM_ENGINE_BATCH_SORTED_RUNS_H
#define WM_ENGINE_BATCH_SORTED_RUNS_H

#include "engine/batch/batch.h"

/* See merge_passes.h. */
typedef struct {
    atomic_bool early;      /* Map is to pause for a pass. */
    uint64_t made, on_disk; /* Runs from map; and runs of any kind. */
    uint64_t first, runs_per_set;
} wm__merge_passes;

typedef struct {
    wm__exec *exec;
    wm__batches batches; /* Under the execution's lock. */
    wm__disk *saved_to;  /* A checkpoint's disk, which takes every sorted run; or NULL. */
    wm__merge_passes passes;
} wm__sorted_runs;

/* Makes a finished batch one of the sorted runs, or frees it after a failure. */
void wm__keep_sorted_run(wm__sorted_runs *runs, wm__lane *lane, wm__batch *batch);

#endif
