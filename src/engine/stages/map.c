#include "engine/stages/map.h"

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
    wm__release_stream(attempt->lane);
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
        batch = wm__pack(lane, items, count, true);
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

static void map_split(wm__map_stage *stage, wm__worker *worker, wm__split *split,
                      wm__attempt attempt) {
    attempt.args.input = split->map;
    attempt.work_bytes = split->size;
    worker->split = split;
    // One record that fills a split alone need not go to the GPU to be found long.
    bool for_fallback =
        split->oversize_bytes > stage->exec->executors[WM__PRIMARY].tuning.long_bytes;
    for (int first = for_fallback ? WM__CPU_FALLBACK : WM__PRIMARY, role = first; role < WM__ROLES;
         role++) {
        attempt.lane = wm__lane_of(worker, role);
        attempt.end = split->kind->feed(attempt.lane, split, &attempt.args, &for_fallback);
        if (role == first && !wm__confirm_split(&stage->input->splitter, split, &worker->status))
            return;
        if (!for_fallback && !wm__make_calls(&attempt))
            break;
        wm__finish_unit(worker);
    }
    count_records(worker, split, attempt.end);
    stage->exec->progress.done_bytes += split->input_bytes;
}

static void map_bundle(wm__map_stage *stage, wm__worker *worker, const wm__split *bundle,
                       wm__attempt attempt) {
    wm__splitter splitter;
    bundle->kind->open_inner(&stage->input->splitter, bundle, &splitter);
    for (bool more = true; more && worker->status == WM_OK;) {
        wm__split split;
        worker->status = wm__next_split(&splitter, &split);
        if ((more = worker->status == WM_OK && split.size))
            map_split(stage, worker, &split, attempt);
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
                              .wants_own_part = split->kind->open_inner && !stage->exec->comm};
    bool prints = !stage->exec->info.groups && !stage->exec->settings.checkpoint.size;
    unit_state unit = {stage, 0};
    wm__attempt attempt = {.entry = WM__MAP,
                           .consume = prints                       ? wm__print_log
                                      : stage->exec->info.combines ? fold_log
                                      : stage->exec->info.groups   ? sort_log
                                                                   : save_text,
                           .context = prints ? (void *)&writer : &unit,
                           .inputs = stage->inputs};
    if (!split->kind->open_inner)
        map_split(stage, worker, split, attempt);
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
        worker->status = wm__next_split(&stage->input->splitter, &split);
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
}

void wm__print_saved_text(wm__worker *worker, void *context) {
    wm__map_stage *stage = context;
    while (wm__take_unit(worker, WM__SIZE(stage->runs->batches))) {
        const wm__batch *saved = stage->runs->batches.items + worker->unit;
        wm__lane *lane = wm__lane_of(worker, WM__CPU_FALLBACK);
        // A part may only start with a split, since a call's text need not end a line.
        wm__unit_writer writer = {.output = stage->output,
                                  .worker = worker,
                                  .turn = worker->unit,
                                  .block = wm__first_block(stage->exec),
                                  .begun = saved->sequence > 0};
        wm__text text = {
            .lane = lane,
            .batch = {.pairs.block = wm__own_memory(lane, saved->bytes), .bytes = saved->bytes}};
        WM__DO(lane,
               wm__spill_read(&saved->pairs, 0, text.batch.pairs.block.at, saved->bytes, NULL));
        wm__write_text(&writer, &text, (wm__position){0}, NULL);
        wm__unit_writer_finish(&writer);
        stage->exec->progress.done_bytes += saved->bytes;
        wm__end_unit(worker);
    }
}
