#include "engine/stages/ranges.h"

#include "engine/run/run.h"

#include <string.h>

enum {
    MOST_SAMPLES_PER_RANGE = 64,
    LEAST_SAMPLES_PER_RANGE = 4,
    USUAL_SAMPLES = 1 << 15,
    MOST_SAMPLES = 1 << 17
};

int wm__compare_samples(const void *a, const void *b) {
    const wm__sample *x = a, *y = b;
    return wm__compare_keys(x->key, (uint32_t)x->bytes, y->key, (uint32_t)y->bytes);
}

// Taking each chain's first range before any chain's second keeps many files busy.
static int by_turn(const void *a, const void *b) {
    const wm__range *x = a, *y = b;
    return x->turn != y->turn ? wm__order(x->turn, y->turn) : wm__order(x->chain, y->chain);
}

static uint64_t weight_of(const wm__batch *run) {
    return wm__weight((wm__size){run->count, run->bytes});
}

uint64_t wm__weigh_runs(const wm__buffer *runs) {
    uint64_t weight = 0;
    WM__EACH (const wm__batch, batch, *runs)
        weight += weight_of(batch);
    return weight;
}

// The host reads the samples from runs that are off the device, and lists the places of the rest.
static void pick_samples(wm__lane *lane, const wm__run_set *set, uint64_t step, wm__sample *samples,
                         wm__run_view *places, uint64_t count) {
    const wm__batch *run = set->runs;
    wm__buffer key = {0};
    for (uint64_t i = 0, before = 0; i < count && wm__ok(lane); i++) {
        // Runs of equal size would otherwise all be sampled at the same keys.
        uint64_t at = i * step + ((i + 1) * 0x9e3779b97f4a7c15 >> 24) % step;
        for (; at >= before + weight_of(run); run++)
            before += weight_of(run);
        uint64_t index = wm__min((at - before) / (weight_of(run) / run->count), run->count - 1);
        places[i] = wm__device_view(run);
        if (run->tier == WM__ON_DEVICE) {
            places[i].offsets += index;
            continue;
        }
        wm__read_key(lane, run, index, true, sizeof samples->key, &key);
        if (wm__ok(lane))
            memcpy(samples[i].key, key.data, samples[i].bytes = key.size);
    }
    wm__buffer_free(&key);
}

void wm__take_samples(wm__lane *lane, const wm__run_set *set, uint64_t step, uint64_t count,
                      wm__buffer *samples) {
    wm__buffer places = {0};
    size_t size = count * sizeof(wm__sample), places_size = count * sizeof(wm__run_view);
    if (WM__DO(lane,
               wm__allocated(wm__reserve(samples, size) && wm__reserve(&places, places_size)))) {
        memset(samples->data, 0, size);
        wm__resize(samples, size);
        pick_samples(lane, set, step, (wm__sample *)samples->data, (wm__run_view *)places.data,
                     count);
    }
    if (set->views.at && wm__ok(lane)) {
        wm__sample *on_device = wm__unit_memory(lane, size);
        wm__run_view *where = wm__unit_memory(lane, places_size);
        wm__upload(lane, on_device, samples->data, size);
        wm__upload(lane, where, places.data, places_size);
        wm__enter(lane);
        WM__LAUNCH(lane, sample_runs, count,
                   {where, lane->worker->run->info.has_group_fields, on_device});
        wm__read(lane, samples->data, on_device, size);
        wm__leave(lane);
    }
    wm__buffer_free(&places);
}

// If the samples would not fit the budget, the ranges are larger, and each is halved in its turn.
static void choose_cuts(wm__lane *lane, wm__plan *plan) {
    const wm_run *run = lane->worker->run;
    const wm__tuning *tuning = &lane->side->tuning;
    uint64_t weight = wm__weigh_runs(&run->runs), share = weight / lane->side->least_ranges;
    uint64_t ranges = wm__divide_up(
        weight, wm__min(wm__max(share, tuning->least_batch_bytes), tuning->range_bytes));
    uint64_t affordable = wm__min(run->sample_bytes / sizeof(wm__sample), MOST_SAMPLES);
    uint64_t each =
        wm__min(wm__max(wm__min(affordable, USUAL_SAMPLES) / ranges, LEAST_SAMPLES_PER_RANGE),
                MOST_SAMPLES_PER_RANGE);
    uint64_t count = wm__min(wm__min(ranges * each, affordable), weight);
    if (count <= each)
        return;
    wm__take_samples(lane, &plan->set, weight / count, count, &plan->cuts);
    wm__buffer_sort(&plan->cuts, sizeof(wm__sample), wm__compare_samples);
    wm__sample *samples = (wm__sample *)plan->cuts.data;
    uint64_t kept = 0;
    for (uint64_t i = each; i < count && wm__ok(lane); i += each)
        if (!kept || wm__compare_samples(&samples[kept - 1], &samples[i]) != 0)
            samples[kept++] = samples[i];
    wm__resize(&plan->cuts, kept * sizeof *samples);
}

static uint32_t part_of(const wm_run *run, const wm__sample *cut) {
    return run->reducers && cut
               ? (uint32_t)(wm__swap(cut->key[0]) >> (64 - 8 * WM__PARTITION_BYTES))
               : 0;
}

void wm__plan_ranges(wm__worker *worker) {
    wm_run *run = worker->run;
    wm__plan *plan = &run->plan;
    wm__lane *lane = wm__lane_of(worker, WM__MAIN);
    plan->set =
        wm__open_runs(lane, (const wm__batch *)run->runs.data, WM__LENGTH(run->runs, wm__batch));
    choose_cuts(lane, plan);

    const wm__sample *next = (const wm__sample *)plan->cuts.data;
    const unsigned rank = wm__seat_in(run->team).rank;
    wm__range range = {.part = wm__first_part_of(run, rank)};
    range.chain = wm__chain_of(run, range.part);
    while (range.part < wm__max(wm__first_part_of(run, rank + 1), 1)) {
        bool has_cut =
            (const char *)next != wm__buffer_end(&plan->cuts) && part_of(run, next) == range.part;
        range.to = has_cut ? next++ : NULL;
        wm__append(&plan->ranges, &range, sizeof range);
        uint32_t part = range.part + !has_cut, chain = wm__chain_of(run, part);
        range = (wm__range){range.to, NULL, part, chain, chain == range.chain ? range.turn + 1 : 0};
    }
    wm__buffer_sort(&plan->ranges, sizeof(wm__range), by_turn);
    WM__DO(lane, wm__buffer_status(&plan->ranges));
}

wm__position *wm__bound_range(wm__lane *lane, const wm__range *range, bool at_end,
                              const wm__position *near) {
    const wm_run *run = lane->worker->run;
    const wm__sample *cut = at_end ? range->to : range->from;
    uint64_t part = range->part + at_end,
             part_key = wm__swap(part << (64 - 8 * WM__PARTITION_BYTES));
    wm__position *positions = wm__new_positions(lane, &run->plan.set, at_end);
    if (cut)
        wm__seek_key(lane, &run->plan.set, cut->key, cut->bytes, near, positions);
    else if (part > 0 && part < run->reducers)
        wm__seek_key(lane, &run->plan.set, &part_key, WM__PARTITION_BYTES, near, positions);
    return positions;
}

void wm__plan_free(wm__plan *plan) {
    wm__give_back(&plan->set.views);
    wm__buffer_free(&plan->cuts);
    wm__buffer_free(&plan->ranges);
}
