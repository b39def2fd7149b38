#include "engine/stages/ranges.h"

#include "engine/batch/sample.h"
#include "engine/exec/exec.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SAMPLES_PER_RANGE = 64,
    LEAST_SAMPLES_PER_RANGE = 4,
    USUAL_SAMPLES = 1 << 15,
    MOST_SAMPLES = 1 << 17
};

// Taking each series's first range before any series's second keeps many files busy.
static int by_turn(const void *a, const void *b) {
    const wm__range *x = a, *y = b;
    return x->turn != y->turn ? wm__order(x->turn, y->turn) : wm__order(x->series, y->series);
}

// If the samples would not fit the budget, the ranges are larger, and each is halved in its turn.
static void choose_cuts(wm__lane *lane, wm__plan *plan) {
    const wm__batches *runs = &plan->runs->batches;
    const wm__tuning *tuning = &lane->executor->tuning;
    uint64_t weight = wm__weigh_batches(runs), share = weight / lane->executor->least_ranges;
    uint64_t ranges = wm__divide_up(
        weight, wm__min(wm__max(share, tuning->least_batch_bytes), tuning->range_bytes));
    uint64_t affordable = wm__min(plan->sample_bytes / sizeof(wm__sample), MOST_SAMPLES);
    uint64_t each =
        wm__min(wm__max(wm__min(affordable, USUAL_SAMPLES) / ranges, LEAST_SAMPLES_PER_RANGE),
                MOST_SAMPLES_PER_RANGE);
    uint64_t count = wm__min(wm__min(ranges * each, affordable), weight);
    if (count <= each)
        return;
    wm__take_samples(lane, &plan->set, weight / count, count, &plan->cuts, NULL);
    WM__SORT(plan->cuts, wm__compare_samples);
    wm__sample *samples = plan->cuts.items;
    uint64_t kept = 0;
    for (uint64_t i = each; i < count && wm__ok(lane); i += each)
        if (!kept || wm__compare_samples(&samples[kept - 1], &samples[i]) != 0)
            samples[kept++] = samples[i];
    wm__resize(&plan->cuts.buffer, kept * sizeof *samples);
}

static uint32_t part_of(const wm__exec *exec, const wm__sample *cut) {
    return exec->reducers && cut
               ? (uint32_t)(wm__swap(cut->key[0]) >> (64 - 8 * WM__PARTITION_BYTES))
               : 0;
}

static void add_given_cuts(wm__lane *lane, wm__plan *plan) {
    const wm__exec *exec = lane->worker->exec;
    const unsigned rank = wm__rank_info_of(exec->comm).rank;
    WM__FOR (cut, plan->given_cuts)
        if (cut->bytes && cut->bytes != WM__LAST_SAMPLE.bytes &&
            part_of(exec, cut) >= wm__first_part_of(exec, rank))
            WM__PUSH(plan->cuts, *cut);
    if (WM__DO(lane, wm__buffer_status(&plan->cuts.buffer)) && plan->given_cuts.buffer.size)
        WM__SORT(plan->cuts, wm__compare_samples);
}

void wm__plan_ranges(wm__worker *worker, void *context) {
    wm__plan *plan = context;
    const wm__batches *runs = &plan->runs->batches;
    wm__exec *exec = worker->exec;
    wm__lane *lane = wm__lane_of(worker, WM__PRIMARY);
    plan->set = wm__open_batches(lane, runs->items, WM__SIZE(*runs));
    if (runs->buffer.size)
        choose_cuts(lane, plan);
    add_given_cuts(lane, plan);

    const wm__sample *next = plan->cuts.items;
    const unsigned rank = wm__rank_info_of(exec->comm).rank;
    wm__range range = {.part = wm__first_part_of(exec, rank)};
    range.series = wm__series_of(plan->output, range.part);
    while (range.part < wm__max(wm__first_part_of(exec, rank + 1), 1)) {
        bool has_cut = (const char *)next != wm__buffer_end(&plan->cuts.buffer) &&
                       part_of(exec, next) == range.part;
        range.to = has_cut ? next++ : NULL;
        WM__PUSH(plan->ranges, range);
        uint32_t part = range.part + !has_cut, series = wm__series_of(plan->output, part);
        range =
            (wm__range){range.to, NULL, part, series, series == range.series ? range.turn + 1 : 0};
    }
    WM__SORT(plan->ranges, by_turn);
    WM__DO(lane, wm__buffer_status(&plan->ranges.buffer));
}

void wm__edges_of_range(const wm__exec *exec, const wm__range *range, wm__sample *from,
                        wm__sample *to) {
    const uint64_t next = range->part + 1ul;
    *from = range->from   ? *range->from
            : range->part ? wm__start_of_part(range->part)
                          : (wm__sample){0};
    *to = range->to               ? *range->to
          : next < exec->reducers ? wm__start_of_part(next)
                                  : WM__LAST_SAMPLE;
}

static wm__position *find_edge(wm__lane *lane, const wm__plan *plan, const wm__range *range,
                               bool at_end, const wm__position *near) {
    wm__sample edges[2];
    wm__edges_of_range(lane->worker->exec, range, &edges[0], &edges[1]);
    const wm__sample *edge = &edges[at_end];
    wm__position *positions = wm__new_positions(lane, &plan->set, at_end);
    if (edge->bytes != WM__LAST_SAMPLE.bytes && (edge->bytes || at_end))
        wm__seek_key(lane, &plan->set, edge->key, edge->bytes, near, positions);
    return positions;
}

// Takes the place of the oldest, for which the next range has come too early or is far off.
static void share_end(wm__lane *lane, wm__plan *plan, const wm__sample *cut,
                      const wm__position *end) {
    wm__position *copy = wm__new_positions(lane, &plan->set, false);
    if (wm__ok(lane))
        memcpy(copy, end, plan->set.nbatches * sizeof *end);
    pthread_mutex_lock(&lane->worker->exec->lock);
    wm__found_end *place = &plan->ends[plan->ends_found++ % WM__COUNT(plan->ends)];
    wm__position *oldest = place->positions;
    *place = (wm__found_end){wm__ok(lane) ? cut : NULL, copy};
    pthread_mutex_unlock(&lane->worker->exec->lock);
    free(oldest);
}

static wm__position *take_end(wm__lane *lane, wm__plan *plan, const wm__sample *cut) {
    wm__position *positions = NULL;
    pthread_mutex_lock(&lane->worker->exec->lock);
    for (size_t i = 0; i < WM__COUNT(plan->ends) && !positions; i++) {
        if (plan->ends[i].cut == cut) {
            positions = plan->ends[i].positions;
            plan->ends[i] = (wm__found_end){0};
        }
    }
    pthread_mutex_unlock(&lane->worker->exec->lock);
    return positions;
}

// The end comes first, so that the range before has had the time to find its own.
void wm__bound_range(wm__lane *lane, wm__plan *plan, const wm__range *range,
                     const wm__position *near, wm__position **from, wm__position **to) {
    *to = find_edge(lane, plan, range, true, near);
    if (range->to)
        share_end(lane, plan, range->to, *to);
    *from = range->from ? take_end(lane, plan, range->from) : NULL;
    if (!*from)
        *from = find_edge(lane, plan, range, false, *to);
}

void wm__plan_free(wm__plan *plan) {
    for (size_t i = 0; i < WM__COUNT(plan->ends); i++)
        free(plan->ends[i].positions);
    wm__give_back(&plan->set.views);
    wm__buffer_free(&plan->given_cuts.buffer);
    wm__buffer_free(&plan->cuts.buffer);
    wm__buffer_free(&plan->ranges.buffer);
}
