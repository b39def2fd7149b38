#include "engine/distributed/datasets.h"

#include "base/files.h"
#include "engine/data/collect.h"
#include "engine/distributed/agree.h"
#include "engine/distributed/batch_channel.h"
#include "engine/exec/exec.h"

#include <stdlib.h>
#include <string.h>

// ---- Text ----

typedef struct {
    wm__stretch_of_text stretch;
    uint64_t rank;
} ranked_stretch;

static int by_number(const void *a, const void *b) {
    return wm__order(((const ranked_stretch *)a)->stretch.number,
                     ((const ranked_stretch *)b)->stretch.number);
}

// A parcel is an offset, and the text that goes there.
static wm_status write_parcel(void *context, const char *parcel, uint64_t size) {
    const wm_data *whole = context;
    return wm__scratch_write(whole->file, parcel + sizeof(int64_t), size - sizeof(int64_t),
                             *(const int64_t *)parcel);
}

static wm_status send_stretch(wm__exchange *exchange, const wm_data *text,
                              wm__stretch_of_text stretch, uint64_t offset, unsigned rank) {
    for (uint64_t size; stretch.start < stretch.end; stretch.start += size, offset += size) {
        size = wm__min(stretch.end - stretch.start, wm__parcel_bytes(exchange));
        char *parcel = wm__new_parcel(sizeof offset + size);
        if (!parcel)
            return wm__fail_memory();
        memcpy(parcel, &offset, sizeof offset);
        wm_status status =
            wm__scratch_read(text->file, stretch.start, parcel + sizeof offset, size);
        if (status != WM_OK)
            return wm__drop_parcel(parcel), status;
        WM__TRY(wm__send_parcel(exchange, rank, parcel));
    }
    return WM_OK;
}

static wm_status list_stretches(wm__exec *exec, const wm__buffer *own, wm__buffer *list) {
    wm__gathering all;
    WM__TRY(wm__team_gather(exec->team, own->data, own->size, &all));
    for (unsigned rank = 0; rank < wm__seat_in(exec->team).ranks; rank++) {
        const wm__gift gift = wm__gift_of(&all, rank);
        for (uint64_t at = 0; at < gift.size; at += sizeof(wm__stretch_of_text))
            wm__append(list,
                       &(ranked_stretch){*(const wm__stretch_of_text *)(gift.bytes + at), rank},
                       sizeof(ranked_stretch));
    }
    wm__gathering_free(&all);
    wm__buffer_sort(list, sizeof(ranked_stretch), by_number);
    return wm__buffer_status(list);
}

static wm_status fill_text(wm__exec *exec, const wm_data *own, const wm__buffer *list,
                           uint64_t offset, bool for_all, wm_data *whole) {
    const unsigned rank = wm__seat_in(exec->team).rank;
    wm__exchange *exchange;
    wm_status status = wm__open_exchange(
        exec, (wm__exchange_options){.deliver = write_parcel, .context = whole}, &exchange);
    WM__EACH (const ranked_stretch, each, *list) {
        if (status == WM_OK && each->rank == rank)
            status =
                send_stretch(exchange, own, each->stretch, offset, for_all ? WM__EVERY_RANK : 0);
        offset += each->stretch.end - each->stretch.start;
    }
    if (status == WM_OK)
        status = wm__exchange_finish(exchange);
    wm__exchange_close(exchange);
    whole->count = whole->bytes = for_all || !rank ? offset : 0;
    return status;
}

wm_status wm__join_texts(wm__exec *exec, wm_data **text, const wm__buffer *stretches,
                         const wm__buffer *head, bool for_all) {
    wm__buffer list = {0};
    wm_data *whole = NULL;
    wm_status status =
        wm__create_text(exec->job->engine, (*text)->name, wm__temp_dir(exec), &whole);
    if (status == WM_OK &&
        (status = wm__scratch_write(whole->file, head->data, head->size, 0)) == WM_OK &&
        (status = list_stretches(exec, stretches, &list)) == WM_OK)
        status = fill_text(exec, *text, &list, head->size, for_all, whole);
    wm__buffer_free(&list);
    wm__release_data(status == WM_OK ? *text : whole);
    *text = status == WM_OK ? whole : *text;
    return status;
}

// ---- Datasets ----

typedef struct {
    uint64_t split, sequence, count, bytes;
} listed_batch;

void wm__give_batches(const wm_data *data, wm__buffer *gift) {
    WM__EACH (const wm__batch, batch, data->batches)
        wm__append(gift, &(listed_batch){batch->split, batch->sequence, batch->count, batch->bytes},
                   sizeof(listed_batch));
}

wm_status wm__list_all_batches(wm__exec *exec, wm_data *data, const wm__gift *gifts) {
    const wm__seat seat = wm__seat_in(exec->team);

    WM__EACH (wm__batch, own, data->batches)
        own->rank = seat.rank;
    for (unsigned rank = 0; rank < seat.ranks; rank++) {
        for (uint64_t at = 0; rank != seat.rank && at < gifts[rank].size;
             at += sizeof(listed_batch)) {
            const listed_batch *listed = (const listed_batch *)(gifts[rank].bytes + at);
            wm__batch batch = {.count = listed->count,
                               .bytes = listed->bytes,
                               .split = listed->split,
                               .sequence = listed->sequence,
                               .rank = rank};
            wm__append(&data->batches, &batch, sizeof batch);
            data->count += batch.count, data->bytes += batch.bytes;
        }
    }
    data->is_spread = true;
    wm__sort_runs((wm__batch *)data->batches.data, WM__LENGTH(data->batches, wm__batch));
    return wm__buffer_status(&data->batches);
}

static wm_status copy_dataset(wm__exec *exec, wm_data *data, wm__post *post) {
    wm__lane *lane = wm__lane_of(exec->workers, WM__HELPER);
    WM__TRY(wm__post_open(exec, wm__for_dataset(data), false, post));
    WM__EACH (const wm__batch, batch, data->batches)
        if (batch->rank == wm__seat_in(exec->team).rank)
            wm__post_pairs(post, lane, batch, true, (wm__position){0},
                           (wm__position){batch->count, batch->bytes}, WM__EVERY_RANK);
    WM__TRY(lane->worker->status);
    WM__TRY(wm__exchange_finish(post->exchange));
    data->copy = post->batches, post->batches = (wm__buffer){0};
    wm__sort_runs((wm__batch *)data->copy.data, WM__LENGTH(data->copy, wm__batch));
    return WM_OK;
}

wm_status wm__copy_side_data(wm__exec *exec, const wm__buffer *side_data) {
    WM__EACH (wm_data *, side, *side_data) {
        wm__post post = {0};
        if (!(*side)->is_spread || (*side)->has_copy)
            continue;

        wm__free_runs(&(*side)->copy);
        wm_status status = copy_dataset(exec, *side, &post);
        wm__post_close(&post);
        // One rank that had the copy while another had not would skip an exchange.
        WM__TRY(status == WM_OK ? wm__team_meet(exec->team) : status);
        (*side)->has_copy = true;
    }
    return WM_OK;
}
