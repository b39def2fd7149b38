/* The reduce phase: each range is gathered from every run, sorted again, grouped and printed. */
#include "engine/run.h"

#include <inttypes.h>

#define MOST_RANGE_PAIRS ((uint64_t)INT32_MAX)

typedef struct {
    const wm__item *items;
    const uint32_t *groups; /* NULL if each item is a call. */
    uint64_t nitems, ncalls, bytes;
    const uint8_t *is_long;
    wm__buffer long_groups; /* In order. */
} range_pairs;

static void gather(wm__lane *lane, const wm__range *range, range_pairs *pairs) {
    const wm_run *run = lane->worker->run;
    const wm__run_view *runs = (const wm__run_view *)run->plan.views.at;
    uint64_t nruns = run->plan.nruns;
    uint64_t *firsts = WM__STEP_ARRAY(lane, uint64_t, nruns);
    uint64_t *counts = WM__STEP_ARRAY(lane, uint64_t, nruns + 1);
    WM__LAUNCH(lane, bound_runs, nruns,
               {runs, range->from, range->to, run->reducers > 0, run->info.has_group_fields, firsts,
                counts});
    pairs->nitems = wm__scan_total(lane, counts, nruns);
    if (pairs->nitems > MOST_RANGE_PAIRS)
        WM__DO(lane, wm__fail(WM_EJOB,
                              "%s has a key with about %" PRIu64 " values, over the limit of 2^31; "
                              "add a .combine, or a field to the key",
                              run->job->name, pairs->nitems));
    wm__item *items = WM__UNIT_ARRAY(lane, wm__item, pairs->nitems);
    WM__LAUNCH(lane, gather_runs, pairs->nitems, {runs, firsts, counts, nruns, items});
    if (nruns > 1)
        wm__sort(lane, items, pairs->nitems);
    pairs->items = items;
}

// Returns the number of groups. With `groups`, also lists them in unit memory.
static uint64_t find_groups(wm__lane *lane, const range_pairs *pairs, bool by_group_fields,
                            const uint32_t **groups) {
    wm__mark_groups_args args = {pairs->items, pairs->nitems, by_group_fields,
                                 WM__STEP_ARRAY(lane, uint64_t, pairs->nitems + 1), NULL};
    WM__LAUNCH(lane, mark_groups, pairs->nitems, args);
    uint64_t count = wm__scan_total(lane, args.marks, pairs->nitems);
    if (groups) {
        *groups = args.groups = WM__UNIT_ARRAY(lane, uint32_t, count + 1);
        WM__LAUNCH(lane, list_groups, pairs->nitems, args);
    }
    return count;
}

static void combine_equal_keys(wm__lane *lane, range_pairs *pairs) {
    wm__combine_args args = {.items = pairs->items};
    uint64_t keys = find_groups(lane, pairs, false, &args.groups);
    if (keys == pairs->nitems)
        return;
    args.combined = WM__UNIT_ARRAY(lane, wm__item, keys);
    wm__call_job(lane, WM__COMBINE, keys, &args);
    pairs->items = args.combined, pairs->nitems = keys;
}

static int by_group(const void *a, const void *b) {
    return wm__order(((const wm__long_group *)a)->group, ((const wm__long_group *)b)->group);
}

static void find_long_groups(wm__lane *lane, range_pairs *pairs) {
    uint64_t long_bytes = lane->side->tuning.long_bytes;
    uint64_t *sizes = WM__STEP_ARRAY(lane, uint64_t, pairs->nitems + 1);
    WM__LAUNCH(lane, measure_pairs, pairs->nitems, {pairs->items, NULL, sizes});
    pairs->bytes = wm__scan_total(lane, sizes, pairs->nitems);
    if (pairs->bytes <= long_bytes)
        return;
    wm__list_long_groups_args args = {
        .groups = pairs->groups, .bytes_before = sizes, .long_bytes = long_bytes};
    pairs->is_long = args.is_long = WM__UNIT_ARRAY(lane, uint8_t, pairs->ncalls);
    args.count = wm__step_zeros(lane, sizeof *args.count);
    args.list = WM__STEP_ARRAY(lane, wm__long_group, pairs->bytes / long_bytes);
    WM__LAUNCH(lane, list_long_groups, pairs->ncalls, args);
    uint32_t count;
    wm__read(lane, &count, args.count, sizeof count);
    size_t size = count * sizeof(wm__long_group);
    if (WM__DO(lane, wm__reserve(&pairs->long_groups, size) ? WM_OK : wm__fail_memory())) {
        wm__read(lane, pairs->long_groups.data, args.list, size);
        wm__resize(&pairs->long_groups, size);
        wm__buffer_sort(&pairs->long_groups, sizeof(wm__long_group), by_group);
    }
}

