#include "engine/batch/batch.h"

#include "engine/exec/exec.h"

#include <stdlib.h>
#include <string.h>

wm__tier wm__highest_tier(wm__exec *exec) {
    uint64_t forced = exec->settings.test.tier;
    return (wm__tier)(forced <= WM__ON_DISK ? forced : exec->totals.runs_placed++ % 3);
}

wm__batch wm__pack(wm__lane *lane, const wm__item *items, uint64_t count, wm__packing packing) {
    wm__block (*allocate)(wm__lane *, size_t) =
        packing == WM__AS_SORTED_RUN && !lane->worker->exec->settings.checkpoint.size
            ? wm__kept_memory
            : wm__own_memory;
    wm__batch batch = {.offsets.block = allocate(lane, (count + 1) * sizeof(uint64_t)),
                       .count = count};
    uint64_t *sizes = (uint64_t *)batch.offsets.block.at;
    const void **sources = WM__STREAM_ARRAY(lane, const void *, count);
    const bool shares_key = packing >= WM__AS_GROUP && !lane->worker->exec->info.has_group_fields;
    WM__LAUNCH(lane, measure_pairs, count,
               {items, sources, sizes, shares_key ? packing == WM__AS_GROUP : count});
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

wm__placement wm__for_sorted_runs(wm__exec *exec) {
    return (wm__placement){&exec->job->engine->cpu.kept, &exec->disk, false};
}

wm__placement wm__for_mapping(wm__exec *exec) {
    return (wm__placement){&exec->job->engine->cpu.kept, &exec->disk, true};
}

void wm__batch_writer_begin(wm__batch_writer *writer, wm__lane *lane, uint64_t count,
                            uint64_t bytes, wm__placement placement, wm__tier highest) {
    wm__exec *exec = lane->worker->exec;
    wm__batch *batch = &writer->batch;
    writer->lane = lane;
    *batch = (wm__batch){.tier = WM__ON_HOST};
    wm__spill_begin(&writer->pairs, &batch->pairs);
    wm__spill_begin(&writer->offsets, &batch->offsets);
    if (!wm__ok(lane) || (placement.pool && highest != WM__ON_DISK &&
                          wm__batch_take(placement.pool, count, bytes, batch) == WM_OK))
        return;
    // A mapped file cannot be encrypted, so the batch goes beyond the budget instead.
    if (placement.is_mapped && exec->disk.is_secret) {
        WM__DO(lane, wm__batch_take(&exec->job->engine->cpu.work, count, bytes, batch));
        return;
    }
    batch->tier = WM__ON_DISK;
    wm__disk *disk = placement.disk;
    wm__disk_writer *disk_writer = &lane->worker->writers[disk != &exec->disk];
    uint64_t offset_bytes = (count + 1) * sizeof(uint64_t);
    WM__DO(lane, wm__disk_reserve(disk, disk_writer, bytes, placement.is_mapped, &batch->pairs));
    WM__DO(lane,
           wm__disk_reserve(disk, disk_writer, offset_bytes, placement.is_mapped, &batch->offsets));
}

static wm_status write_offsets(void *context, const char *bytes, size_t size) {
    wm__batch_writer *writer = context;
    uint64_t moved[512];
    for (size_t at = 0; at < size; at += sizeof moved) {
        size_t count = wm__min(sizeof moved, size - at);
        memcpy(moved, bytes + at, count);
        for (size_t i = 0; i < count / sizeof *moved; i++)
            moved[i] += writer->shift;
        WM__TRY(wm__spill_write(&writer->offsets, (const char *)moved, count));
    }
    return WM_OK;
}

void wm__write_batch(wm__batch_writer *writer, wm__batch *batch) {
    wm__lane *lane = writer->lane;
    writer->shift = writer->batch.bytes;
    wm__download(lane, batch->offsets.block.at, batch->count * sizeof(uint64_t), write_offsets,
                 writer);
    wm__download(lane, batch->pairs.block.at, batch->bytes, wm__spill_write, &writer->pairs);
    writer->batch.count += wm__ok(lane) ? batch->count : 0;
    writer->batch.bytes += wm__ok(lane) ? batch->bytes : 0;
    wm__batch_free(batch);
}

wm__batch wm__batch_writer_end(wm__batch_writer *writer) {
    wm__lane *lane = writer->lane;
    WM__DO(lane,
           wm__spill_write(&writer->offsets, (const char *)&writer->batch.bytes, sizeof(uint64_t)));
    WM__DO(lane, wm__spill_end(&writer->pairs));
    WM__DO(lane, wm__spill_end(&writer->offsets));
    lane->worker->exec->totals.spilled_pairs +=
        writer->batch.tier == WM__ON_DISK ? writer->batch.count : 0;
    return writer->batch;
}

void wm__move_batch(wm__lane *lane, wm__batch *batch, wm__placement placement, wm__tier highest) {
    wm__batch_writer writer;
    wm__batch_writer_begin(&writer, lane, batch->count, batch->bytes, placement, highest);
    writer.batch.split = batch->split;
    writer.batch.sequence = batch->sequence;
    wm__write_batch(&writer, batch);
    *batch = wm__batch_writer_end(&writer);
}

bool wm__lies_in(const wm__batch *batch, const wm__pool *pool) {
    return batch->pairs.block.pool == pool && batch->offsets.block.pool == pool;
}

void wm__batch_free(wm__batch *batch) {
    wm__spill_free(&batch->pairs);
    wm__spill_free(&batch->offsets);
}

void wm__free_batches(wm__batches *runs) {
    WM__FOR (batch, *runs)
        if (batch->tier != WM__ON_DISK)
            wm__batch_free(batch);
    wm__buffer_free(&runs->buffer);
}

static int by_input_order(const void *a, const void *b) {
    const wm__batch *x = a, *y = b;
    return x->split != y->split ? wm__order(x->split, y->split)
                                : wm__order(x->sequence, y->sequence);
}

void wm__sort_batches(wm__batch *runs, size_t count) {
    if (count)
        qsort(runs, count, sizeof *runs, by_input_order);
}
