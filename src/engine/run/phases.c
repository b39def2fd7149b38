#include "engine/run/phases.h"

#include "engine/batch/merge_passes.h"
#include "engine/call/json_names.h"
#include "engine/distributed/agree.h"
#include "engine/exec/progress.h"
#include "engine/exec/shares.h"
#include "engine/exec/worker.h"
#include "engine/output/unit_writer.h"
#include "engine/run/run.h"
#include "engine/run/saved_reduce.h"

// What the host keeps of the memory for runs, so that a series of small runs asks for none.
#define SPARE_HOST_BYTES (256 * WM__MIB)

// Each epoch ends with all workers idle and a fold's table empty, so there are not many.
static uint64_t choose_epoch_bytes(const wm_run *run, uint64_t input_bytes) {
    enum { EPOCHS = 32, MOST_SPLITS_PER_WORKER = 256 };
    uint64_t round = run->exec.least_workers * wm__rank_info_of(run->exec.comm).ranks *
                     run->input.splitter.split_bytes;
    return wm__min(wm__max(input_bytes / EPOCHS, round), MOST_SPLITS_PER_WORKER * round);
}

static wm_status merge_pass(wm_run *run, uint64_t sets) {
    WM__TRY(wm__run_workers(&run->exec, wm__merge_sets, &run->sorted, sets));
    wm__finish_merge_pass(&run->sorted);
    return WM_OK;
}

static wm_status map_all(wm_run *run) {
    uint64_t input_bytes = run->exec.input_bytes;
    wm__splitter *splitter = &run->input.splitter;
    bool knows_size = input_bytes != UINT64_MAX && run->exec.settings.limit == WM__UNSET;
    uint64_t known_bytes = knows_size ? input_bytes : 0;
    bool saves = run->exec.settings.checkpoint.size;
    uint64_t full_splits = wm__min(input_bytes / splitter->split_bytes, run->exec.nworkers) +
                           run->input.list.remote_inputs;
    wm__begin_phase(&run->exec, WM_MAPPING, known_bytes);
    WM__TRY(saves ? WM_OK : wm__shuffle_open(&run->shuffle));
    WM__TRY(wm__begin_assigning(&splitter->assigner, run->exec.comm, &run->exec.job->engine->policy,
                                known_bytes / splitter->split_bytes,
                                !run->input.reads_datasets && run->exec.info.groups &&
                                    !run->exec.info.combines && !run->exec.reducers && !saves));
    while (!splitter->finished) {
        splitter->bytes_to_pause = saves ? choose_epoch_bytes(run, input_bytes) : UINT64_MAX;
        WM__TRY(wm__run_workers(&run->exec, wm__map_splits, &run->map, full_splits + 1));
        if (splitter->assigner.dealer.is_sampling) {
            if (wm__end_sample(&splitter->assigner.dealer))
                WM__TRY(wm__run_workers(&run->exec, wm__send_samples, &run->shuffle, 1));
            wm__splitter_rewind(splitter);
        }
        run->exec.progress.done_bytes +=
            wm__rank_info_of(run->exec.comm).rank ? 0 : splitter->bytes_skipped;
        splitter->bytes_skipped = 0;
        if (run->exec.info.combines) {
            for (int role = 0; role < WM__ROLES; role++)
                wm__fold_finish(&run->map.folds[role]);
            WM__TRY(
                wm__run_workers(&run->exec, wm__drain_tables, run->map.folds, splitter->splits));
        }
        if (saves) {
            WM__TRY(wm__compare_answers(&run->exec, splitter->assigner.dealer.answers));
            WM__TRY(wm__checkpoint_save(&run->checkpoint));
        } else if (run->sorted.passes.early && !splitter->finished) {
            WM__TRY(merge_pass(run, wm__plan_early_pass(&run->sorted)));
        }
    }
    wm__splitter_close(splitter);
    return WM_OK;
}

static void begin_pass_over_runs(wm_run *run) {
    uint64_t bytes = 0;
    WM__FOR (batch, run->sorted.batches)
        bytes += batch->bytes;
    wm__begin_phase(&run->exec, WM_REDUCING, bytes);
}

static void discard_spills(wm__worker *worker, void *unused) {
    WM__DOING(WM__SPILLING);
    (void)unused;
    wm__disk_discard(&worker->writers[0]);
    wm__pool_trim(&worker->exec->job->engine->cpu.kept, SPARE_HOST_BYTES);
}

// Giving back gigabytes takes one thread a good part of a second.
static wm_status discard_runs(wm_run *run) {
    wm__free_batches(&run->sorted.batches);
    bool many =
        run->exec.disk.bytes || run->exec.job->engine->cpu.kept.held_bytes > SPARE_HOST_BYTES;
    return wm__run_workers(&run->exec, discard_spills, NULL, many ? run->exec.nworkers : 0);
}

