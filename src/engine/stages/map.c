#include "engine/stages/map.h"

#include "engine/batch/sort.h"
#include "engine/call/long_calls.h"
#include "engine/exec/counters.h"
#include "engine/exec/worker.h"
#include "engine/input/kinds.h"
#include "engine/output/unit_writer.h"

// The context of the attempts of one unit that is not printed at once.
typedef struct {
    wm__map_stage *stage;
    uint64_t sequence; // Of its next run.
} unit_state;

static void fold_log(wm__attempt *attempt) {
    wm__map_stage *stage = ((unit_state *)attempt->context)->stage;
    stage->exec->totals.pairs += attempt->outcome.entries;
    wm__sample_keys(stage->hot_keys, attempt);
    wm__fold_log(&stage->folds[attempt->lane->executor - stage->exec->executors], attempt);
}

static void keep_in_order(const wm__attempt *attempt, wm__batch *batch) {
    unit_state *unit = attempt->context;
    wm__release_stream(attempt->lane);
    batch->split = attempt->lane->worker->unit;
    batch->sequence = unit->sequence++;
    wm__keep_sorted_run(unit->stage->runs, attempt->lane, batch);
}

static void sort_log(wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    const unit_state *unit = attempt->context;
    uint64_t count = attempt->outcome.entries;
    wm__batch batch = {0};
    if (count) {
        wm__sample_keys(unit->stage->hot_keys, attempt);
        wm__item *items = WM__STREAM_ARRAY(lane, wm__item, count);
        WM__LAUNCH(lane, arrange_pairs, count, {wm__scan_log(attempt), items});
        wm__sort(lane, items, count);
        batch = wm__pack(lane, items, count, WM__AS_SORTED_RUN);
    }
    lane->worker->exec->totals.pairs += count;
    keep_in_order(attempt, &batch);
}

// In a checkpoint, the text of a map-only job waits as runs without pairs.
static void save_text(wm__attempt *attempt) {
    const unit_state *unit = attempt->context;
    wm__text text = wm__collect_text(unit->stage->output, attempt);
    keep_in_order(attempt, &(wm__batch){.pairs = text.batch.pairs, .bytes = text.batch.bytes});
}

static void count_records(wm__worker *worker, const wm__split *split, uint64_t records) {
    wm__exec *exec = worker->exec;
    const wm__counter titles = {"Title rows", (int64_t)split->title_rows};
    records -= wm__min(records, split->probes);
    exec->totals.records += records;
    if (!titles.value || worker->status != WM_OK)
        return;
    pthread_mutex_lock(&exec->lock);
    worker->status = wm__add_to_counter(exec, &titles);
    pthread_mutex_unlock(&exec->lock);
}

static void bring_record(wm__attempt *attempt, const wm__long_call *record) {
    wm__host_calls *host = &attempt->host;
    wm__split *split = attempt->lane->worker->split;
    if (split->kind->feed_record)
        split->kind->feed_record(host->lane, split, &(wm__fed_split){attempt->lane, &attempt->args},
                                 record, &host->args);
    else if (!host->is_fed)
        split->kind->feed(host->lane, split, &host->args,
                          &(wm__record_sizes){.long_bytes = UINT32_MAX});
    host->is_fed = true;
}

// Brings the split to a lane, in place of any that has had it.
static void feed(wm__attempt *attempt, wm__worker *worker, int role) {
    wm__attempt_free(attempt);
    wm__finish_unit(worker);
    wm__lane *lane = attempt->lane = wm__lane_of(worker, role);
    wm__record_sizes sizes = {.long_bytes = wm__routed_bytes(lane, WM__MAP)};
    attempt->end = worker->split->kind->feed(lane, worker->split, &attempt->args, &sizes);
    if (!sizes.all_bytes || !wm__has_fallback(lane))
        return;
    wm__acquire_stream(lane);
    wm__find_long_calls(attempt, sizes.of_each, sizes.all_bytes);
    wm__release_stream(lane);
}