static void prepare(wm__lane *lane, const wm__range *range, range_pairs *pairs) {
    wm_run *run = lane->worker->run;
    wm__enter(lane);
    gather(lane, range, pairs);
    if (pairs->nitems && run->info.combines)
        combine_equal_keys(lane, pairs);
    if (pairs->nitems) {
        uint64_t groups = find_groups(lane, pairs, run->info.has_group_fields,
                                      run->info.reduces ? &pairs->groups : NULL);
        pairs->ncalls = run->info.reduces ? groups : pairs->nitems;
        run->totals.groups += groups;
        run->totals.grouped_pairs += pairs->nitems;
        if (lane->side->tuning.long_bytes < UINT32_MAX)
            find_long_groups(lane, pairs);
        else
            pairs->bytes = pairs->nitems * (run->plan.bytes / run->totals.run_pairs);
    }
    wm__leave(lane);
}

static void reduce_groups(wm__lane *lane, const range_pairs *pairs, wm__printout *printout);

static void reduce_on_helper(wm__lane *lane, const range_pairs *pairs, wm__long_group group,
                             wm__printout *printout) {
    wm__lane *helper = wm__lane_of(lane->worker, WM__HELPER);
    uint32_t count = group.end - group.first;
    wm__enter(lane);
    wm__batch batch = wm__pack(lane, pairs->items + group.first, count);
    wm__leave(lane);
    wm__move_batch(&batch, lane, helper);

    // The helper is the host, so its kernels can read this stack.
    const wm__run_view view = wm__view_of(&batch);
    const uint64_t zero = 0;
    const uint32_t groups[] = {0, count};
    wm__block items = wm__own_memory(helper, count * sizeof(wm__item));
    wm__enter(helper);
    WM__LAUNCH(helper, gather_runs, count, {&view, &zero, &zero, 1, (wm__item *)items.at});
    wm__leave(helper);
    range_pairs alone = {(const wm__item *)items.at, groups, count, 1, batch.bytes, NULL, {0}};
    reduce_groups(helper, &alone, printout);
    wm__give_back(&items);
    wm__batch_free(&batch);
}

static void reduce_groups(wm__lane *lane, const range_pairs *pairs, wm__printout *printout) {
    wm__attempt attempt = {
        lane, WM__REDUCE, .end = pairs->ncalls, .work_bytes = pairs->bytes,
        .args = {.items = pairs->items, .groups = pairs->groups, .skipped = pairs->is_long}};
    const wm__long_group *next = (const wm__long_group *)pairs->long_groups.data;
    const wm__long_group *end = (const wm__long_group *)wm__buffer_end(&pairs->long_groups);
    wm__buffer gaps = {0}; /* Where in an attempt's text each of its long groups belongs. */
    while (wm__next_attempt(&attempt)) {
        wm__text text = wm__collect_text(&attempt);
        uint32_t first = attempt.args.first;
        for (const wm__long_group *at = next; at != end && at->group < first + attempt.args.calls;
             at++)
            wm__append(&gaps, &(uint64_t){wm__text_before_call(&text, at->group - first)},
                       sizeof(uint64_t));
        wm__leave(lane);

        uint64_t printed = 0;
        WM__DO(lane, wm__buffer_status(&gaps));
        WM__EACH (const uint64_t, gap, gaps) {
            if (!wm__ok(lane) || next == end)
                break;
            wm__print(printout, &text, printed, *gap, false);
            reduce_on_helper(lane, pairs, *next++, printout);
            printed = *gap;
        }
        wm__print(printout, &text, printed, text.bytes, true);
        wm__resize(&gaps, 0);
    }
    wm__buffer_free(&gaps);
}

void wm__reduce_ranges(wm__worker *worker) {
    wm_run *run = worker->run;
    wm__plan *plan = &run->plan;
    while (worker->status == WM_OK && !run->stop &&
           (worker->unit = plan->taken++) < WM__LENGTH(plan->ranges, wm__range)) {
        const wm__range *range = (const wm__range *)plan->ranges.data + worker->unit;
        wm__lane *lane = wm__lane_of(worker, WM__MAIN);
        wm__printout printout = {worker, range->chain, range->turn, .begun = false};
        range_pairs pairs = {0};
        prepare(lane, range, &pairs);
        reduce_groups(lane, &pairs, &printout);
        wm__finish_unit(worker);
        wm__printout_finish(&printout);
        wm__buffer_free(&pairs.long_groups);
        run->done_bytes += pairs.bytes;
        wm__end_unit(worker);
    }
}
