/* The map phase: each split's records become text, a fold or runs. */
#include "engine/feed.h"
#include "engine/run.h"

static void print_records(wm__attempt *attempt, const wm__split *split) {
    wm__printout printout = {.worker = attempt->lane->worker, .turn = split->number};
    while (wm__next_attempt(attempt)) {
        wm__text text = wm__collect_text(attempt);
        wm__leave(attempt->lane);
        wm__print(&printout, &text, 0, text.bytes, true);
    }
    wm__printout_finish(&printout);
}

static void fold_records(wm__attempt *attempt) {
    wm__worker *worker = attempt->lane->worker;
    while (wm__next_attempt(attempt)) {
        worker->run->totals.pairs += attempt->report.entries;
        wm__fold_log(attempt);
        wm__leave(attempt->lane);
        wm__drain_tables(worker);
    }
}

static void sort_records(wm__attempt *attempt, const wm__split *split) {
    wm__lane *lane = attempt->lane;
    while (wm__next_attempt(attempt)) {
        uint64_t count = attempt->report.entries;
        wm__batch batch = {0};
        if (count) {
            wm__item *items = WM__STEP_ARRAY(lane, wm__item, count);
            WM__LAUNCH(lane, arrange_pairs, count, {wm__scan_log(attempt), items});
            wm__sort(lane, items, count);
            batch = wm__pack(lane, items, count);
        }
        wm__leave(lane);
        batch.split = split->number, batch.first_record = attempt->args.first;
        wm__keep_run(lane, &batch);
        lane->worker->run->totals.pairs += count;
    }
}

static void map_split(wm__worker *worker, wm__split *split) {
    wm_run *run = worker->run;
    wm__attempt attempt = {wm__lane_of(worker, WM__MAIN), WM__MAP, .work_bytes = split->size};
    bool any_long;
    attempt.end = wm__feed(attempt.lane, split, &attempt.args, &any_long);
    if (any_long) {
        wm__finish_unit(worker);
        attempt.lane = wm__lane_of(worker, WM__HELPER);
        attempt.end = wm__feed(attempt.lane, split, &attempt.args, &any_long);
    }
    if (!run->info.groups)
        print_records(&attempt, split);
    else if (run->info.combines)
        fold_records(&attempt);
    else
        sort_records(&attempt, split);
    run->totals.records += attempt.end;
    run->done_bytes += split->size;
}

void wm__map_splits(wm__worker *worker) {
    for (bool more = true; more && worker->status == WM_OK && !worker->run->stop;) {
        wm__split split;
        worker->status = wm__next_split(&worker->run->splitter, &split);
        worker->unit = split.number;
        if ((more = worker->status == WM_OK && split.size)) {
            worker->split = &split;
            map_split(worker, &split);
        }
        wm__end_unit(worker);
        worker->split = NULL;
        wm__split_free(&split);
    }
}
