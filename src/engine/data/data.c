#include "engine/data/data.h"

#include "base/files.h"
#include "engine/exec/exec.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

wm_status wm__rename_data(wm_data *data, const char *name) {
    char *copy = strdup(name);
    if (!copy)
        return wm__fail_memory();
    free(data->name);
    data->name = copy;
    return WM_OK;
}

wm_status wm__data_create(wm_engine *engine, wm__data_kind kind, const char *name, wm_data **data) {
    if (!(*data = malloc(sizeof **data)))
        return wm__fail_memory();
    **data = (wm_data){engine, 1, kind, .disk = WM__DISK_INITIALIZER};
    wm_status status = wm__rename_data(*data, name);
    if (status != WM_OK) {
        free(*data);
        *data = NULL;
    }
    return status;
}

wm_status wm__create_text(wm_engine *engine, const char *name, const char *folder, wm_data **data) {
    WM__TRY(wm__data_create(engine, WM__TEXT, name, data));
    return wm__scratch_open(folder, engine->has_secrets, &(*data)->file);
}

wm_status wm_data_from_bytes(wm_engine *engine, const char *name, const void *bytes, size_t size,
                             wm_data **data) {
    *data = NULL;
    if (strlen(name) >= PATH_MAX)
        return wm__fail(WM_EARGUMENT, "the data's name is longer than a path may be; shorten it");
    WM__TRY(wm__data_create(engine, WM__TEXT, name, data));
    (*data)->memory = bytes;
    (*data)->count = (*data)->bytes = size;
    return WM_OK;
}

static void free_lookup(wm__lookup *lookup) {
    wm__give_back(&lookup->block);
    if (lookup->mapped)
        munmap(lookup->mapped, lookup->mapped_bytes);
}

void wm__release_data(wm_data *data) {
    if (!data || --data->references)
        return;
    if (data->file && data->memory)
        munmap((void *)data->memory, data->bytes);
    wm__scratch_close(data->file);
    wm__close_arrow(data->arrow);
    wm__release_data(data->parsed);
    wm__buffer_free(&data->parsed_as);
    wm__buffer_free(&data->columns);
    wm__pair_type_free(&data->type);
    wm__free_batches(&data->batches);
    wm__free_batches(&data->copy);
    wm__disk_free(&data->disk);
    for (size_t i = 0; i < WM__COUNT(data->lookups); i++)
        free_lookup(&data->lookups[i]);
    free(data->name);
    free(data);
}

wm_status wm__hold_data(wm__data_list *list, wm_data *data) {
    WM__TRY(wm__allocated(WM__PUSH(*list, data)));
    data->references++;
    return WM_OK;
}

void wm__release_all(wm__data_list *list) {
    WM__FOR (data, *list)
        wm__release_data(*data);
    wm__buffer_free(&list->buffer);
}

uint64_t wm_data_count(const wm_data *data) {
    return data->count;
}

wm_status wm_data_get_bytes(wm_data *data, const char **bytes, size_t *size) {
    if (data->kind != WM__TEXT)
        return wm__fail(WM_EARGUMENT, "%s holds %s, not text; collect it with WM_AS_TEXT",
                        data->name, data->arrow ? "columns" : "pairs");
    if (!data->memory && data->bytes)
        WM__TRY(wm__scratch_map(data->file, data->bytes, &data->memory));
    *bytes = data->memory ? data->memory : "";
    *size = data->bytes;
    return WM_OK;
}

// A place in a batch on any tier. A run on the CPU has no lane on the GPU, so this borrows one.
typedef struct {
    wm_engine *engine;
    unsigned worker;
    const wm__batch *batch;
    const wm__spill *spill;
    uint64_t offset;
} batch_reader;

wm_status wm__read_spill(wm_engine *engine, unsigned worker, bool on_gpu, const wm__spill *spill,
                         uint64_t offset, void *to, size_t size) {
    void *lane;
    if (!on_gpu)
        return wm__spill_read(spill, offset, to, size, NULL);
    WM__TRY(wm__open_lane(&engine->gpu, worker, &lane));
    return engine->gpu.backend->download(lane, spill->block.at + offset, size, wm__copy_out, &to);
}

static wm_status read_next(void *context, char *to, size_t size) {
    batch_reader *from = context;
    from->offset += size;
    return wm__read_spill(from->engine, from->worker, from->batch->tier == WM__ON_DEVICE,
                          from->spill, from->offset - size, to, size);
}

uint64_t wm__pairs_within(const wm__batch *batch, uint64_t bytes) {
    uint64_t slices = wm__divide_up(batch->bytes + batch->count * sizeof(uint64_t), bytes);
    return wm__divide_up(batch->count, slices);
}

static char *bring(wm__lane *lane, batch_reader from, uint64_t size) {
    char *copy = wm__unit_memory(lane, size);
    wm__upload_from(lane, copy, size, read_next, &from);
    lane->worker->exec->totals.copied_bytes += size;
    return copy;
}

