/* A run from start to end: list, compile, map, reduce, commit. */
#include "engine/run.h"

#include <stdlib.h>
#include <string.h>

wm_status wm_run_create(wm_job *job, wm_run **run) {
    if (!(*run = malloc(sizeof **run)))
        return wm__fail_memory();
    **run = (wm_run){.job = job,
                     .splitter = {.lock = PTHREAD_MUTEX_INITIALIZER},
                     .output = WM__OUTPUT_INITIALIZER,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .failed_unit = UINT64_MAX};
    wm_status status = wm__run_settings_init(&(*run)->settings);
    if (status != WM_OK)
        wm_run_destroy(*run), *run = NULL;
    return status;
}

void wm_run_destroy(wm_run *run) {
    if (!run)
        return;
    wm__run_settings_free(&run->settings);
    wm__strings_free(&run->input_names);
    wm__inputs_free(&run->inputs);
    wm__buffer_free(&run->parts.chains);
    wm__buffer_free(&run->counters);
    wm__buffer_free(&run->suspects);
    wm__buffer_free(&run->summary);
    free(run);
}

wm_status wm_run_add_input(wm_run *run, const char *input) {
    return wm__add_string(&run->input_names, input);
}

wm_status wm_run_set(wm_run *run, const char *option, const char *value) {
    return wm__set_run_option(&run->settings, option, value);
}

wm_status wm_run_define(wm_run *run, const char *name, const char *value) {
    return wm__define(&run->settings, name, value);
}

const char *wm_run_device(const wm_run *run) {
    const wm__device *device = run->sides[WM__MAIN].device;
    return device ? device->info.name : "no device";
}

wm_phase wm_run_progress(const wm_run *run, uint64_t *done_bytes, uint64_t *total_bytes) {
    *total_bytes = run->total_bytes;
    *done_bytes = *total_bytes ? wm__min(run->done_bytes, *total_bytes) : run->done_bytes;
    return (wm_phase)run->phase;
}

void wm_run_abandon(wm_run *run) {
    wm__output_discard(&run->output);
    wm__record_failure(run, 0, wm__fail(WM_ESTOPPED, "the run was abandoned"));
}

static void begin_phase(wm_run *run, wm_phase phase, uint64_t total_bytes) {
    run->done_bytes = 0;
    run->total_bytes = total_bytes;
    run->phase = (int)phase;
}

typedef struct {
    wm__worker *worker;
    void (*work)(wm__worker *worker);
} assignment;

static wm_status do_assignment(void *context) {
    const assignment *given = context;
    given->worker->unit = 0;
    given->work(given->worker);
    wm__end_unit(given->worker);
    return WM_OK;
}

// No more workers start than there are units, since each GPU lane costs time to open.
static wm_status run_workers(wm_run *run, void (*work)(wm__worker *worker), uint64_t units) {
    assignment assignments[WM__MOST_WORKERS];
    uint64_t count = wm__min(run->nworkers, units);
    for (uint64_t i = 0; i < count; i++) {
        assignments[i] = (assignment){&run->workers[i], work};
        wm_status status =
            wm__thread_start(&run->workers[i].thread, do_assignment, &assignments[i]);
        if (status != WM_OK)
            wm__record_failure(run, 0, status);
    }
    for (uint64_t i = 0; i < count; i++)
        wm__thread_join(&run->workers[i].thread, WM_OK);
    return wm__run_status(run);
}

// `*bytes` is UINT64_MAX if a stream makes it unknown.
static wm_status list_inputs(wm_run *run, uint64_t *bytes) {
    const wm__run_settings *settings = &run->settings;
    wm__subfolders subfolders = settings->recursive         ? WM__ENTER_FOLDERS
                                : settings->skip_subfolders ? WM__SKIP_FOLDERS
                                                            : WM__REFUSE_FOLDERS;
    if (!run->input_names.size)
        return wm__fail(WM_EARGUMENT, "the run has no input; add one");
    WM__EACH (char *, name, run->input_names)
        WM__TRY(wm__list_inputs(*name, subfolders, &run->inputs));
    *bytes = 0;
    WM__EACH (const wm__input, input, run->inputs)
        *bytes = input->is_stream || *bytes == UINT64_MAX ? UINT64_MAX : *bytes + input->size;

    wm__splitter *splitter = &run->splitter;
    splitter->engine = run->job->engine, splitter->stop = &run->stop;
    splitter->next_input = (const wm__input *)run->inputs.data;
    splitter->end_input = (const wm__input *)wm__buffer_end(&run->inputs);
    splitter->format = (wm__text_format){settings->delimiter.data, settings->delimiter.size};
    splitter->record_bytes = settings->record_bytes, splitter->records_left = settings->limit;
    return WM_OK;
}

