#include "engine/runs.h"

#include "engine/run.h"

#include <string.h>

wm__batch wm__pack(wm__lane *lane, const wm__item *items, uint64_t count) {
    wm__batch batch = {.offsets = wm__own_memory(lane, (count + 1) * sizeof(uint64_t)),
                       .count = count};
    uint64_t *sizes = (uint64_t *)batch.offsets.at;
    const void **sources = WM__STEP_ARRAY(lane, const void *, count);
    WM__LAUNCH(lane, measure_pairs, count, {items, sources, sizes});
    batch.pairs = wm__concatenate(lane, sources, sizes, count, &batch.bytes);
    return batch;
}

static wm_status copy_next(void *context, const char *from, size_t size) {
    char **to = context;
    memcpy(*to, from, size);
    *to += size;
    return WM_OK;
}

static void move_block(wm__block *block, size_t size, wm__lane *from, wm__lane *to) {
    wm__block moved = wm__own_memory(to, size);
    char *next = moved.at;
    if (to == &to->worker->lanes[WM__HELPER])
        WM__DO(from, from->backend->download(from->handle, block->at, size, copy_next, &next));
    else
        wm__upload(to, moved.at, block->at, size);
    wm__give_back(block);
    *block = moved;
}

void wm__move_batch(wm__batch *batch, wm__lane *from, wm__lane *to) {
    if (from != to) {
        move_block(&batch->pairs, batch->bytes, from, to);
        move_block(&batch->offsets, (batch->count + 1) * sizeof(uint64_t), from, to);
    }
}

void wm__keep_run(wm__lane *lane, wm__batch *batch) {
    wm_run *run = lane->worker->run;
    if (batch->count)
        wm__move_batch(batch, lane, wm__lane_of(lane->worker, WM__MAIN));
    pthread_mutex_lock(&run->lock);
    bool kept =
        batch->count &&
        WM__DO(lane, wm__append(&run->runs, batch, sizeof *batch) ? WM_OK : wm__fail_memory());
    pthread_mutex_unlock(&run->lock);
    if (!kept)
        wm__batch_free(batch);
}

wm__run_view wm__view_of(const wm__batch *batch) {
    return (wm__run_view){batch->pairs.at, (const uint64_t *)batch->offsets.at, batch->count};
}

void wm__batch_free(wm__batch *batch) {
    wm__give_back(&batch->pairs);
    wm__give_back(&batch->offsets);
}
