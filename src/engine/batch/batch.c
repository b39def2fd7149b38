#include "engine/batch/batch.h"

#include "engine/run/run.h"

#include <stdlib.h>
#include <string.h>

wm__tier wm__highest_tier(wm_run *run) {
    uint64_t forced = run->settings.test.tier;
    return (wm__tier)(forced <= WM__ON_DISK ? forced : run->totals.runs_placed++ % 3);
}

wm__batch wm__pack(wm__lane *lane, const wm__item *items, uint64_t count, bool to_keep) {
    wm__block (*allocate)(wm__lane *, size_t) =
        to_keep && !lane->worker->run->settings.checkpoint.size ? wm__kept_memory : wm__own_memory;
    wm__batch batch = {.offsets.block = allocate(lane, (count + 1) * sizeof(uint64_t)),
                       .count = count};
    uint64_t *sizes = (uint64_t *)batch.offsets.block.at;
    const void **sources = WM__STEP_ARRAY(lane, const void *, count);
    WM__LAUNCH(lane, measure_pairs, count, {items, sources, sizes});
    batch.pairs.block = wm__concatenate(lane, sources, sizes, count, &batch.bytes, allocate);
    return batch;
}

wm_status wm__batch_take(wm__pool *pool, uint64_t count, uint64_t bytes, wm__batch *batch) {
    WM__TRY(wm__pool_take(pool, bytes, &batch->pairs.block));
    wm_status status = wm__pool_take(pool, (count + 1) * sizeof(uint64_t), &batch->offsets.block);
    if (status != WM_OK)
        wm__batch_free(batch);
    return status;
}

static void begin(wm__joiner *joiner, wm__lane *lane, uint64_t count, uint64_t bytes,
                  wm__destination destination, bool may_use_memory) {
    wm__worker *worker = lane->worker;
    wm_run *run = worker->run;
    wm__batch *batch = &joiner->joined;
    wm__device *host = &run->job->engine->cpu;
    wm__pool *memory = destination >= WM__TO_DATASET ? &host->datasets : &host->kept;
    joiner->lane = lane;
    *batch = (wm__batch){.tier = WM__ON_HOST};
    wm__spill_begin(&joiner->pairs, &batch->pairs);
    wm__spill_begin(&joiner->offsets, &batch->offsets);
    if (!wm__ok(lane) || (may_use_memory && destination != WM__TO_CHECKPOINT &&
                          wm__batch_take(memory, count, bytes, batch) == WM_OK))
        return;
    bool plain = destination == WM__TO_MAP;
    // A mapped file cannot be encrypted, so this goes beyond the budget instead.
    if (plain && run->disk.is_secret) {
        WM__DO(lane, wm__batch_take(&host->work, count, bytes, batch));
        return;
    }
    batch->tier = WM__ON_DISK;
    wm__disk *disk = destination == WM__TO_CHECKPOINT ? &run->checkpoint.disk
                     : destination == WM__TO_DATASET  ? &run->result->disk
                     : destination == WM__TO_COPY     ? &run->copied->disk
                                                      : &run->disk;
    wm__disk_writer *writer = &worker->writers[disk != &run->disk];
    uint64_t offset_bytes = (count + 1) * sizeof(uint64_t);
    WM__DO(lane, wm__disk_reserve(disk, writer, bytes, plain, &batch->pairs));
    WM__DO(lane, wm__disk_reserve(disk, writer, offset_bytes, plain, &batch->offsets));
}

void wm__join_begin(wm__joiner *joiner, wm__lane *lane, uint64_t count, uint64_t bytes,
                    wm__destination destination) {
    begin(joiner, lane, count, bytes, destination,
          destination != WM__TO_DISK && wm__highest_tier(lane->worker->run) != WM__ON_DISK);
}

static wm_status write_offsets(void *context, const char *bytes, size_t size) {
    wm__joiner *joiner = context;
    uint64_t moved[512];
    for (size_t at = 0; at < size; at += sizeof moved) {
        size_t count = wm__min(sizeof moved, size - at);
        memcpy(moved, bytes + at, count);
        for (size_t i = 0; i < count / sizeof *moved; i++)
            moved[i] += joiner->shift;
        WM__TRY(wm__spill_write(&joiner->offsets, (const char *)moved, count));
    }
    return WM_OK;
}

static void join_stretch(wm__joiner *joiner, const wm__batch *batch, wm__position from,
                         wm__position to) {
    wm__lane *lane = joiner->lane;
    uint64_t count = to.index - from.index, bytes = to.byte - from.byte;
    if (!wm__ok(lane))
        return;
    joiner->shift = joiner->joined.bytes - from.byte;
    if (count)
        wm__download(lane, (const uint64_t *)batch->offsets.block.at + from.index,
                     count * sizeof(uint64_t), write_offsets, joiner);
    wm__download(lane, batch->pairs.block.at + from.byte, bytes, wm__spill_write, &joiner->pairs);
    joiner->joined.count += count, joiner->joined.bytes += bytes;
}

void wm__join(wm__joiner *joiner, wm__batch *batch) {
    join_stretch(joiner, batch, (wm__position){0}, (wm__position){batch->count, batch->bytes});
    wm__batch_free(batch);
}

