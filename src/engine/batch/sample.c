#include "engine/batch/sample.h"

#include <string.h>

wm__sample wm__start_of_part(uint64_t part) {
    return (wm__sample){WM__PARTITION_BYTES, {wm__swap(part << (64 - 8 * WM__PARTITION_BYTES))}};
}

int wm__compare_samples(const void *a, const void *b) {
    const wm__sample *x = a, *y = b;
    if (x->bytes == UINT64_MAX || y->bytes == UINT64_MAX)
        return wm__order(x->bytes, y->bytes);
    return wm__compare_keys(x->key, (uint32_t)x->bytes, y->key, (uint32_t)y->bytes);
}

static uint64_t weight_of(const wm__batch *batch) {
    return wm__weight((wm__size){batch->count, batch->bytes});
}

uint64_t wm__weigh_batches(const wm__batches *runs) {
    uint64_t weight = 0;
    WM__FOR (batch, *runs)
        weight += weight_of(batch);
    return weight;
}

// The host reads the samples from runs that are off the device, and lists the places of the rest.
static void pick_samples(wm__lane *lane, const wm__batch_set *set, uint64_t stride,
                         wm__sample *samples, wm__batch_view *places, wm__origin *origins,
                         uint64_t count) {
    const wm__batch *batch = set->batches;
    wm__buffer key = {0};
    for (uint64_t i = 0, before = 0; i < count && wm__ok(lane); i++) {
        // Runs of equal size would otherwise all be sampled at the same keys.
        uint64_t at = i * stride + ((i + 1) * 0x9e3779b97f4a7c15 >> 24) % stride;
        for (; at >= before + weight_of(batch); batch++)
            before += weight_of(batch);
        uint64_t index =
            wm__min((at - before) / (weight_of(batch) / batch->count), batch->count - 1);
        if (origins)
            origins[i] = (wm__origin){batch->split, batch->sequence, index};
        places[i] = wm__device_view(batch);
        if (batch->tier == WM__ON_DEVICE) {
            places[i].offsets += index;
            continue;
        }
        wm__read_key(lane, batch, index, true, sizeof samples->key, &key);
        if (wm__ok(lane))
            memcpy(samples[i].key, key.data, samples[i].bytes = key.size);
    }
    wm__buffer_free(&key);
}

void wm__take_samples(wm__lane *lane, const wm__batch_set *set, uint64_t stride, uint64_t count,
                      wm__samples *samples, wm__origin *origins) {
    wm__buffer places = {0};
    size_t size = count * sizeof(wm__sample), places_size = count * sizeof(wm__batch_view);
    if (WM__DO(lane, wm__allocated(wm__reserve(&samples->buffer, size) &&
                                   wm__reserve(&places, places_size)))) {
        memset(samples->buffer.data, 0, size);
        wm__resize(&samples->buffer, size);
        pick_samples(lane, set, stride, samples->items, (wm__batch_view *)places.data, origins,
                     count);
    }
    if (set->views.at && wm__ok(lane)) {
        wm__sample *on_device = wm__unit_memory(lane, size);
        wm__batch_view *where = wm__unit_memory(lane, places_size);
        wm__upload(lane, on_device, samples->buffer.data, size);
        wm__upload(lane, where, places.data, places_size);
        wm__acquire_stream(lane);
        WM__LAUNCH(lane, sample_batches, count,
                   {where, lane->worker->exec->info.has_group_fields, on_device});
        wm__read(lane, samples->buffer.data, on_device, size);
        wm__release_stream(lane);
    }
    wm__buffer_free(&places);
}
