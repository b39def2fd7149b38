#include "engine/distributed/shuffle.h"

#include "engine/exec/exec.h"
#include "engine/output/parts.h"

#include <stdlib.h>
#include <string.h>

static bool shuffles(const wm__shuffle *shuffle) {
    return shuffle->channel.exchange;
}

wm_status wm__shuffle_open(wm__shuffle *shuffle) {
    if (!shuffle->exec->comm || !shuffle->exec->info.groups)
        return WM_OK;
    for (unsigned rank = 1;
         shuffle->exec->reducers && rank < wm__rank_info_of(shuffle->exec->comm).ranks; rank++) {
        uint64_t part = wm__first_part_of(shuffle->exec, rank);
        const wm__edge edge = {.key = wm__start_of_part(part)};
        if (part < shuffle->exec->reducers)
            WM__PUSH(shuffle->edges.list, edge);
    }
    shuffle->has_edges = shuffle->has_sent_samples = shuffle->exec->reducers > 0;
    WM__TRY(wm__buffer_status(&shuffle->edges.list.buffer));
    return wm__batch_channel_open(shuffle->exec, wm__for_sorted_runs(shuffle->exec), true,
                                  &shuffle->channel);
}

void wm__shuffle_close(wm__shuffle *shuffle) {
    wm__batch_channel_close(&shuffle->channel);
    wm__buffer_free(&shuffle->edges.list.buffer);
}

void wm__send_samples(wm__worker *worker, void *context) {
    wm__shuffle *shuffle = context;
    if (!shuffles(shuffle) || shuffle->has_sent_samples)
        return;
    wm__lane *lane = wm__lane_of(worker, WM__PRIMARY);
    wm__buffer payload = {0};
    wm__offer_samples(lane, &shuffle->runs->batches, &payload);
    shuffle->has_sent_samples =
        WM__DO(lane, wm__begin_allgather(shuffle->exec->comm, payload.data, payload.size));
    wm__buffer_free(&payload);
}

wm_status wm__wait_for_edges(wm__shuffle *shuffle) {
    wm__gathered all;
    if (!shuffles(shuffle) || shuffle->has_edges)
        return WM_OK;
    WM__TRY(wm__end_allgather(shuffle->exec->comm, &all));
    wm_status status = wm__choose_edges(shuffle->exec, &all, &shuffle->edges);
    wm__gathered_free(&all);
    shuffle->has_edges = status == WM_OK;
    return status;
}

void wm__clip_to_own_keys(const wm__shuffle *shuffle, wm__sample *from, wm__sample *to) {
    const size_t rank = wm__rank_info_of(shuffle->exec->comm).rank;
    const wm__edge *edges = shuffle->edges.list.items;
    if (rank > WM__SIZE(shuffle->edges.list))
        *from = WM__LAST_SAMPLE;
    else if (rank && wm__compare_samples(from, &edges[rank - 1].key) < 0)
        *from = edges[rank - 1].key;
    if (rank < WM__SIZE(shuffle->edges.list) && wm__compare_samples(&edges[rank].key, to) < 0)
        *to = edges[rank].key;
}

static bool knows_edges(wm__shuffle *shuffle, wm__lane *lane) {
    if (!shuffle->has_edges && shuffle->has_sent_samples &&
        pthread_mutex_trylock(&shuffle->lock) == 0) {
        if (wm__has_gathered(shuffle->exec->comm))
            WM__DO(lane, wm__wait_for_edges(shuffle));
        pthread_mutex_unlock(&shuffle->lock);
    }
    return shuffle->has_edges;
}

// Each rank begins with its own range, so that they do not all send to the same one at once.
static void send_batch(wm__shuffle *shuffle, wm__lane *lane, const wm__batch *batch) {
    const wm__edge *edges = shuffle->edges.list.items;
    const size_t ranges = WM__SIZE(shuffle->edges.list) + 1;
    wm__batch_set set = wm__open_batches(lane, batch, 1);
    wm__position *cuts = calloc(ranges + 1, sizeof *cuts);
    if (WM__DO(lane, wm__allocated(cuts)) && cuts)
        cuts[ranges] = (wm__position){batch->count, batch->bytes};
    for (size_t i = 1; cuts && i < ranges && wm__ok(lane); i++)
        cuts[i] = wm__find_edge(lane, &set, &edges[i - 1], cuts[i - 1]);
    for (size_t i = 0; cuts && i < ranges && wm__ok(lane); i++) {
        size_t rank = (wm__rank_info_of(shuffle->exec->comm).rank + i) % ranges;
        wm__send_pairs(&shuffle->channel, lane, batch,
                       lane->executor->device == &shuffle->exec->job->engine->gpu, cuts[rank],
                       cuts[rank + 1], (unsigned)rank);
    }
    free(cuts);
    wm__give_back(&set.views);
}

static bool take_batch(wm__shuffle *shuffle, wm__batch *batch) {
    pthread_mutex_lock(&shuffle->exec->lock);
    bool has = shuffle->runs->batches.buffer.size;
    if (has)
        *batch = WM__POP(shuffle->runs->batches);
    pthread_mutex_unlock(&shuffle->exec->lock);
    return has;
}

void wm__send_sorted_runs(wm__worker *worker, void *context) {
    wm__shuffle *shuffle = context;
    if (!shuffles(shuffle))
        return;
    wm__lane *lane = wm__lane_of(worker, WM__PRIMARY);
    for (wm__batch batch; wm__ok(lane) && !shuffle->exec->stop && knows_edges(shuffle, lane) &&
                          take_batch(shuffle, &batch);) {
        send_batch(shuffle, lane, &batch);
        wm__batch_free(&batch);
    }
}

wm_status wm__shuffle_finish(wm__shuffle *shuffle) {
    wm__batch_channel *channel = &shuffle->channel;
    if (!shuffles(shuffle))
        return WM_OK;
    WM__TRY(wm__exchange_finish(channel->exchange));
    wm__buffer_free(&shuffle->runs->batches.buffer);
    shuffle->runs->batches = channel->batches;
    channel->batches = (wm__batches){0};
    wm__batch_channel_close(channel);
    // The rank before counts the key that the two share.
    shuffle->exec->totals.groups -=
        wm__starts_inside_key(&shuffle->edges, wm__rank_info_of(shuffle->exec->comm).rank);
    return WM_OK;
}