// Maps the first records on the CPU, to time it. `fed_ns` is what feeding all of them has taken.
static void make_trial(wm__map_stage *stage, wm__attempt *attempt, uint64_t fed_ns) {
    enum { SHARE = 32 };
    const uint64_t records = attempt->end, began = wm__now_ns();
    attempt->end = wm__divide_up(records, SHARE);
    wm__make_calls(attempt);
    const double all_ns = (double)fed_ns + (double)(wm__now_ns() - began) * (double)records /
                                               (double)wm__max(attempt->end, 1);
    wm__time_split(&stage->governor, stage->exec, WM__CPU_FALLBACK,
                   all_ns / (double)attempt->work_bytes);
}

// Of a split that the primary has been fed. A small dataset stays, since a flow would pay for its
// move in every round.
static bool suits_host(const wm__map_stage *stage, const wm__attempt *attempt) {
    const wm__split *split = attempt->lane->worker->split;
    return wm__is_mostly_for_host(attempt) ||
           (split->size < WM__MIB && split->kind != &wm__dataset_input &&
            wm__has_few_calls(&stage->governor, attempt->end));
}

// Feeds the split again whenever the calls need the host, or another column. False after the
// latter, which tells nothing of the route's speed.
static bool call_all(wm__splitter *splitter, wm__attempt *attempt) {
    wm__worker *worker = attempt->lane->worker;
    for (bool is_usual = true, is_over = false;;) {
        const bool needs_host = wm__make_calls(attempt);
        if (!needs_host && !attempt->wanted)
            return is_usual;
        is_usual &= needs_host;
        if (!needs_host)
            WM__DO(attempt->lane,
                   worker->split->kind->add_column(splitter, worker->split, attempt->wanted - 1,
                                                   attempt->args.first, &is_over));
        if (is_over) {
            attempt->end = attempt->args.first;
            return false;
        }
        feed(attempt, worker, needs_host ? WM__CPU_FALLBACK : (int)(attempt->lane - worker->lanes));
    }
}

// False if the split is dropped.
static bool map_on_route(wm__map_stage *stage, wm__splitter *splitter, wm__worker *worker,
                         wm__split_route route, wm__attempt *attempt) {
    const int role = route == WM__TO_FALLBACK ? WM__CPU_FALLBACK : WM__PRIMARY;
    uint64_t began = wm__now_ns();
    feed(attempt, worker, route == WM__TO_PRIMARY ? WM__PRIMARY : WM__CPU_FALLBACK);
    if (!wm__confirm_split(&stage->input->splitter, worker->split, &worker->status))
        return false;
    if (route == WM__TO_TRIAL) {
        make_trial(stage, attempt, wm__now_ns() - began);
        began = wm__now_ns();
        feed(attempt, worker, WM__PRIMARY);
    }
    if (role == WM__PRIMARY && suits_host(stage, attempt))
        feed(attempt, worker, WM__CPU_FALLBACK);
    const bool is_usual = call_all(splitter, attempt);
    // A small split's time is mostly that of its launches, which says little unless all are small.
    if (is_usual && attempt->work_bytes >= wm__min(WM__MIB, stage->input->splitter.split_bytes / 2))
        wm__time_split(&stage->governor, stage->exec, role,
                       (double)(wm__now_ns() - began) / (double)attempt->work_bytes);
    stage->exec->totals.host_splits += attempt->lane != &worker->lanes[WM__PRIMARY];
    return true;
}

static void map_split(wm__map_stage *stage, wm__splitter *splitter, wm__worker *worker,
                      wm__split *split, wm__attempt attempt) {
    attempt.args.input = split->map;
    attempt.work_bytes = split->size;
    worker->split = split;
    // One record that fills a split alone need not go to the GPU to be found long.
    const bool is_long =
        split->oversize_bytes > stage->exec->executors[WM__PRIMARY].tuning.long_bytes;
    const wm__split_route route =
        is_long ? WM__TO_FALLBACK : wm__route_split(&stage->governor, stage->inputs, split->number);
    if (map_on_route(stage, splitter, worker, route, &attempt)) {
        count_records(worker, split, attempt.end);
        stage->exec->progress.done_bytes += split->input_bytes;
    }
    wm__end_split_route(&stage->governor, route);
    wm__attempt_free(&attempt);
}

