/* A run from start to end: list, compile, resume, run the phases, commit. */
#include "engine/run/run.h"

#include "base/files.h"
#include "engine/call/json_names.h"
#include "engine/core/hadoop_options.h"
#include "engine/input/arrow_splits.h"
#include "engine/profile/paths.h"
#include "engine/run/flow.h"
#include "engine/run/misspellings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

wm_status wm_run_create(wm_job *job, wm_run **run) {
    if (!(*run = malloc(sizeof **run)))
        return wm__fail_memory();
    **run = (wm_run){.job = job,
                     .access = WM__ACCESS_INITIALIZER(&(*run)->stop),
                     .shuffle.lock = PTHREAD_MUTEX_INITIALIZER,
                     .splitter = WM__SPLITTER_INITIALIZER,
                     .disk = WM__DISK_INITIALIZER,
                     .checkpoint = WM__CHECKPOINT_INITIALIZER,
                     .skipped.lock = PTHREAD_MUTEX_INITIALIZER,
                     .key_sample.lock = PTHREAD_MUTEX_INITIALIZER,
                     .report_lock = PTHREAD_MUTEX_INITIALIZER,
                     .settings_lock = PTHREAD_MUTEX_INITIALIZER,
                     .oversize_lock = PTHREAD_MUTEX_INITIALIZER,
                     .output = WM__OUTPUT_INITIALIZER,
                     .known_parameters = WM__NAME_SET_INITIALIZER,
                     .json_keys = WM__NAME_SET_INITIALIZER,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .failed_unit = UINT64_MAX};
    wm_status status = wm__run_settings_init(&(*run)->settings);
    if (status == WM_OK && job->is_packed)
        status = wm__define_packed(job, *run);
    if (status != WM_OK)
        wm_run_destroy(*run), *run = NULL;
    return status;
}

