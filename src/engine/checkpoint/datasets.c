#include "engine/checkpoint/datasets.h"

#include "base/files.h"

#include <stdlib.h>

// A text is one of these, with only `pairs`.
typedef struct {
    wm__stored pairs, offsets;
    uint64_t count, split, sequence;
} stored_batch;

// ---- The kind ----

void wm__put_data_kind(wm__buffer *to, const wm_data *data) {
    const uint64_t numbers[] = {data->kind == WM__TEXT, data->count,        data->bytes,
                                data->is_plain,         data->is_from_step, data->is_escaped,
                                data->type.value_bytes};
    wm__append(to, numbers, sizeof numbers);
    wm__put_buffer(to, &data->type.key.nodes);
    wm__put_buffer(to, &data->type.value.nodes);
    wm__put_buffer(to, &data->type.fields);
    wm__put_buffer(to, &data->columns);
}

static wm_status take_type(wm__fields *kind, wm__type *type) {
    WM__TRY(wm__take_copy(kind, &type->nodes));
    return type->nodes.size ? wm__name_type(type) : WM_OK;
}

wm_status wm__make_hollow_data(wm__exec *exec, wm__fields *kind, wm_data **data) {
    WM__TRY(wm__data_create(exec->job->engine, wm__take_number(kind) ? WM__TEXT : WM__PAIRS,
                            "a saved result", data));
    wm_data *made = *data;
    made->count = wm__take_number(kind);
    made->bytes = wm__take_number(kind);
    made->is_plain = wm__take_number(kind);
    made->is_from_step = wm__take_number(kind);
    made->is_escaped = wm__take_number(kind);
    made->type.value_bytes = (uint32_t)wm__take_number(kind);
    made->is_spread = exec->comm && made->kind == WM__PAIRS;
    made->disk.is_secret = exec->disk.is_secret;
    WM__TRY(take_type(kind, &made->type.key));
    WM__TRY(take_type(kind, &made->type.value));
    WM__TRY(wm__take_copy(kind, &made->type.fields));
    WM__TRY(wm__take_copy(kind, &made->columns));
    if (made->kind == WM__TEXT)
        WM__TRY(wm__scratch_open(wm__temp_dir(exec), exec->disk.is_secret, &made->file));
    return wm__add_strings(&made->disk.folders, &exec->disk.folders);
}

// ---- Storing ----

typedef struct {
    wm_engine *engine;
    bool is_on_gpu;
    const wm__spill *spill;
} held_spill;

static wm_status read_held(void *context, uint64_t offset, char *to, size_t size) {
    const held_spill *from = context;
    return wm__read_spill(from->engine, 0, from->is_on_gpu, from->spill, offset, to, size);
}

static wm_status read_text(void *file, uint64_t offset, char *to, size_t size) {
    return wm__scratch_read(file, offset, to, size);
}

static wm_status store_own(wm__checkpoint *checkpoint, const wm_data *data, wm__buffer *places) {
    const unsigned rank = wm__rank_info_of(checkpoint->exec->comm).rank;
    wm__disk_writer writer = {0};
    stored_batch place = {.count = 0};
    if (data->kind == WM__TEXT && !rank) {
        WM__TRY(wm__store(checkpoint, &writer, data->bytes, read_text, data->file, &place.pairs));
        wm__append(places, &place, sizeof place);
    }
    WM__FOR (batch, data->batches) {
        if (rank != (data->is_spread ? batch->rank : 0))
            continue;
        held_spill from = {data->engine, batch->tier == WM__ON_DEVICE, &batch->pairs};
        place = (stored_batch){.count = batch->count, batch->split, batch->sequence};
        WM__TRY(wm__store(checkpoint, &writer, batch->bytes, read_held, &from, &place.pairs));
        from.spill = &batch->offsets;
        WM__TRY(wm__store(checkpoint, &writer, (batch->count + 1) * sizeof(uint64_t), read_held,
                          &from, &place.offsets));
        wm__append(places, &place, sizeof place);
    }
    return wm__buffer_status(places);
}

static int in_order(const void *a, const void *b) {
    const stored_batch *x = a, *y = b;
    return x->split != y->split ? wm__order(x->split, y->split)
                                : wm__order(x->sequence, y->sequence);
}

wm_status wm__store_data(wm__checkpoint *checkpoint, const wm_data *data, wm__buffer *places) {
    WM__TRY(store_own(checkpoint, data, places));
    WM__TRY(wm__join_payloads(checkpoint->exec->comm, places));
    wm__buffer_sort(places, sizeof(stored_batch), in_order);
    return WM_OK;
}

void wm__keep_stored_data(wm__checkpoint *checkpoint, const wm__buffer *places) {
    WM__EACH (const stored_batch, place, *places)
        wm__keep_stored(checkpoint, place->pairs);
}

// ---- Loading ----

static wm_status load_text(wm__checkpoint *checkpoint, wm__stored place, wm_data *text) {
    wm__spill spill;
    WM__TRY(wm__open_stored(checkpoint, place, &spill));
    char *piece = malloc(WM__MIB);
    wm_status status = wm__allocated(piece);
    for (uint64_t at = 0; status == WM_OK && at < spill.bytes; at += WM__MIB) {
        const size_t size = wm__min(spill.bytes - at, WM__MIB);
        status = wm__spill_read(&spill, at, piece, size, NULL);
        status = status == WM_OK ? wm__scratch_write(text->file, piece, size, WM__AT_END) : status;
    }
    free(piece);
    return status;
}

// Without room in the host's memory, the batch stays in the checkpoint's file.
static wm_status load_batch(wm__checkpoint *checkpoint, const stored_batch *place,
                            wm__batch *batch) {
    wm__pool *pool = &checkpoint->exec->job->engine->cpu.datasets;
    wm__spill pairs, offsets;
    WM__TRY(wm__open_stored(checkpoint, place->pairs, &pairs));
    WM__TRY(wm__open_stored(checkpoint, place->offsets, &offsets));
    if (wm__highest_tier(checkpoint->exec) == WM__ON_DISK ||
        wm__batch_take(pool, batch->count, batch->bytes, batch) != WM_OK) {
        batch->tier = WM__ON_DISK;
        batch->pairs = pairs;
        batch->offsets = offsets;
        return WM_OK;
    }
    batch->tier = WM__ON_HOST;
    WM__TRY(wm__spill_read(&pairs, 0, batch->pairs.block.at, pairs.bytes, NULL));
    return wm__spill_read(&offsets, 0, batch->offsets.block.at, offsets.bytes, NULL);
}

wm_status wm__load_data(wm__checkpoint *checkpoint, const wm__buffer *places, wm_data *data) {
    const wm__rank_info rank_info = wm__rank_info_of(checkpoint->exec->comm);
    double before = 0;
    WM__EACH (const stored_batch, place, *places) {
        if (data->kind == WM__TEXT)
            return load_text(checkpoint, place->pairs, data);
        const uint64_t bytes = place->pairs.bytes;
        const double middle = (before + (double)bytes / 2) / (double)(data->bytes + 1);
        WM__TRY(
            wm__allocated(WM__PUSH(data->batches, {.count = place->count,
                                                   .bytes = bytes,
                                                   .split = place->split,
                                                   .sequence = place->sequence,
                                                   .rank = (uint32_t)(middle * rank_info.ranks)})));
        before += (double)bytes;
        if (WM__LAST(data->batches)->rank == rank_info.rank)
            WM__TRY(load_batch(checkpoint, place, WM__LAST(data->batches)));
    }
    return WM_OK;
}
