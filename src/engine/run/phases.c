/* Takes the workers through map, regrouping and reduce. */
#include "engine/call/json_names.h"
#include "engine/run/run.h"

// What the host keeps of the memory for runs, so that a series of small runs asks for none.
#define SPARE_HOST_BYTES (256 * WM__MIB)

void wm__begin_phase(wm_run *run, wm_phase phase, uint64_t total_bytes) {
    run->done_bytes = 0;
    run->total_bytes = total_bytes;
    run->phase = (int)phase;
    wm__report_progress(run);
}

typedef struct {
    wm__worker *worker;
    void (*work)(wm__worker *worker);
} assignment;

static wm_status do_assignment(void *context) {
    const assignment *given = context;
    wm__track *earlier = wm__use_track(wm__track_of(given->worker->run, given->worker->index));
    given->worker->unit = 0;
    given->work(given->worker);
    wm__end_unit(given->worker);
    wm__use_track(earlier);
    return WM_OK;
}

// No more workers start than there are units, since each GPU lane costs time to open. This thread
// is the first.
static wm_status run_workers(wm_run *run, void (*work)(wm__worker *worker), uint64_t units) {
    assignment assignments[WM__MOST_WORKERS];
    uint64_t count = wm__min(run->nworkers, units);
    run->units_taken = 0;
    for (uint64_t i = 1; i < count; i++) {
        assignments[i] = (assignment){&run->workers[i], work};
        wm_status status =
            wm__thread_start(&run->workers[i].thread, do_assignment, &assignments[i]);
        if (status != WM_OK)
            wm__record_failure(run, 0, status);
    }
    if (count)
        do_assignment(&(assignment){run->workers, work});
    for (uint64_t i = 1; i < count; i++)
        wm__thread_join(&run->workers[i].thread, WM_OK);
    return wm__run_status(run);
}

bool wm__take_unit(wm__worker *worker, uint64_t units) {
    return worker->status == WM_OK && !worker->run->stop &&
           (worker->unit = worker->run->units_taken++) < units;
}

// Each epoch ends with all workers idle and a fold's table empty, so there are not many.
static uint64_t choose_epoch_bytes(const wm_run *run, uint64_t input_bytes) {
    enum { EPOCHS = 32, MOST_SPLITS_PER_WORKER = 256 };
    uint64_t round = run->least_workers * wm__seat_in(run->team).ranks * run->splitter.split_bytes;
    return wm__min(wm__max(input_bytes / EPOCHS, round), MOST_SPLITS_PER_WORKER * round);
}

static wm_status regroup(wm_run *run, uint64_t sets) {
    WM__TRY(run_workers(run, wm__regroup_runs, sets));
    wm__finish_regrouping(run);
    return WM_OK;
}

static wm_status map_all(wm_run *run) {
    uint64_t input_bytes = run->input_bytes;
    wm__splitter *splitter = &run->splitter;
    bool knows_size = input_bytes != UINT64_MAX && run->settings.limit == WM__UNSET;
    uint64_t known_bytes = knows_size ? input_bytes : 0;
    bool saves = run->settings.checkpoint.size;
    uint64_t full_splits =
        wm__min(input_bytes / splitter->split_bytes, run->nworkers) + run->inputs.remote_inputs;
    wm__begin_phase(run, WM_MAPPING, known_bytes);
    WM__TRY(saves ? WM_OK : wm__shuffle_open(run));
    WM__TRY(wm__begin_dealing(run, known_bytes,
                              run->info.groups && !run->info.combines && !run->reducers && !saves));
    while (!splitter->finished) {
        splitter->bytes_to_pause = saves ? choose_epoch_bytes(run, input_bytes) : UINT64_MAX;
        WM__TRY(run_workers(run, wm__map_splits, full_splits + 1));
        if (splitter->dealer.is_sampling) {
            WM__TRY(run_workers(run, wm__send_samples, 1));
            wm__splitter_rewind(splitter);
        }
        run->done_bytes += wm__seat_in(run->team).rank ? 0 : splitter->bytes_skipped;
        splitter->bytes_skipped = 0;
        if (run->info.combines) {
            for (int side = 0; side < WM__SIDES; side++)
                wm__fold_finish(&run->sides[side].fold);
            WM__TRY(run_workers(run, wm__drain_tables, splitter->splits));
        }
        if (saves)
            WM__TRY(wm__checkpoint_save(run));
        else if (run->regrouping.early && !splitter->finished)
            WM__TRY(regroup(run, wm__plan_early_regrouping(run)));
    }
    wm__splitter_close(splitter);
    return WM_OK;
}

static void begin_pass_over_runs(wm_run *run) {
    uint64_t bytes = 0;
    WM__EACH (const wm__batch, batch, run->runs)
        bytes += batch->bytes;
    wm__begin_phase(run, WM_REDUCING, bytes);
}

static void discard_spills(wm__worker *worker) {
    wm__disk_discard(&worker->writers[0]);
    wm__pool_trim(&worker->run->job->engine->cpu.kept, SPARE_HOST_BYTES);
}

// Giving back gigabytes takes one thread a good part of a second.
static wm_status discard_runs(wm_run *run) {
    wm__free_runs(&run->runs);
    bool many = run->disk.bytes || run->job->engine->cpu.kept.held_bytes > SPARE_HOST_BYTES;
    return run_workers(run, discard_spills, many ? run->nworkers : 0);
}

static wm_status reduce_all(wm_run *run) {
    wm__sort_runs((wm__batch *)run->runs.data, WM__LENGTH(run->runs, wm__batch));
    begin_pass_over_runs(run);
    if (!run->info.groups)
        return run_workers(run, wm__print_saved_text, WM__LENGTH(run->runs, wm__batch));
    for (uint64_t sets; (sets = wm__plan_regrouping(run)); begin_pass_over_runs(run))
        WM__TRY(regroup(run, sets));
    WM__TRY(run_workers(run, wm__plan_ranges, 1));
    WM__TRY(run_workers(run, wm__reduce_ranges, WM__LENGTH(run->plan.ranges, wm__range)));
    return discard_runs(run);
}

// What has not been sent during map. A checkpoint keeps its runs until then.
static wm_status finish_shuffle(wm_run *run) {
    if (!run->team)
        return WM_OK;
    if (run->settings.checkpoint.size)
        WM__TRY(run->info.groups ? wm__shuffle_open(run) : wm__checkpoint_deal_again(run));
    WM__TRY(run_workers(run, wm__send_samples, 1));
    WM__TRY(wm__wait_for_edges(run));
    WM__TRY(run_workers(run, wm__send_runs, WM__LENGTH(run->runs, wm__batch)));
    return wm__shuffle_finish(run);
}

static wm_status map_and_reduce(void *context) {
    wm_run *run = context;
    // The caller's thread only waits for this one.
    wm__use_track(wm__track_of(run, WM__CALLER));
    WM__TRY(map_all(run));
    WM__TRY(run->team ? WM_OK : wm__check_json_names(run));
    WM__TRY(wm__note_large_keys(run));
    WM__TRY(finish_shuffle(run));
    WM__TRY(run->after_map.call ? run->after_map.call(run->after_map.context) : WM_OK);
    return run->runs.size ? reduce_all(run) : WM_OK;
}

// The caller's stack may be too small for a job.
wm_status wm__run_phases(wm_run *run) {
    WM__TRY(wm__thread_start(&run->workers->thread, map_and_reduce, run));
    return wm__thread_join(&run->workers->thread, WM_OK);
}