wm__batch wm__join_end(wm__joiner *joiner) {
    wm__lane *lane = joiner->lane;
    WM__DO(lane, wm__spill_write(&joiner->offsets, (const char *)&joiner->joined.bytes,
                                 sizeof(uint64_t)));
    WM__DO(lane, wm__spill_end(&joiner->pairs));
    WM__DO(lane, wm__spill_end(&joiner->offsets));
    lane->worker->run->totals.spilled_pairs +=
        joiner->joined.tier == WM__ON_DISK ? joiner->joined.count : 0;
    return joiner->joined;
}

static bool lies_in(const wm__batch *batch, const wm__pool *pool) {
    return batch->pairs.block.pool == pool && batch->offsets.block.pool == pool;
}

static void place(wm__lane *lane, wm__batch *batch) {
    wm_run *run = lane->worker->run;
    wm__device *device = lane->side->device;
    wm__tier highest = wm__highest_tier(run);
    if (highest == WM__ON_DEVICE && lies_in(batch, &device->kept)) {
        batch->tier = device == run->sides[WM__MAIN].device ? WM__ON_DEVICE : WM__ON_HOST;
        return;
    }
    wm__joiner joiner;
    uint64_t split = batch->split, sequence = batch->sequence;
    begin(&joiner, lane, batch->count, batch->bytes,
          run->settings.checkpoint.size ? WM__TO_CHECKPOINT : WM__ANYWHERE, highest != WM__ON_DISK);
    wm__join(&joiner, batch);
    *batch = wm__join_end(&joiner);
    batch->split = split, batch->sequence = sequence;
}

void wm__keep_run(wm__lane *lane, wm__batch *batch) {
    wm_run *run = lane->worker->run;
    if (batch->bytes && wm__ok(lane))
        place(lane, batch);
    pthread_mutex_lock(&run->lock);
    bool kept =
        batch->bytes && WM__DO(lane, wm__allocated(wm__append(&run->runs, batch, sizeof *batch)));
    if (kept) {
        wm__note_run(run, batch);
        run->totals.runs_in_tier[batch->tier]++;
    }
    pthread_mutex_unlock(&run->lock);
    if (!kept)
        wm__batch_free(batch);
}

// False if the device's datasets have no room for it.
static bool copy_stretch(wm__lane *lane, const wm__batch *batch, wm__position from, wm__position to,
                         wm__batch *copy) {
    *copy = (wm__batch){.count = to.index - from.index, .bytes = to.byte - from.byte};
    if (wm__batch_take(&lane->side->device->datasets, copy->count, copy->bytes, copy) != WM_OK)
        return false;
    const wm__place_pairs_args args = {{batch->pairs.block.at,
                                        (const uint64_t *)batch->offsets.block.at + from.index,
                                        copy->count},
                                       copy->pairs.block.at,
                                       (uint64_t *)copy->offsets.block.at,
                                       -from.byte};
    wm__enter(lane);
    wm__zero(lane, args.offsets, sizeof *args.offsets);
    WM__LAUNCH(lane, place_pairs, copy->count, args);
    wm__leave(lane);
    return true;
}

void wm__keep_pairs(wm__lane *lane, wm__batch *batch, wm__position from, wm__position to,
                    bool may_take) {
    wm_run *run = lane->worker->run;
    wm__device *device = lane->side->device;
    wm__tier highest = wm__highest_tier(run);
    uint64_t split = batch->split, sequence = batch->sequence;
    wm__batch kept = *batch;
    if (to.index == from.index || !wm__ok(lane))
        return;
    const bool may_stay = highest == WM__ON_DEVICE && lies_in(batch, &device->datasets);
    const wm__tier here = device == &run->job->engine->gpu ? WM__ON_DEVICE : WM__ON_HOST;
    if (may_stay && may_take && to.index - from.index == batch->count) {
        *batch = (wm__batch){0}, kept.tier = here;
    } else if (may_stay && copy_stretch(lane, batch, from, to, &kept)) {
        kept.tier = here;
    } else {
        wm__joiner joiner;
        begin(&joiner, lane, to.index - from.index, to.byte - from.byte, WM__TO_DATASET,
              highest != WM__ON_DISK);
        join_stretch(&joiner, batch, from, to);
        kept = wm__join_end(&joiner);
    }
    kept.split = split, kept.sequence = sequence;
    pthread_mutex_lock(&run->lock);
    bool listed =
        WM__DO(lane, wm__allocated(wm__append(&run->result->batches, &kept, sizeof kept)));
    run->result->count += kept.count, run->result->bytes += kept.bytes;
    pthread_mutex_unlock(&run->lock);
    if (!listed)
        wm__batch_free(&kept);
}

void wm__batch_free(wm__batch *batch) {
    wm__spill_free(&batch->pairs);
    wm__spill_free(&batch->offsets);
}

void wm__free_runs(wm__buffer *runs) {
    WM__EACH (wm__batch, batch, *runs)
        if (batch->tier != WM__ON_DISK)
            wm__batch_free(batch);
    wm__buffer_free(runs);
}

static int by_input_order(const void *a, const void *b) {
    const wm__batch *x = a, *y = b;
    return x->split != y->split ? wm__order(x->split, y->split)
                                : wm__order(x->sequence, y->sequence);
}

void wm__sort_runs(wm__batch *runs, size_t count) {
    if (count)
        qsort(runs, count, sizeof *runs, by_input_order);
}