void wm_run_destroy(wm_run *run) {
    if (!run)
        return;
    wm__run_settings_free(&run->settings);
    wm__release_all(&run->sources);
    wm__buffer_free(&run->unlimited), wm__buffer_free(&run->output_url);
    wm__strings_free(&run->side_names);
    wm__release_all(&run->side_sources);
    wm_data_destroy(run->result);
    wm__access_free(&run->access);
    wm__sealer_free(&run->parts.sealer), wm__catalog_free(&run->parts.side_files);
    wm__buffer_free(&run->parts.chains);
    wm__buffer_free(&run->parts.stretches);
    free(run->traffic);
    wm__buffer_free(&run->encoding.header);
    wm__skipped_free(&run->skipped);
    wm__buffer_free(&run->counters);
    wm__buffer_free(&run->suspects), wm__buffer_free(&run->key_sample.samples);
    wm__buffer_free(&run->summary);
    wm__strings_free(&run->group_names);
    wm__name_set_free(&run->known_parameters);
    wm__name_set_free(&run->json_keys);
    free(run);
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

// With the run's lock held.
static wm__progress own_progress(const wm_run *run) {
    if (!run->step)
        return (wm__progress){(uint64_t)run->phase, run->done_bytes, run->total_bytes};
    pthread_mutex_lock(&run->step->lock);
    wm__progress progress = own_progress(run->step);
    pthread_mutex_unlock(&run->step->lock);
    return progress;
}

wm_phase wm_run_progress(const wm_run *run, uint64_t *done_bytes, uint64_t *total_bytes) {
    pthread_mutex_lock((pthread_mutex_t *)&run->lock);
    wm__progress all = own_progress(run);
    // Every rank knows all of the input, but only its own pairs.
    if (run->others.phase == all.phase)
        all.done += run->others.done,
            all.total += all.phase == WM_REDUCING && !run->job->stream ? run->others.total : 0;
    pthread_mutex_unlock((pthread_mutex_t *)&run->lock);
    *total_bytes = all.total, *done_bytes = all.total ? wm__min(all.done, all.total) : all.done;
    return (wm_phase)all.phase;
}

void wm_run_on_progress(wm_run *run,
                        void (*report)(void *context, wm_phase phase, uint64_t done_bytes,
                                       uint64_t total_bytes),
                        void *context) {
    run->report = report, run->report_context = context;
}

wm_run *wm__outermost(wm_run *run) {
    while (run->whole)
        run = run->whole;
    return run;
}

void wm__report_progress(wm_run *run) {
    uint64_t done, total;
    wm__read_gauges(run);
    run = wm__outermost(run);
    if (!run->report)
        return;
    pthread_mutex_lock(&run->report_lock);
    wm_phase phase = wm_run_progress(run, &done, &total);
    run->report(run->report_context, phase, done, total);
    pthread_mutex_unlock(&run->report_lock);
}

void wm_run_cancel(wm_run *run) {
    wm__record_failure(run, 0, wm__fail(WM_ESTOPPED, "the run was cancelled"));
}

void wm_run_abandon(wm_run *run) {
    // Cancelling first ends any wait for a server.
    wm_run_cancel(run);
    pthread_mutex_lock(&run->lock);
    if (run->step)
        wm_run_abandon(run->step);
    if (run->on_abandon.call)
        run->on_abandon.call(run->on_abandon.context);
    wm__output_discard(&run->output);
    pthread_mutex_unlock(&run->lock);
}

static bool all_are_pairs(const wm__buffer *sources) {
    WM__EACH (wm_data *const, source, *sources)
        if ((*source)->kind != WM__PAIRS)
            return false;
    return sources->size > 0;
}

wm__variant wm__choose_variant(const wm__run_settings *settings, wm__target target, bool only_pairs,
                               bool reads_columns) {
    return (wm__variant){settings->reducers == 0 && !settings->stage ? WM__MAP_ONLY
                                                                     : settings->stage,
                         target == WM__TO_PAIRS || settings->is_sequence, .only_pairs = only_pairs,
                         .reads_columns = reads_columns};
}

static wm_status refuse_reducers(const wm_job *job) {
    return wm__fail(WM_EARGUMENT, "%s has only a map, so it cannot reduce; run no reducers",
                    job->name);
}

wm_status wm__check_stage(const wm_job *job, wm__stage stage, const wm__job_info *info) {
    return stage < WM__REDUCE_TASK || info->groups ? WM_OK : refuse_reducers(job);
}

static wm_status load_job(wm_run *run, const wm__programs **programs) {
    uint64_t reducers = run->settings.reducers;
    wm__variant variant =
        wm__choose_variant(&run->settings, run->parts.target, all_are_pairs(&run->sources),
                           wm__any_has_columns(&run->sources));
    variant.writes_escaped = run->parts.is_for_step;
    WM__TRY(wm__job_load(run->job, variant, programs));
    WM__TRY(wm__share_gpu(run->job->engine, run->team));
    run->info = *wm__cpu_job_info((*programs)->cpu);
    run->reducers = reducers == WM__UNSET ? 0 : (uint32_t)reducers;
    WM__TRY(wm__check_stage(run->job, variant.stage, &run->info));
    if (run->settings.task_parts && !run->info.hands_on)
        return refuse_reducers(run->job);
    if (run->reducers && !run->info.groups)
        return wm__fail(WM_EARGUMENT,
                        "%s has only a map, so it has no reducers; leave out --reducers, or add "
                        ".sorted = true to its WM_JOB",
                        run->job->name);
    if (run->info.has_partition && reducers == WM__UNSET && !variant.stage)
        wm__engine_say(run->job->engine, WM_NOTICE,
                       "the job's partition function is used only with --reducers N");
    WM__TRY(wm__choose_encoding(run));
    WM__TRY(wm__fit_sources(run));
    // Escapes are rare, so a job is compiled to read them only once there are some.
    WM__EACH (wm_data *const, source, run->sources)
        variant.reads_escaped |= (*source)->is_escaped;
    if (!variant.reads_escaped)
        return WM_OK;
    WM__TRY(wm__job_load(run->job, variant, programs));
    run->info = *wm__cpu_job_info((*programs)->cpu);
    return WM_OK;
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

const char *wm__temp_dir(const wm_run *run) {
    return run->disk.folders.size ? *(char **)run->disk.folders.data : NULL;
}

wm_status wm__prepare_run(wm_run *run) {
    WM__TRY(wm__take_keys(run));
    WM__TRY(wm__engine_start(run->job->engine));
    return choose_temp_dirs(run);
}

static wm_status begin_output(wm_run *run, const char *output) {
    if (!output || run->parts.target != WM__TO_FOLDER || run->parts.output == &run->output)
        return WM_OK;
    run->parts.output = &run->output;
    return wm__begin_output_together(run, &run->output, output, run->recipients);
}

static wm_status begin_result(wm_run *run) {
    char name[PATH_MAX];
    wm_engine *engine = run->job->engine;
    if (run->parts.target == WM__TO_PAIRS && !run->info.output.spell_key)
        run->parts.target = WM__TO_TEXT;
    // The ranks' texts come together on rank 0, which prints them.
    if ((run->parts.prints = run->team && run->parts.target == WM__TO_STANDARD_OUTPUT))
        run->parts.target = WM__TO_TEXT;
    WM__TRY(wm__format_path(name, "the result of %.1000s", run->job->name));
    const bool is_text = run->parts.target == WM__TO_TEXT;
    if (!is_text && run->parts.target != WM__TO_PAIRS)
        return WM_OK;
    WM__TRY(is_text ? wm__create_text(engine, name, wm__temp_dir(run), &run->result)
                    : wm__data_create(engine, WM__PAIRS, name, &run->result));
    run->result->disk.is_secret = run->disk.is_secret;
    WM__TRY(wm__add_strings(&run->result->disk.folders, &run->disk.folders));
    return is_text ? WM_OK : wm__spell_type(&run->info.output, &run->result->type);
}

static wm_status commit(wm_run *run) {
    bool to_folder = run->parts.output == &run->output, saves = run->settings.checkpoint.size;
    if (!run->whole) {
        wm__tell_of_unread_parameters(run);
        WM__TRY(wm__count_skipped(run));
        WM__TRY(wm__save_traffic(run));
        WM__TRY(wm__finish_timeline(run));
    }
    WM__TRY(to_folder ? wm__finish_output_together(run, &run->output) : WM_OK);
    if (wm__seat_in(run->team).rank)
        return WM_OK;
    if (to_folder && saves)
        WM__TRY(wm__checkpoint_note_output(run));
    if (to_folder)
        WM__TRY(wm__output_commit(&run->output));
    // The job has succeeded, and the next run would tidy up.
    if (saves && wm__checkpoint_finish(run) != WM_OK)
        wm__engine_say(run->job->engine, WM_NOTICE, "%s", wm_last_error());
    return WM_OK;
}

static wm_status run_job(wm_run *run, const char *output) {
    const wm__programs *programs;
    bool finished = false;
    WM__TRY(load_job(run, &programs));
    if (run->settings.checkpoint.size)
        WM__TRY(wm__checkpoint_open(run, output, &finished));
    if (finished) {
        wm__engine_say(run->job->engine, WM_NOTICE,
                       "the checkpoint shows that %s is already this job's output", output);
        // A kill may have left the output that it replaced. The job has succeeded either way.
        if (!wm__seat_in(run->team).rank)
            (void)wm__output_sweep(&run->output, output, &run->access);
        return WM_OK;
    }
    WM__TRY(begin_output(run, output));
    WM__TRY(begin_result(run));
    WM__TRY(wm__bind_side_data(run));
    WM__TRY(wm__set_up_sides(run, programs));
    WM__TRY(wm__agree(run, run->nworkers));
    WM__TRY(wm__copy_side_data(run));
    WM__TRY(wm__parts_init(run));
    WM__TRY(wm__run_phases(run));
    WM__TRY(run->team ? WM_OK : wm__check_sums(&run->sums, run->job->name));
    WM__TRY(wm__parts_finish(run));
    WM__TRY(wm__conclude(run));
    WM__TRY(run->team ? wm__check_json_names(run) : WM_OK);
    if (run->parts.target == WM__TO_TEXT) {
        run->result->is_from_step = run->parts.is_for_step;
        run->result->is_escaped = run->totals.escaping_attempts > 0;
    }
    wm__note_parameters_read(run);
    WM__TRY(wm__make_summary(run));
    return commit(run);
}

static wm_status run_whole(wm_run *run, const char *output) {
    if (output && !*output)
        return wm__fail(WM_EARGUMENT, "the output's name is empty; name a folder, or -");
    if (run->settings.checkpoint.size && (!output || wm__has_steps(run->job)))
        return wm__fail(WM_EARGUMENT, "--checkpoint saves one job that writes files; leave it out, "
                                      "or run the jobs one at a time");
    if (run->settings.checkpoint.size &&
        (run->settings.most_bad_records || run->settings.skip_bad_files))
        return wm__fail(WM_EARGUMENT, "a checkpoint does not save what was skipped; leave out "
                                      "--checkpoint, or --skip-bad and --skip-bad-files");
    if (run->settings.stage && (run->settings.checkpoint.size || wm__has_steps(run->job)))
        return wm__fail(WM_EARGUMENT,
                        "a task is one stage of one job, and has no checkpoint; name a .c file, or "
                        "an example that is one");
    if (!run->whole)
        WM__TRY(wm__refuse_unhonoured(&run->settings, run->job->stream));
    WM__TRY(wm__prepare_run(run));
    if (run->job->qualify)
        WM__TRY(run->job->qualify(run, &output));
    run->parts.only_appends |= run->recipients || (output && wm__is_url(output));
    WM__TRY(wm__list_sources(run));
    if (!run->whole)
        WM__TRY(wm__check_accounts(run, output));
    // Only rank 0 has standard input, and only one reader can have a pipe. Once it is saved, the
    // output could no longer tell that it is one of its own old files.
    if (run->team && !run->whole && run->input_bytes == UINT64_MAX) {
        WM__TRY(begin_output(run, output));
        WM__TRY(wm__save_pipes(run));
    }
    if (!wm__has_steps(run->job))
        return run_job(run, output);
    WM__TRY(begin_output(run, output));
    WM__TRY(run->job->stream ? run->job->stream(run) : wm__run_steps(run));
    return commit(run);
}

static void stop_for_team(void *run, wm_status status) {
    wm__record_failure(run, 0, status);
}

static void share_progress(void *context) {
    wm_run *run = context;
    wm__progress others;
    pthread_mutex_lock(&run->lock);
    wm__progress own = own_progress(run);
    pthread_mutex_unlock(&run->lock);
    wm__share_progress(run->team, own, &others);
    pthread_mutex_lock(&run->lock);
    run->others = others;
    pthread_mutex_unlock(&run->lock);
}

// `output` is NULL for a result, and for a step that has no folder of its own.
static wm_status execute(wm_run *run, wm__target target, const char *output) {
    if (run->executed)
        return wm__fail(WM_EARGUMENT, "a run executes once; create another");
    WM__TRY(wm__take_engine_back(run->job->engine));
    run->executed = true, run->parts.target = target;
    if (!run->whole)
        wm__watch_parameters(run);
    run->team = run->whole ? run->team : run->job->engine->team;
    wm_status status =
        wm__begin_work(run->team, &(wm__watcher){stop_for_team, share_progress, run});
    if (status == WM_OK && !run->whole)
        status = wm__open_timeline(run);
    wm__track *earlier = wm__use_track(wm__track_of(run, WM__CALLER));
    if (status == WM_OK)
        status = run_whole(run, output);
    wm__use_track(earlier);
    wm__close_timeline(&run->timeline);
    wm__shuffle_close(&run->shuffle);
    const bool has_committed =
        status == WM_OK && target == WM__TO_FOLDER && !run->whole && !wm__seat_in(run->team).rank;
    if ((status = wm__end_work(run->team, status)) != WM_OK && has_committed)
        wm__describe("%s; the output is complete all the same", wm_last_error());
    wm__splitter_free(&run->splitter);
    wm__output_close(&run->output);
    wm__scratch_close(run->parts.withheld);
    wm__input_list_free(&run->inputs);
    wm__close_connections(&run->access);
    wm__plan_free(&run->plan);
    wm__free_runs(&run->runs);
    wm__disk_free(&run->disk);
    wm__checkpoint_close(&run->checkpoint);
    wm__free_sides(run);
    wm__release_all(&run->sources);
    wm__release_all(&run->side_sources);
    wm__release_all(&run->side_data);
    if (status != WM_OK)
        wm_data_destroy(run->result), run->result = NULL;
    if (!run->whole)
        run->phase = WM_FINISHED;
    if (!run->whole && status == WM_OK)
        wm__report_progress(run);
    return status;
}

wm_status wm_run_execute(wm_run *run, const char *output) {
    return execute(run, strcmp(output, "-") == 0 ? WM__TO_STANDARD_OUTPUT : WM__TO_FOLDER, output);
}

wm_status wm_run_collect(wm_run *run, wm_form form, wm_data **result) {
    wm_status status = execute(run, form == WM_AS_PAIRS ? WM__TO_PAIRS : WM__TO_TEXT, NULL);
    *result = run->result, run->result = NULL;
    return status;
}

wm_status wm__create_step(wm_run *whole, wm_job *job, wm_run **step) {
    enum { MOST_DEPTH = 16 };
    int depth = 0;
    *step = NULL;
    for (const wm_run *above = whole->whole; above; above = above->whole)
        if (++depth >= MOST_DEPTH)
            return wm__fail(WM_EJOB,
                            "flows lie over %d deep inside each other; does one run itself?",
                            MOST_DEPTH);
    WM__TRY(wm_run_create(job, step));
    (*step)->whole = whole, (*step)->team = whole->team;
    return wm__inherit(&(*step)->settings, &whole->settings, WM__EVERY_STEP);
}

static void set_step(wm_run *whole, wm_run *step) {
    pthread_mutex_lock(&whole->lock);
    whole->step = step;
    pthread_mutex_unlock(&whole->lock);
}

static wm_status execute_inside(wm_run *step, wm__target target, const char *output) {
    set_step(step->whole, step);
    wm_status status = wm__run_status(step->whole);
    if (status == WM_OK)
        status = execute(step, target, output);
    set_step(step->whole, NULL);
    return status;
}

wm_status wm__execute_step(wm_run *step, wm__target target) {
    return execute_inside(step, target, NULL);
}

wm_status wm__execute_step_into(wm_run *step, const char *folder) {
    return execute_inside(step, WM__TO_FOLDER, folder);
}

wm_status wm__execute_last_step(wm_run *step) {
    wm_run *whole = step->whole;
    step->parts.output = whole->parts.output, step->recipients = whole->recipients;
    step->parts.only_appends = whole->parts.only_appends;
    step->parts.is_for_step = whole->parts.is_for_step;
    step->parts.has_old_names = whole->parts.has_old_names;
    WM__TRY(wm__inherit(&step->settings, &whole->settings, WM__WRITING_STEP));
    WM__TRY(wm__execute_step(step, whole->parts.target));
    whole->result = step->result, step->result = NULL;
    return WM_OK;
}