static void map_bundle(wm__map_stage *stage, wm__worker *worker, const wm__split *bundle,
                       wm__attempt attempt) {
    wm__splitter splitter;
    bundle->kind->open_inner(&stage->input->splitter, bundle, &splitter);
    for (bool more = true; more && worker->status == WM_OK;) {
        wm__split split;
        worker->status = wm__next_split(&splitter, worker, &split);
        if ((more = worker->status == WM_OK && split.size))
            map_split(stage, &splitter, worker, &split, attempt);
        wm__end_unit(worker);
        worker->split = NULL;
        wm__split_free(&splitter, &split);
    }
    wm__splitter_free(&splitter);
    stage->exec->totals.bundled_bytes += splitter.bytes_read;
}

static void map_unit(wm__map_stage *stage, wm__worker *worker, wm__split *split) {
    wm__unit_writer writer = {.output = stage->output,
                              .worker = worker,
                              .turn = split->turn,
                              .block = split->block,
                              .is_bundle = split->kind->open_inner};
    bool prints = !stage->exec->info.groups && !stage->exec->settings.checkpoint.size;
    unit_state unit = {stage, 0};
    wm__attempt attempt = {.entry = WM__MAP,
                           .bring = bring_record,
                           .consume = prints                       ? wm__print_log
                                      : stage->exec->info.combines ? fold_log
                                      : stage->exec->info.groups   ? sort_log
                                                                   : save_text,
                           .context = prints ? (void *)&writer : &unit,
                           .inputs = stage->inputs};
    if (!split->kind->open_inner)
        map_split(stage, &stage->input->splitter, worker, split, attempt);
    else if (wm__confirm_split(&stage->input->splitter, split, &worker->status))
        map_bundle(stage, worker, split, attempt);
    if (prints)
        wm__unit_writer_finish(&writer);
}

void wm__map_splits(wm__worker *worker, void *context) {
    wm__map_stage *stage = context;
    for (bool more = true;
         more && worker->status == WM_OK && !stage->exec->stop && !stage->runs->passes.early;) {
        wm__split split;
        worker->status = wm__next_split(&stage->input->splitter, worker, &split);
        worker->unit = split.number;
        if ((more = worker->status == WM_OK && split.size))
            map_unit(stage, worker, &split);
        else if (worker->status != WM_OK)
            wm__confirm_split(&stage->input->splitter, &split, &worker->status);
        wm__end_unit(worker);
        worker->split = NULL;
        wm__split_free(&stage->input->splitter, &split);
        wm__send_sorted_runs(worker, stage->shuffle);
    }
    for (int role = 0; role < WM__ROLES; role++)
        wm__fold_private_table(&stage->folds[role], &worker->lanes[role]);
    wm__write_parked(stage->output, worker);
}

void wm__print_saved_text(wm__worker *worker, void *context) {
    wm__map_stage *stage = context;
    while (wm__take_unit(worker, WM__SIZE(stage->runs->batches))) {
        const wm__batch *saved = stage->runs->batches.items + worker->unit;
        wm__lane *lane = wm__lane_of(worker, WM__CPU_FALLBACK);
        // A part may only start with a split, since a call's text need not end a line.
        wm__unit_writer writer = {.output = stage->output,
                                  .worker = worker,
                                  .series = saved->series,
                                  .turn = saved->split,
                                  .block = wm__first_block(stage->exec),
                                  .begun = saved->sequence > 0};
        wm__text text = {
            .lane = lane,
            .batch = {.pairs.block = wm__own_memory(lane, saved->bytes), .bytes = saved->bytes}};
        WM__DO(lane,
               wm__spill_read(&saved->pairs, 0, text.batch.pairs.block.at, saved->bytes, NULL));
        wm__write_text(&writer, &text);
        wm__unit_writer_finish(&writer);
        stage->exec->progress.done_bytes += saved->bytes;
        wm__end_unit(worker);
    }
    wm__write_parked(stage->output, worker);
}
