#include "engine/distributed/shuffle.h"

#include "engine/batch/sample.h"
#include "engine/exec/exec.h"
#include "engine/output/parts.h"

#include <stdlib.h>
#include <string.h>

// Every rank sorts the samples of all.
enum { USUAL_SAMPLES = 1 << 15, LEAST_SAMPLES_PER_RANK = 64, MOST_SAMPLES_PER_RANK = 2048 };

// A payload is these, each cut short after its key's last word.
typedef struct {
    uint64_t weight;
    wm__sample sample;
} weighed_sample;

static size_t bytes_of(const weighed_sample *weighed) {
    return offsetof(weighed_sample, sample.key) + 8 * wm__words(weighed->sample.bytes);
}

static bool shuffles(const wm__shuffle *shuffle) {
    return shuffle->channel.exchange;
}

wm_status wm__shuffle_open(wm__shuffle *shuffle) {

    if (!shuffle->exec->comm || !shuffle->exec->info.groups)
        return WM_OK;
    for (unsigned rank = 1;
         shuffle->exec->reducers && rank < wm__rank_info_of(shuffle->exec->comm).ranks; rank++) {
        uint64_t part = wm__first_part_of(shuffle->exec, rank);
        wm__sample edge = wm__start_of_part(part);
        wm__append(&shuffle->edges.buffer, &edge, part < shuffle->exec->reducers ? sizeof edge : 0);
    }
    shuffle->has_edges = shuffle->has_sent_samples = shuffle->exec->reducers > 0;
    WM__TRY(wm__buffer_status(&shuffle->edges.buffer));
    return wm__batch_channel_open(shuffle->exec, wm__for_sorted_runs(shuffle->exec), true,
                                  &shuffle->channel);
}

void wm__shuffle_close(wm__shuffle *shuffle) {
    wm__batch_channel_close(&shuffle->channel);
    wm__buffer_free(&shuffle->edges.buffer);
}

void wm__send_samples(wm__worker *worker, void *context) {
    wm__shuffle *shuffle = context;
    if (!shuffles(shuffle) || shuffle->has_sent_samples)
        return;
    wm__lane *lane = wm__lane_of(worker, WM__PRIMARY);
    wm__batch_set set =
        wm__open_batches(lane, shuffle->runs->batches.items, WM__SIZE(shuffle->runs->batches));
    uint64_t wanted = wm__min(wm__max(USUAL_SAMPLES / wm__rank_info_of(shuffle->exec->comm).ranks,
                                      LEAST_SAMPLES_PER_RANK),
                              MOST_SAMPLES_PER_RANK);
    uint64_t weight = wm__weigh_batches(&shuffle->runs->batches), count = wm__min(wanted, weight);
    wm__buffer payload = {0};
    wm__samples samples = {0};
    const uint64_t stride = count ? weight / count : 0;
    if (count)
        wm__take_samples(lane, &set, stride, count, &samples);
    WM__FOR (sample, samples) {
        weighed_sample weighed = {stride, *sample};
        wm__append(&payload, &weighed, wm__ok(lane) ? bytes_of(&weighed) : 0);
    }
    WM__DO(lane, wm__buffer_status(&payload));
    shuffle->has_sent_samples =
        WM__DO(lane, wm__begin_allgather(shuffle->exec->comm, payload.data, payload.size));
    wm__buffer_free(&samples.buffer);
    wm__buffer_free(&payload);
    wm__give_back(&set.views);
}

static int by_key(const void *a, const void *b) {
    const weighed_sample *const *x = a, *const *y = b;
    return wm__compare_samples(&(*x)->sample, &(*y)->sample);
}

// Equal keys may be in any order, but the same ones get the same edges on every rank.
static wm_status choose_edges(const wm__gathered *all, unsigned ranks, wm__samples *edges) {
    WM__ARRAY(const weighed_sample *) sorted = {0};
    uint64_t total = 0, passed = 0, next = 1;
    for (unsigned rank = 0; rank < ranks; rank++) {
        const wm__payload payload = wm__payload_of(all, rank);
        for (const char *at = payload.bytes; at < payload.bytes + payload.size;) {
            const weighed_sample *each = (const weighed_sample *)at;
            WM__PUSH(sorted, each);
            total += each->weight;
            at += bytes_of(each);
        }
    }
    WM__SORT(sorted, by_key);
    WM__FOR (each, sorted) {
        wm__sample edge = {(*each)->sample.bytes, {0}};
        passed += (*each)->weight;
        for (; next < ranks && passed > total / ranks * next; next++) {
            memcpy(edge.key, (*each)->sample.key, edge.bytes);
            WM__PUSH(*edges, edge);
        }
    }
    edges->buffer.failed |= sorted.buffer.failed;
    wm__buffer_free(&sorted.buffer);
    return wm__buffer_status(&edges->buffer);
}

wm_status wm__wait_for_edges(wm__shuffle *shuffle) {

    wm__gathered all;
    if (!shuffles(shuffle) || shuffle->has_edges)
        return WM_OK;
    WM__TRY(wm__end_allgather(shuffle->exec->comm, &all));
    wm_status status =
        choose_edges(&all, wm__rank_info_of(shuffle->exec->comm).ranks, &shuffle->edges);
    wm__gathered_free(&all);
    shuffle->has_edges = status == WM_OK;
    return status;
}

void wm__clip_to_own_keys(const wm__shuffle *shuffle, wm__sample *from, wm__sample *to) {
    const size_t rank = wm__rank_info_of(shuffle->exec->comm).rank;
    const wm__sample *edges = shuffle->edges.items;
    if (rank > WM__SIZE(shuffle->edges))
        *from = WM__LAST_SAMPLE;
    else if (rank && wm__compare_samples(from, &edges[rank - 1]) < 0)
        *from = edges[rank - 1];
    if (rank < WM__SIZE(shuffle->edges) && wm__compare_samples(&edges[rank], to) < 0)
        *to = edges[rank];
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
    const wm__sample *edges = shuffle->edges.items;
    const size_t ranges = WM__SIZE(shuffle->edges) + 1;
    wm__batch_set set = wm__open_batches(lane, batch, 1);
    wm__position *cuts = calloc(ranges + 1, sizeof *cuts);
    if (WM__DO(lane, wm__allocated(cuts)) && cuts)
        cuts[ranges] = (wm__position){batch->count, batch->bytes};
    for (size_t i = 1; cuts && i < ranges && wm__ok(lane); i++)
        wm__seek_key(lane, &set, edges[i - 1].key, edges[i - 1].bytes, &cuts[i - 1], &cuts[i]);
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
    return WM_OK;
}
