#include "engine/batch/sorted_runs.h"

#include "engine/batch/merge_passes.h"

static void place(wm__sorted_runs *runs, wm__lane *lane, wm__batch *batch) {
    wm__device *device = lane->executor->device;
    wm__tier highest = wm__highest_tier(runs->exec);
    if (highest == WM__ON_DEVICE && wm__lies_in(batch, &device->kept)) {
        batch->tier =
            device == runs->exec->executors[WM__PRIMARY].device ? WM__ON_DEVICE : WM__ON_HOST;
        return;
    }
    wm__move_batch(lane, batch,
                   runs->saved_to ? (wm__placement){.disk = runs->saved_to}
                                  : wm__for_sorted_runs(runs->exec),
                   highest);
}

void wm__keep_sorted_run(wm__sorted_runs *runs, wm__lane *lane, wm__batch *batch) {
    if (batch->bytes && wm__ok(lane))
        place(runs, lane, batch);
    pthread_mutex_lock(&runs->exec->lock);
    bool kept = batch->bytes && WM__DO(lane, wm__allocated(WM__PUSH(runs->batches, *batch)));
    if (kept) {
        wm__note_sorted_run(runs, batch);
        runs->exec->totals.runs_in_tier[batch->tier]++;
    }
    pthread_mutex_unlock(&runs->exec->lock);
    if (!kept)
        wm__batch_free(batch);
}
