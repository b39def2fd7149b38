#include "engine/data/collect.h"

wm__placement wm__for_dataset(wm_data *dataset) {
    return (wm__placement){&dataset->engine->cpu.datasets, &dataset->disk, false};
}

void wm__keep_pairs(wm_data *dataset, wm__lane *lane, wm__batch *batch) {
    wm__exec *exec = lane->worker->exec;
    wm__device *device = lane->executor->device;
    const wm__tier highest = wm__highest_tier(exec);
    if (!batch->count || !wm__ok(lane)) {
        wm__batch_free(batch);
        return;
    }
    if (highest == WM__ON_DEVICE && wm__lies_in(batch, &device->datasets))
        batch->tier = device == &exec->job->engine->gpu ? WM__ON_DEVICE : WM__ON_HOST;
    else
        wm__move_batch(lane, batch, wm__for_dataset(dataset), highest);
    pthread_mutex_lock(&exec->lock);
    const bool is_listed = WM__DO(lane, wm__allocated(WM__PUSH(dataset->batches, *batch)));
    dataset->count += batch->count;
    dataset->bytes += batch->bytes;
    pthread_mutex_unlock(&exec->lock);
    if (!is_listed)
        wm__batch_free(batch);
}
