#include "engine/ranges.h"

#include "engine/run.h"

enum { SAMPLES_PER_RANGE = 64 };

static int by_input_order(const void *a, const void *b) {
    const wm__batch *x = a, *y = b;
    return x->split != y->split ? wm__order(x->split, y->split)
                                : wm__order(x->first_record, y->first_record);
}

// Taking each chain's first range before any chain's second keeps many files busy.
static int by_turn(const void *a, const void *b) {
    const wm__range *x = a, *y = b;
    return x->turn != y->turn ? wm__order(x->turn, y->turn) : wm__order(x->chain, y->chain);
}

// Returns the bytes before each run, in unit memory.
static const uint64_t *upload_directory(wm__lane *lane, wm__plan *plan) {
    wm_run *run = lane->worker->run;
    wm__buffer views = {0}, starts = {0};
    wm__buffer_sort(&run->runs, sizeof(wm__batch), by_input_order);
    WM__EACH (const wm__batch, batch, run->runs) {
        wm__run_view view = wm__view_of(batch);
        wm__append(&views, &view, sizeof view);
        wm__append(&starts, &plan->bytes, sizeof plan->bytes);
        plan->bytes += batch->bytes, plan->nruns++;
        run->totals.run_pairs += batch->count;
    }
    WM__DO(lane, wm__buffer_status(&views));
    WM__DO(lane, wm__buffer_status(&starts));
    plan->views = wm__own_memory(lane, views.size);
    wm__upload(lane, plan->views.at, views.data, views.size);
    uint64_t *bytes_before = wm__unit_memory(lane, starts.size);
    wm__upload(lane, bytes_before, starts.data, starts.size);
    wm__buffer_free(&views);
    wm__buffer_free(&starts);
    return bytes_before;
}

static void take_sorted_samples(wm__lane *lane, const wm__plan *plan, const uint64_t *bytes_before,
                                wm__buffer *samples) {
    const wm__tuning *tuning = &lane->side->tuning;
    uint64_t share = plan->bytes / (2ul * lane->worker->run->nworkers);
    uint64_t range_bytes = wm__min(wm__max(share, tuning->least_batch_bytes), tuning->range_bytes);
    uint64_t step = wm__divide_up(range_bytes, SAMPLES_PER_RANGE), count = plan->bytes / step;
    if (count <= SAMPLES_PER_RANGE ||
        !WM__DO(lane, wm__reserve(samples, count * sizeof(wm__item)) ? WM_OK : wm__fail_memory()))
        return;
    wm__enter(lane);
    wm__item *items = WM__STEP_ARRAY(lane, wm__item, count);
    WM__LAUNCH(lane, sample_runs, count,
               {(const wm__run_view *)plan->views.at, bytes_before, plan->nruns, step, items});
    wm__sort(lane, items, count);
    wm__read(lane, samples->data, items, count * sizeof *items);
    wm__resize(samples, count * sizeof *items);
    wm__leave(lane);
}

// Ends the open range at the cut, and opens the next.
static void cut_at(wm_run *run, wm__range *open, wm__cut cut) {
    open->to = cut;
    wm__append(&run->plan.ranges, open, sizeof *open);
    uint32_t chain = wm__chain_of(run, cut.part);
    *open = (wm__range){cut, cut, chain, chain == open->chain ? open->turn + 1 : 0};
}

void wm__plan_ranges(wm__worker *worker) {
    wm_run *run = worker->run;
    wm__lane *lane = wm__lane_of(worker, WM__MAIN);
    wm__buffer samples = {0};
    take_sorted_samples(lane, &run->plan, upload_directory(lane, &run->plan), &samples);

    const wm__item *sorted = (const wm__item *)samples.data;
    size_t next = SAMPLES_PER_RANGE, count = WM__LENGTH(samples, wm__item);
    wm__range open = {0};
    for (uint32_t part = 0; part < wm__max(run->reducers, 1); part++) {
        for (; next < count && wm__part_of_head(sorted[next].head[0], run->reducers) == part;
             next += SAMPLES_PER_RANGE)
            cut_at(run, &open, (wm__cut){sorted[next].pair, part});
        cut_at(run, &open, (wm__cut){NULL, part + 1});
    }
    wm__buffer_sort(&run->plan.ranges, sizeof(wm__range), by_turn);
    WM__DO(lane, wm__buffer_status(&run->plan.ranges));
    wm__buffer_free(&samples);
}

void wm__plan_free(wm__plan *plan) {
    wm__give_back(&plan->views);
    wm__buffer_free(&plan->ranges);
}