// The runs are a checkpoint's text, in order. Each gets its turn as its split.
static wm_status print_saved_text(wm_run *run) {
    wm__batches *texts = &run->sorted.batches;
    WM__FOR (text, *texts)
        text->split =
            text != texts->items && text[-1].series == text->series ? text[-1].split + 1 : 0;
    begin_pass_over_runs(run);
    return wm__run_workers(&run->exec, wm__print_saved_text, &run->map, WM__SIZE(*texts));
}

static wm_status reduce_all(wm_run *run) {
    if (!run->sorted.batches.buffer.size && !wm__saves_reduce(run))
        return WM_OK;
    wm__sort_batches(run->sorted.batches.items, WM__SIZE(run->sorted.batches));
    if (!run->exec.info.groups)
        return print_saved_text(run);
    wm__executor *primary = &run->exec.executors[WM__PRIMARY];
    primary->tuning.range_bytes = primary->reduce_range_bytes;
    begin_pass_over_runs(run);
    for (uint64_t sets; (sets = wm__plan_merge_pass(&run->sorted)); begin_pass_over_runs(run))
        WM__TRY(merge_pass(run, sets));
    if (wm__saves_reduce(run)) {
        WM__TRY(wm__reduce_and_save(run));
        return print_saved_text(run);
    }
    WM__TRY(wm__run_workers(&run->exec, wm__plan_ranges, &run->reduce.plan, 1));
    WM__TRY(wm__run_workers(&run->exec, wm__reduce_ranges, &run->reduce,
                            WM__SIZE(run->reduce.plan.ranges)));
    return discard_runs(run);
}

// What has not been sent during map. A checkpoint keeps its runs until then.
static wm_status finish_shuffle(wm_run *run) {
    if (!run->exec.comm)
        return WM_OK;
    if (run->exec.settings.checkpoint.size)
        WM__TRY(run->exec.info.groups ? wm__shuffle_open(&run->shuffle)
                                      : wm__checkpoint_redistribute(&run->checkpoint));
    WM__TRY(wm__run_workers(&run->exec, wm__send_samples, &run->shuffle, 1));
    WM__TRY(wm__wait_for_edges(&run->shuffle));
    WM__TRY(wm__compare_answers(&run->exec, run->input.splitter.assigner.dealer.answers +
                                                run->shuffle.edges.answers));
    WM__TRY(wm__run_workers(&run->exec, wm__send_sorted_runs, &run->shuffle,
                            WM__SIZE(run->sorted.batches)));
    return wm__shuffle_finish(&run->shuffle);
}

// All ranks write the same columns.
static wm_status write_waiting_rows(wm_run *run) {
    wm__run_output *output = &run->output;
    wm__buffer own = {0};
    wm__gathered all = {0};
    wm_status status = wm__list_waiting_rows(output, &own);
    if (status == WM_OK && run->exec.comm)
        status = wm__allgather(run->exec.comm, own.data, own.size, &all);
    for (unsigned rank = 0; status == WM_OK && rank < wm__rank_info_of(run->exec.comm).ranks;
         rank++)
        status = wm__add_seen_columns(output,
                                      run->exec.comm ? wm__payload_of(&all, rank).bytes : own.data);
    wm__gathered_free(&all);
    wm__buffer_free(&own);
    WM__TRY(status);
    WM__TRY(wm__settle_seen_columns(output));
    return wm__run_workers(&run->exec, wm__write_waiting_rows, output,
                           WM__SIZE(output->waiting.texts));
}

static wm_status map_and_reduce(void *context) {
    wm_run *run = context;
    // The caller's thread only waits for this one.
    wm__use_track(wm__track_of(&run->exec, WM__CALLER));
    double *seconds = run->exec.share.so_far.seconds;
    wm__stopwatch start = wm__start_stopwatch(&run->exec);
    WM__TRY(map_all(run));
    seconds[WM__MAP_PHASE] = wm__seconds_worked(&run->exec, start);
    WM__TRY(run->exec.comm ? WM_OK : wm__check_json_names(&run->exec, &run->input.json_keys.names));
    WM__TRY(wm__note_hot_keys(&run->exec, &run->hot_keys));
    WM__TRY(finish_shuffle(run));
    WM__TRY(run->after_map.call ? run->after_map.call(run->after_map.context) : WM_OK);
    start = wm__start_stopwatch(&run->exec);
    WM__TRY(reduce_all(run));
    seconds[WM__REDUCE_PHASE] = wm__seconds_worked(&run->exec, start);
    return wm__needs_all_rows(&run->output) ? write_waiting_rows(run) : WM_OK;
}

// The caller's stack may be too small for a job.
wm_status wm__run_phases(wm_run *run) {
    WM__TRY(wm__thread_start(&run->exec.workers->thread, map_and_reduce, run));
    return wm__thread_join(&run->exec.workers->thread, WM_OK);
}
