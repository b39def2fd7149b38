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
    wm__text_segment segment;
    uint64_t rank;
} ranked_segment;

typedef WM__ARRAY(ranked_segment) ranked_segments;

static int by_number(const void *a, const void *b) {
    return wm__order(((const ranked_segment *)a)->segment.number,
                     ((const ranked_segment *)b)->segment.number);
}

// A message is an offset, and the text that goes there.
static wm_status write_message(void *context, const char *message, uint64_t size) {
    const wm_data *whole = context;
    return wm__scratch_write(whole->file, message + sizeof(int64_t), size - sizeof(int64_t),
                             *(const int64_t *)message);
}

static wm_status send_segment(wm__exchange *exchange, const wm_data *text, wm__text_segment segment,
                              uint64_t offset, unsigned rank) {
    for (uint64_t size; segment.start < segment.end; segment.start += size, offset += size) {
        size = wm__min(segment.end - segment.start, wm__message_bytes(exchange));
        char *message = wm__new_message(sizeof offset + size);
        if (!message)
            return wm__fail_memory();
        memcpy(message, &offset, sizeof offset);
        wm_status status =
            wm__scratch_read(text->file, segment.start, message + sizeof offset, size);
        if (status != WM_OK) {
            wm__drop_message(message);
            return status;
        }
        WM__TRY(wm__send_message(exchange, rank, message));
    }
    return WM_OK;
}

static wm_status list_segments(wm__exec *exec, const wm__buffer *own, ranked_segments *list) {
    wm__gathered all;
    WM__TRY(wm__allgather(exec->comm, own->data, own->size, &all));
    for (unsigned rank = 0; rank < wm__rank_info_of(exec->comm).ranks; rank++) {
        const wm__payload payload = wm__payload_of(&all, rank);
        for (uint64_t at = 0; at < payload.size; at += sizeof(wm__text_segment))
            WM__PUSH(*list,
                     (ranked_segment){*(const wm__text_segment *)(payload.bytes + at), rank});
    }
    wm__gathered_free(&all);
    WM__SORT(*list, by_number);
    return wm__buffer_status(&list->buffer);
}

static wm_status fill_text(wm__exec *exec, const wm_data *own, const ranked_segments *list,
                           uint64_t offset, bool for_all, wm_data *whole) {
    const unsigned rank = wm__rank_info_of(exec->comm).rank;
    wm__exchange *exchange;
    wm_status status = wm__open_exchange(
        exec, (wm__exchange_options){.deliver = write_message, .context = whole}, &exchange);
    WM__FOR (each, *list) {
        if (status == WM_OK && each->rank == rank)
            status =
                send_segment(exchange, own, each->segment, offset, for_all ? WM__EVERY_RANK : 0);
        offset += each->segment.end - each->segment.start;
    }
    if (status == WM_OK)
        status = wm__exchange_finish(exchange);
    wm__exchange_close(exchange);
    whole->count = whole->bytes = for_all || !rank ? offset : 0;
    return status;
}

wm_status wm__join_texts(wm__exec *exec, wm_data **text, const wm__text_segments *segments,
                         const wm__buffer *head, bool for_all) {
    ranked_segments list = {0};
    wm_data *whole = NULL;
    wm_status status =
        wm__create_text(exec->job->engine, (*text)->name, wm__temp_dir(exec), &whole);
    if (status == WM_OK &&
        (status = wm__scratch_write(whole->file, head->data, head->size, 0)) == WM_OK &&
        (status = list_segments(exec, &segments->buffer, &list)) == WM_OK)
        status = fill_text(exec, *text, &list, head->size, for_all, whole);
    wm__buffer_free(&list.buffer);
    wm__release_data(status == WM_OK ? *text : whole);
    *text = status == WM_OK ? whole : *text;
    return status;
}

// ---- Datasets ----

typedef struct {
    uint64_t split, sequence, count, bytes;
} listed_batch;

void wm__give_batches(const wm_data *data, wm__buffer *payload) {
    WM__FOR (batch, data->batches)
        wm__append(payload,
                   &(listed_batch){batch->split, batch->sequence, batch->count, batch->bytes},
                   sizeof(listed_batch));
}

wm_status wm__list_all_batches(wm__exec *exec, wm_data *data, const wm__payload *payloads) {
    const wm__rank_info rank_info = wm__rank_info_of(exec->comm);

    WM__FOR (own, data->batches)
        own->rank = rank_info.rank;
    for (unsigned rank = 0; rank < rank_info.ranks; rank++) {
        for (uint64_t at = 0; rank != rank_info.rank && at < payloads[rank].size;
             at += sizeof(listed_batch)) {
            const listed_batch *listed = (const listed_batch *)(payloads[rank].bytes + at);
            wm__batch batch = {.count = listed->count,
                               .bytes = listed->bytes,
                               .split = listed->split,
                               .sequence = listed->sequence,
                               .rank = rank};
            WM__PUSH(data->batches, batch);
            data->count += batch.count;
            data->bytes += batch.bytes;
        }
    }
    data->is_spread = true;
    wm__sort_batches(data->batches.items, WM__SIZE(data->batches));
    return wm__buffer_status(&data->batches.buffer);
}

static wm_status copy_dataset(wm__exec *exec, wm_data *data, wm__batch_channel *channel) {
    wm__lane *lane = wm__lane_of(exec->workers, WM__CPU_FALLBACK);
    WM__TRY(wm__batch_channel_open(exec, wm__for_dataset(data), false, channel));
    WM__FOR (batch, data->batches)
        if (batch->rank == wm__rank_info_of(exec->comm).rank)
            wm__send_pairs(channel, lane, batch, true, (wm__position){0},
                           (wm__position){batch->count, batch->bytes}, WM__EVERY_RANK);
    WM__TRY(lane->worker->status);
    WM__TRY(wm__exchange_finish(channel->exchange));
    data->copy = channel->batches;
    channel->batches = (wm__batches){0};
    wm__sort_batches(data->copy.items, WM__SIZE(data->copy));
    return WM_OK;
}

wm_status wm__copy_side_data(wm__exec *exec, const wm__data_list *side_data) {
    WM__FOR (side, *side_data) {
        wm__batch_channel channel = {0};
        if (!(*side)->is_spread || (*side)->has_copy)
            continue;

        wm__free_batches(&(*side)->copy);
        wm_status status = copy_dataset(exec, *side, &channel);
        wm__batch_channel_close(&channel);
        // One rank that had the copy while another had not would skip an exchange.
        WM__TRY(status == WM_OK ? wm__barrier(exec->comm) : status);
        (*side)->has_copy = true;
    }
    return WM_OK;
}
