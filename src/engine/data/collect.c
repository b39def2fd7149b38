#include "engine/data/collect.h"

wm__placement wm__for_dataset(wm_data *dataset) {
    return (wm__placement){&dataset->engine->cpu.datasets, &dataset->disk, false};
}

// False if the device's datasets have no room for it.
static bool copy_slice(wm__lane *lane, const wm__batch *batch, wm__position from, wm__position to,
                       wm__batch *copy) {
    *copy = (wm__batch){.count = to.index - from.index, .bytes = to.byte - from.byte};
    if (wm__batch_take(&lane->executor->device->datasets, copy->count, copy->bytes, copy) != WM_OK)
        return false;
    const wm__place_pairs_args args = {{batch->pairs.block.at,
                                        (const uint64_t *)batch->offsets.block.at + from.index,
                                        copy->count},
                                       copy->pairs.block.at,
                                       (uint64_t *)copy->offsets.block.at,
                                       -from.byte};
    wm__acquire_stream(lane);
    wm__zero(lane, args.offsets, sizeof *args.offsets);
    WM__LAUNCH(lane, place_pairs, copy->count, args);
    wm__release_stream(lane);
    return true;
}

void wm__keep_pairs(wm_data *dataset, wm__lane *lane, wm__batch *batch, wm__position from,
                    wm__position to, bool may_take) {
    wm__exec *exec = lane->worker->exec;
    wm__device *device = lane->executor->device;
    wm__tier highest = wm__highest_tier(exec);
    uint64_t split = batch->split, sequence = batch->sequence;
    wm__batch kept = *batch;
    if (to.index == from.index || !wm__ok(lane))
        return;
    const bool may_stay = highest == WM__ON_DEVICE && wm__lies_in(batch, &device->datasets);
    const wm__tier here = device == &exec->job->engine->gpu ? WM__ON_DEVICE : WM__ON_HOST;
    if (may_stay && may_take && to.index - from.index == batch->count) {
        *batch = (wm__batch){0};
        kept.tier = here;
    } else if (may_stay && copy_slice(lane, batch, from, to, &kept)) {
        kept.tier = here;
    } else {
        wm__batch_writer writer;
        wm__batch_writer_begin(&writer, lane, to.index - from.index, to.byte - from.byte,
                               wm__for_dataset(dataset), highest);
        wm__write_batch_slice(&writer, batch, from, to);
        kept = wm__batch_writer_end(&writer);
    }
    kept.split = split;
    kept.sequence = sequence;
    pthread_mutex_lock(&exec->lock);
    bool listed = WM__DO(lane, wm__allocated(WM__PUSH(dataset->batches, kept)));
    dataset->count += kept.count;
    dataset->bytes += kept.bytes;
    pthread_mutex_unlock(&exec->lock);
    if (!listed)
        wm__batch_free(&kept);
}