wm__batch_view wm__bring_pairs(wm__lane *lane, const wm__batch *batch, uint64_t first,
                               uint64_t count) {
    wm_engine *engine = lane->worker->exec->job->engine;
    if (batch->tier == (lane->executor->device == &engine->gpu ? WM__ON_DEVICE : WM__ON_HOST))
        return (wm__batch_view){batch->pairs.block.at,
                                (const uint64_t *)batch->offsets.block.at + first, count};
    batch_reader offsets = {engine, lane->worker->index, batch, &batch->offsets,
                            first * sizeof(uint64_t)};
    uint64_t edges[2] = {0};
    for (int i = 0; i < 2; i++) {
        batch_reader edge = offsets;
        edge.offset += i * count * sizeof(uint64_t);
        WM__DO(lane, read_next(&edge, (char *)&edges[i], sizeof *edges));
    }
    const char *pairs =
        bring(lane, (batch_reader){engine, offsets.worker, batch, &batch->pairs, edges[0]},
              edges[1] - edges[0]);
    // The offsets still count from the start of the whole batch.
    return (wm__batch_view){(const char *)((uintptr_t)pairs - edges[0]),
                            (const uint64_t *)bring(lane, offsets, (count + 1) * sizeof(uint64_t)),
                            count};
}

static wm_status copy_values(const wm_data *data, const wm__batch *batch, char *values,
                             uint64_t count) {
    char *pairs = malloc(batch->bytes);
    wm_status status = wm__allocated(pairs);
    if (status == WM_OK)
        status = read_next(&(batch_reader){data->engine, 0, batch, &batch->pairs, 0}, pairs,
                           batch->bytes);
    for (const char *at = pairs; status == WM_OK && count--;) {
        const wm__pair *pair = (const wm__pair *)at;
        values = mempcpy(values, wm__pair_value(pair), pair->value_bytes);
        at += wm__pair_bytes(pair->key_bytes, pair->value_bytes);
    }
    free(pairs);
    return status;
}

static bool is_here(const wm_data *data, const wm__batch *batch) {
    return !data->is_spread || batch->rank == wm__rank_info_of(data->engine->comm).rank;
}

static wm_status copy_own_values(const wm_data *data, char *values, size_t size, uint64_t count) {
    uint64_t done = 0;
    for (const wm__batch *batch = data->batches.items; done < count; done += batch++->count)
        if (is_here(data, batch))
            WM__TRY(copy_values(data, batch, values + done * size,
                                wm__min(batch->count, count - done)));
    return WM_OK;
}

static wm_status share_values(const wm_data *data, char *values, size_t size, uint64_t count) {
    const wm__batch *const first = data->batches.items, *batch = first;
    wm__comm *comm = data->engine->comm;
    wm__buffer own = {0};
    wm__gathered all = {0};
    for (uint64_t done = 0; done < count; done += batch++->count)
        if (is_here(data, batch))
            wm__append(&own, values + done * size, wm__min(batch->count, count - done) * size);
    uint64_t *taken = calloc(wm__rank_info_of(comm).ranks, sizeof *taken);
    wm_status status = wm__allocated(taken && !own.failed);
    if (status == WM_OK)
        status = wm__allgather(comm, own.data, own.size, &all);
    batch = first;
    for (uint64_t done = 0; status == WM_OK && done < count; done += batch++->count) {
        const wm__payload payload = wm__payload_of(&all, batch->rank);
        uint64_t bytes = wm__min(batch->count, count - done) * size;
        if (taken[batch->rank] + bytes > payload.size)
            status =
                wm__fail(WM_EARGUMENT, "every rank must ask for the same values of %s", data->name);
        else
            memcpy(values + done * size, payload.bytes + taken[batch->rank], bytes);
        taken[batch->rank] += bytes;
    }
    free(taken);
    wm__buffer_free(&own);
    wm__gathered_free(&all);
    return status;
}

wm_status wm__check_has_values(const wm_data *data) {
    if (data->kind != WM__PAIRS || data->type.value_bytes == WM__VARYING_BYTES)
        return wm__fail(
            WM_EARGUMENT,
            "%s holds text, not values of a fixed size; collect pairs whose value has no wm_bytes",
            data->name);
    return WM_OK;
}

wm_status wm__check_values(const wm_data *data, size_t size, uint64_t count) {
    WM__TRY(wm__check_has_values(data));
    if (data->type.value_bytes != size || count > data->count)
        return wm__fail(WM_EARGUMENT,
                        "%s has %" PRIu64 " values of %u bytes, but %" PRIu64
                        " of %zu were asked for",
                        data->name, data->count, data->type.value_bytes, count, size);
    return WM_OK;
}

wm_status wm__get_values(const wm_data *data, void *values, size_t size, uint64_t count) {
    WM__TRY(wm__check_values(data, size, count));
    WM__TRY(wm__take_engine_back(data->engine));
    wm__comm *comm = data->is_spread ? data->engine->comm : NULL;
    wm_status status = wm__begin_work(comm, NULL);
    if (status == WM_OK)
        status = copy_own_values(data, values, size, count);
    if (status == WM_OK && comm)
        status = share_values(data, values, size, count);
    return wm__end_work(comm, status);
}