static wm_status load_job(wm_run *run, uint64_t input_bytes) {
    const wm__programs *programs;
    uint64_t reducers = run->settings.reducers;
    WM__TRY(wm__job_load(run->job, reducers == 0, &programs));
    run->info = *wm__cpu_job_info(programs->cpu);
    run->reducers = reducers == WM__UNSET ? 0 : (uint32_t)reducers;
    if (run->reducers && !run->info.groups)
        return wm__fail(WM_EARGUMENT,
                        "%s has only a map, so it has no reducers; leave out --reducers, or add "
                        ".sorted = true to its WM_JOB",
                        run->job->name);
    if (run->info.has_partition && reducers == WM__UNSET)
        wm__engine_say(run->job->engine, WM_NOTICE,
                       "the job's partition function is used only with --reducers N");
    return wm__set_up_sides(run, programs, input_bytes);
}

static wm_status map_and_reduce(wm_run *run, uint64_t input_bytes) {
    WM__TRY(wm__parts_init(run));
    WM__TRY(run_workers(run, wm__upload_settings, 1));
    bool knows_size = input_bytes != UINT64_MAX && run->settings.limit == WM__UNSET;
    begin_phase(run, WM_MAPPING, knows_size ? input_bytes : 0);
    uint64_t full_splits = wm__min(input_bytes / run->splitter.split_bytes, run->nworkers);
    WM__TRY(run_workers(run, wm__map_splits, full_splits + 1));
    wm__splitter_close(&run->splitter);
    if (run->info.combines) {
        for (int side = 0; side < WM__SIDES; side++)
            wm__fold_finish(&run->sides[side].fold);
        WM__TRY(run_workers(run, wm__drain_tables, run->splitter.splits));
    }
    if (run->runs.size) {
        WM__TRY(run_workers(run, wm__plan_ranges, 1));
        begin_phase(run, WM_REDUCING, run->plan.bytes);
        WM__TRY(run_workers(run, wm__reduce_ranges, WM__LENGTH(run->plan.ranges, wm__range)));
    }
    return wm__parts_finish(run);
}

static wm_status execute(wm_run *run, const char *output) {
    uint64_t input_bytes;
    if (!*output)
        return wm__fail(WM_EARGUMENT, "the output's name is empty; name a folder, or -");
    bool to_folder = !(run->parts.to_standard_output = strcmp(output, "-") == 0);
    WM__TRY(wm__engine_start(run->job->engine));
    WM__TRY(list_inputs(run, &input_bytes));
    if (to_folder)
        WM__TRY(wm__output_begin(&run->output, output, run->settings.overwrite, &run->inputs));
    WM__TRY(load_job(run, input_bytes));
    WM__TRY(map_and_reduce(run, input_bytes));
    WM__TRY(wm__make_summary(run));
    return to_folder ? wm__output_commit(&run->output, run->settings.mark_success) : WM_OK;
}

wm_status wm_run_execute(wm_run *run, const char *output) {
    if (run->executed)
        return wm__fail(WM_EARGUMENT, "a run executes once; create another");
    run->executed = true;
    wm_status status = execute(run, output);
    run->phase = WM_FINISHED;
    wm__splitter_close(&run->splitter);
    wm__output_close(&run->output);
    wm__plan_free(&run->plan);
    WM__EACH (wm__batch, batch, run->runs)
        wm__batch_free(batch);
    wm__buffer_free(&run->runs);
    wm__free_sides(run);
    return status;
}
