/* A run from start to end: list, compile, map, reduce, commit. */
#include "engine/run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

wm_status wm_run_create(wm_job *job, wm_run **run) {
    if (!(*run = malloc(sizeof **run)))
        return wm__fail_memory();
    **run = (wm_run){.job = job,
                     .splitter = WM__SPLITTER_INITIALIZER,
                     .disk = WM__DISK_INITIALIZER,
                     .checkpoint = WM__CHECKPOINT_INITIALIZER,
                     .oversize_lock = PTHREAD_MUTEX_INITIALIZER,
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

    WM__EACH (char *, name, run->input_names)
        WM__TRY(wm__list_inputs(*name, subfolders, &run->inputs));
    *bytes = 0;
    WM__EACH (const wm__input, input, run->inputs) {
        *bytes = input->is_stream || *bytes == UINT64_MAX ? UINT64_MAX : *bytes + input->size;
        run->listing_bytes += sizeof *input + wm__round_up(strlen(input->path) + 9, 16);
    }

    wm__splitter *splitter = &run->splitter;
    splitter->engine = run->job->engine, splitter->stop = &run->stop;
    splitter->next_input = (const wm__input *)run->inputs.data;
    splitter->end_input = (const wm__input *)wm__buffer_end(&run->inputs);
    splitter->format = (wm__text_format){settings->delimiter.data, settings->delimiter.size, 0};
    splitter->records_left = settings->limit;
    return WM_OK;
}

static wm_status fit_input_to_job(wm_run *run, uint64_t *input_bytes) {
    const char *job = run->job->name;
    wm__splitter *splitter = &run->splitter;
    if (run->info.generates == (run->input_names.size > 0))
        return wm__fail(WM_EARGUMENT,
                        run->info.generates ? "%s makes its own input; name only the output"
                                            : "%s needs an input and an output (a new folder, or "
                                              "-), as in: warpmill run wordcount books/ out/",
                        job);
    if ((splitter->format.record_bytes = run->info.record_bytes) && run->settings.delimiter.size)
        return wm__fail(WM_EARGUMENT, "%s reads records of a fixed size; leave out --delimiter",
                        job);
    if (run->info.generates) {
        WM__TRY(wm__count_rows(&run->settings, &splitter->end_row));
        splitter->end_row = wm__min(splitter->end_row, run->settings.limit);
        *input_bytes = splitter->end_row * WM__ROW_BYTES;
    }
    return WM_OK;
}

static wm_status load_job(wm_run *run, const wm__programs **programs, uint64_t *input_bytes) {
    uint64_t reducers = run->settings.reducers;
    WM__TRY(wm__job_load(run->job, reducers == 0, programs));
    run->info = *wm__cpu_job_info((*programs)->cpu);
    run->reducers = reducers == WM__UNSET ? 0 : (uint32_t)reducers;
    if (run->reducers && !run->info.groups)
        return wm__fail(WM_EARGUMENT,
                        "%s has only a map, so it has no reducers; leave out --reducers, or add "
                        ".sorted = true to its WM_JOB",
                        run->job->name);
    if (run->info.has_partition && reducers == WM__UNSET)
        wm__engine_say(run->job->engine, WM_NOTICE,
                       "the job's partition function is used only with --reducers N");
    return fit_input_to_job(run, input_bytes);
}

// Sets errno.
static bool is_writable_folder(const char *path) {
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISDIR(found.st_mode))
        return errno = ENOTDIR, false;
    return access(path, W_OK | X_OK) == 0;
}

// A folder in memory is passed over: the host's own memory has been used up by then.
static wm_status choose_temp_dirs(wm_run *run) {
    WM__EACH (char *, folder, run->settings.temp_dirs) {
        if (!is_writable_folder(*folder))
            return wm__fail_errno("use the --temp-dir", *folder);
        if (wm__is_on_disk(*folder))
            WM__TRY(wm__add_string(&run->disk.folders, *folder));
    }
    const char *usual[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "."};
    for (size_t i = 0; i < WM__COUNT(usual) && !run->settings.temp_dirs.size; i++)
        if (usual[i] && is_writable_folder(usual[i]) && wm__is_on_disk(usual[i]))
            return wm__add_string(&run->disk.folders, usual[i]);
    return WM_OK;
}

// Each epoch ends with all workers idle and a fold's table empty, so there are not many.
static uint64_t choose_epoch_bytes(const wm_run *run, uint64_t input_bytes) {
    enum { EPOCHS = 32, MOST_SPLITS_PER_WORKER = 256 };
    uint64_t round = run->nworkers * run->splitter.split_bytes;
    return wm__min(wm__max(input_bytes / EPOCHS, round), MOST_SPLITS_PER_WORKER * round);
}

