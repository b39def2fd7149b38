#include "engine/distributed/edges.h"

#include "base/hash.h"
#include "engine/exec/exec.h"

#include <stdlib.h>
#include <string.h>

// Every rank sorts the samples of all.
enum { USUAL_SAMPLES = 1 << 15, LEAST_SAMPLES_PER_RANK = 64, MOST_SAMPLES_PER_RANK = 2048 };

// A payload is these, each cut short after its key's last word.
typedef struct {
    uint64_t weight;
    wm__origin origin;
    wm__sample sample;
} weighed_sample;

typedef WM__ARRAY(const weighed_sample *) sample_list;

static size_t bytes_of(const weighed_sample *weighed) {
    return offsetof(weighed_sample, sample.key) + 8 * wm__words(weighed->sample.bytes);
}

void wm__offer_samples(wm__lane *lane, const wm__batches *runs, wm__buffer *payload) {
    const unsigned ranks = wm__rank_info_of(lane->worker->exec->comm).ranks;
    const uint64_t wanted =
        wm__min(wm__max(USUAL_SAMPLES / ranks, LEAST_SAMPLES_PER_RANK), MOST_SAMPLES_PER_RANK);
    const uint64_t weight = wm__weigh_batches(runs), count = wm__min(wanted, weight);
    if (!count)
        return;
    wm__batch_set set = wm__open_batches(lane, runs->items, WM__SIZE(*runs));
    wm__origin origins[MOST_SAMPLES_PER_RANK];
    wm__samples samples = {0};
    wm__take_samples(lane, &set, weight / count, count, &samples, origins);
    for (size_t i = 0; wm__ok(lane) && i < count; i++) {
        const weighed_sample weighed = {weight / count, origins[i], samples.items[i]};
        wm__append(payload, &weighed, bytes_of(&weighed));
    }
    WM__DO(lane, wm__buffer_status(payload));
    wm__buffer_free(&samples.buffer);
    wm__give_back(&set.views);
}

static int compare_runs(wm__origin a, wm__origin b) {
    return a.split != b.split ? wm__order(a.split, b.split) : wm__order(a.sequence, b.sequence);
}

static int compare_origins(wm__origin a, wm__origin b) {
    return compare_runs(a, b) ? compare_runs(a, b) : wm__order(a.index, b.index);
}

static int by_key(const void *a, const void *b) {
    const weighed_sample *const *x = a, *const *y = b;
    const int order = wm__compare_samples(&(*x)->sample, &(*y)->sample);
    return order ? order : compare_origins((*x)->origin, (*y)->origin);
}

static wm_status sort_samples(const wm__gathered *all, unsigned ranks, sample_list *sorted) {
    for (unsigned rank = 0; rank < ranks; rank++) {
        const wm__payload payload = wm__payload_of(all, rank);
        for (const char *at = payload.bytes; at < payload.bytes + payload.size;) {
            const weighed_sample *each = (const weighed_sample *)at;
            WM__PUSH(*sorted, each);
            at += bytes_of(each);
        }
    }
    WM__SORT(*sorted, by_key);
    return wm__buffer_status(&sorted->buffer);
}

// No call needs all of a key's pairs, if there is neither reduce nor combine. But the sample must
// be the whole key, or the pairs that begin with it need not be in input order.
static bool can_cut_between(const wm__job_info *info, const weighed_sample *a,
                            const weighed_sample *b) {
    return wm__compare_samples(&a->sample, &b->sample) != 0 ||
           (!info->reduces && !info->combines && !info->has_group_fields &&
            a->sample.bytes < sizeof a->sample.key && compare_origins(a->origin, b->origin) != 0);
}

// Keeps the samples before which a cut may lie. `weights` has room for all, and is zeroed.
static void merge_samples(const wm__job_info *info, sample_list *sorted, uint64_t *weights) {
    size_t count = 0;
    WM__FOR (each, *sorted) {
        if (!count || can_cut_between(info, sorted->items[count - 1], *each))
            sorted->items[count++] = *each;
        weights[count - 1] += (*each)->weight;
    }
    wm__resize(&sorted->buffer, count * sizeof(const weighed_sample *));
}

static wm__edge edge_before(const sample_list *keys, size_t index) {
    const weighed_sample *first = keys->items[index];
    wm__edge edge = {.key.bytes = first->sample.bytes, .origin = first->origin};
    memcpy(edge.key.key, first->sample.key, first->sample.bytes);
    edge.is_inside =
        index && wm__compare_samples(&keys->items[index - 1]->sample, &first->sample) == 0;
    return edge;
}

static wm_status cut_by_policy(const wm__exec *exec, sample_list *keys, wm__edges *edges) {
    const unsigned ranks = wm__rank_info_of(exec->comm).ranks;
    uint64_t *weights = calloc(WM__SIZE(*keys) + 1, sizeof *weights);
    size_t *firsts = calloc(ranks, sizeof *firsts);
    wm_status status = wm__allocated(weights && firsts);
    if (weights && firsts) {
        merge_samples(&exec->info, keys, weights);
        status = wm__cut_keys(&exec->job->engine->policy, weights, WM__SIZE(*keys), ranks, firsts);
        edges->answers = wm__hash(firsts, ranks * sizeof *firsts, 0);
        for (unsigned rank = 1; status == WM_OK && rank < ranks && firsts[rank] < WM__SIZE(*keys);
             rank++) {
            const wm__edge edge = edge_before(keys, firsts[rank]);
            status = wm__allocated(WM__PUSH(edges->list, edge));
        }
    }
    free(weights);
    free(firsts);
    return status;
}

wm_status wm__choose_edges(const wm__exec *exec, const wm__gathered *all, wm__edges *edges) {
    sample_list keys = {0};
    wm_status status = sort_samples(all, wm__rank_info_of(exec->comm).ranks, &keys);
    if (status == WM_OK)
        status = cut_by_policy(exec, &keys, edges);
    wm__buffer_free(&keys.buffer);
    return status;
}

wm__position wm__find_edge(wm__lane *lane, const wm__batch_set *run, const wm__edge *edge,
                           wm__position near) {
    const wm__origin start = {run->batches->split, run->batches->sequence, 0};
    const int order = edge->is_inside ? compare_runs(start, edge->origin) : 1;
    wm__position found = near;
    if (order == 0)
        return wm__position_at(lane, run->batches, edge->origin.index);
    // The key and a zero byte is the next that there can be.
    wm__seek_key(lane, run, edge->key.key, edge->key.bytes + (order < 0), &near, &found);
    return found;
}

bool wm__starts_inside_key(const wm__edges *edges, unsigned rank) {
    if (!rank || rank > WM__SIZE(edges->list))
        return false;
    const wm__edge *start = &edges->list.items[rank - 1];
    const bool is_empty =
        rank < WM__SIZE(edges->list) && compare_origins(start[0].origin, start[1].origin) == 0;
    return start->is_inside && !is_empty;
}