static wm_status map_all(wm_run *run, uint64_t input_bytes) {
    wm__splitter *splitter = &run->splitter;
    bool knows_size = input_bytes != UINT64_MAX && run->settings.limit == WM__UNSET;
    bool saves = run->settings.checkpoint.size;
    uint64_t full_splits = wm__min(input_bytes / splitter->split_bytes, run->nworkers);
    begin_phase(run, WM_MAPPING, knows_size ? input_bytes : 0);
    while (!splitter->finished) {
        splitter->bytes_to_pause = saves ? choose_epoch_bytes(run, input_bytes) : UINT64_MAX;
        WM__TRY(run_workers(run, wm__map_splits, full_splits + 1));
        run->done_bytes += splitter->bytes_skipped;
        splitter->bytes_skipped = 0;
        if (run->info.combines) {
            for (int side = 0; side < WM__SIDES; side++)
                wm__fold_finish(&run->sides[side].fold);
            WM__TRY(run_workers(run, wm__drain_tables, splitter->splits));
        }
        if (saves)
            WM__TRY(wm__checkpoint_save(run));
    }
    wm__splitter_close(splitter);
    return WM_OK;
}

static void begin_pass_over_runs(wm_run *run) {
    uint64_t bytes = 0;
    WM__EACH (const wm__batch, batch, run->runs)
        bytes += batch->bytes;
    begin_phase(run, WM_REDUCING, bytes);
}

static void discard_spills(wm__worker *worker) {
    wm__disk_discard(&worker->writers[0]);
}

static wm_status reduce_all(wm_run *run) {
    wm__sort_runs(&run->runs);
    begin_pass_over_runs(run);
    if (!run->info.groups)
        return run_workers(run, wm__print_saved_text, WM__LENGTH(run->runs, wm__batch));
    for (uint64_t sets; (sets = wm__plan_regrouping(run)); begin_pass_over_runs(run)) {
        WM__TRY(run_workers(run, wm__regroup_runs, sets));
        wm__drop_empty_runs(run);
    }
    WM__TRY(run_workers(run, wm__plan_ranges, 1));
    WM__TRY(run_workers(run, wm__reduce_ranges, WM__LENGTH(run->plan.ranges, wm__range)));
    return run_workers(run, discard_spills, run->disk.bytes ? run->nworkers : 0);
}

static wm_status commit(wm_run *run) {
    bool to_folder = !run->parts.to_standard_output, saves = run->settings.checkpoint.size;
    WM__TRY(wm__parts_finish(run));
    WM__TRY(wm__make_summary(run));
    if (to_folder && saves)
        WM__TRY(wm__checkpoint_note_output(run));
    if (to_folder)
        WM__TRY(wm__output_commit(&run->output, run->settings.mark_success, run->settings.sync));
    // The job has succeeded, and the next run would tidy up.
    if (saves && wm__checkpoint_finish(run) != WM_OK)
        wm__engine_say(run->job->engine, WM_NOTICE, "%s", wm_last_error());
    return WM_OK;
}

static wm_status execute(wm_run *run, const char *output) {
    const wm__programs *programs;
    uint64_t input_bytes;
    bool finished = false;
    if (!*output)
        return wm__fail(WM_EARGUMENT, "the output's name is empty; name a folder, or -");
    run->parts.to_standard_output = strcmp(output, "-") == 0;
    WM__TRY(wm__engine_start(run->job->engine));
    WM__TRY(list_inputs(run, &input_bytes));
    WM__TRY(choose_temp_dirs(run));
    WM__TRY(load_job(run, &programs, &input_bytes));
    if (run->settings.checkpoint.size)
        WM__TRY(wm__checkpoint_open(run, output, &finished));
    if (finished) {
        wm__engine_say(run->job->engine, WM_NOTICE,
                       "the checkpoint shows that %s is already this job's output", output);
        return WM_OK;
    }
    if (!run->parts.to_standard_output)
        WM__TRY(wm__output_begin(&run->output, output, run->settings.overwrite, &run->inputs));
    WM__TRY(wm__set_up_sides(run, programs, input_bytes));
    WM__TRY(wm__parts_init(run));
    WM__TRY(run_workers(run, wm__upload_settings, 1));
    WM__TRY(map_all(run, input_bytes));
    if (run->runs.size)
        WM__TRY(reduce_all(run));
    return commit(run);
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
    // Closing the files frees their space at once.
    WM__EACH (wm__batch, batch, run->runs)
        if (batch->tier != WM__ON_DISK)
            wm__batch_free(batch);
    wm__buffer_free(&run->runs);
    wm__disk_free(&run->disk);
    wm__checkpoint_close(&run->checkpoint);
    wm__free_sides(run);
    return status;
}
