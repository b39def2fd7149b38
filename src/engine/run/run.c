/* A run from start to end: list, compile, resume, run the phases, commit. */
#include "engine/run/run.h"

#include "base/files.h"
#include "engine/call/crash.h"
#include "engine/call/json_names.h"
#include "engine/core/hadoop_options.h"
#include "engine/distributed/agree.h"
#include "engine/distributed/datasets.h"
#include "engine/distributed/results.h"
#include "engine/exec/failure.h"
#include "engine/exec/progress.h"
#include "engine/exec/shares.h"
#include "engine/exec/worker.h"
#include "engine/output/commit.h"
#include "engine/profile/paths.h"
#include "engine/profile/timeline.h"
#include "engine/profile/traffic.h"
#include "engine/run/budgets.h"
#include "engine/run/flows/flow.h"
#include "engine/run/inputs.h"
#include "engine/run/kept_format.h"
#include "engine/run/misspellings.h"
#include "engine/run/phases.h"
#include "engine/run/python_run.h"
#include "engine/run/spool.h"
#include "engine/run/summary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static wm_status define_packed(const wm_job *job, wm_run *run) {
    char *const *strings = job->engine->pack.definition.items;
    for (size_t i = 1; i < WM__SIZE(job->engine->pack.definition); i += 2)
        WM__TRY(wm_run_define(run, strings[i], strings[i + 1]));
    return WM_OK;
}

// Gives each layer the layers below it that it uses.
static void connect_layers(wm_run *run) {
    wm__exec *exec = &run->exec;
    exec->failure.describe_work = wm__describe_work;
    run->skipped = (wm__bad_records){exec, .lock = PTHREAD_MUTEX_INITIALIZER};
    run->input = (wm__run_inputs){
        exec, .splitter = WM__SPLITTER_INITIALIZER, .json_keys.names = WM__NAME_SET_INITIALIZER,
        .columns.lock = PTHREAD_MUTEX_INITIALIZER, .rows.lock = PTHREAD_MUTEX_INITIALIZER};
    run->input.splitter.columns = &run->input.columns;
    run->input.splitter.rows = &run->input.rows;
    run->input.splitter.exec = exec;
    run->input.splitter.skipped = &run->skipped;
    run->input.splitter.json_keys = &run->input.json_keys;
    run->call = (wm__call_inputs){exec, &run->skipped, .settings_lock = PTHREAD_MUTEX_INITIALIZER,
                                  .labels = &run->output.table.labels};
    run->sorted = (wm__sorted_runs){.exec = exec};
    run->output = (wm__run_output){
        exec, .table = {.source = &run->input.rows, .lock = PTHREAD_MUTEX_INITIALIZER},
        .waiting.lock = PTHREAD_MUTEX_INITIALIZER, .own_folder = WM__OUTPUT_INITIALIZER};
    run->shuffle = (wm__shuffle){exec, &run->sorted, .lock = PTHREAD_MUTEX_INITIALIZER};
    run->checkpoint = (wm__checkpoint){exec,
                                       &run->input,
                                       &run->output,
                                       &run->sorted,
                                       .folder_fd = -1,
                                       .lock_fd = -1,
                                       .disk = WM__DISK_INITIALIZER};
    run->hot_keys = (wm__key_sample){.lock = PTHREAD_MUTEX_INITIALIZER};
    run->map = (wm__map_stage){exec,
                               &run->input,
                               &run->call,
                               &run->sorted,
                               &run->output,
                               &run->shuffle,
                               .hot_keys = &run->hot_keys};
    run->reduce = (wm__reduce_stage){&run->call,
                                     &run->output,
                                     {.runs = &run->sorted, .output = &run->output},
                                     .oversize_lock = PTHREAD_MUTEX_INITIALIZER};
}

wm_status wm_run_create(wm_job *job, wm_run **run) {
    if (!(*run = malloc(sizeof **run)))
        return wm__fail_memory();
    **run = (wm_run){.known_parameters = WM__NAME_SET_INITIALIZER};
    wm_status status = wm__exec_init(&(*run)->exec, job);
    connect_layers(*run);
    if (status == WM_OK && job->is_packed)
        status = define_packed(job, *run);
    if (status != WM_OK) {
        wm_run_destroy(*run);
        *run = NULL;
    }
    return status;
}

// Frees what only the execution needs. The counters and the result last until the run is destroyed.
static void free_working_state(wm_run *run) {
    wm__splitter_free(&run->input.splitter);
    wm__output_close(&run->output.own_folder);
    wm__scratch_close(run->output.withheld);
    wm__waiting_rows_free(&run->output.waiting);
    wm__input_list_free(&run->input.list);
    wm__close_connections(&run->exec.access);
    wm__plan_free(&run->reduce.plan);
    wm__free_batches(&run->sorted.batches);
    wm__disk_free(&run->exec.disk);
    wm__checkpoint_close(&run->checkpoint);
    wm__free_workers(&run->exec);
    for (int role = 0; role < WM__ROLES; role++)
        wm__fold_free(&run->map.folds[role]);
    wm__call_inputs_free(&run->call);
    wm__end_python(run->exec.job);
    wm__release_all(&run->sources);
    wm__release_all(&run->side_sources);
}

void wm_run_destroy(wm_run *run) {
    if (!run)
        return;
    wm__release_all(&run->sources);
    wm__release_all(&run->side_sources);
    wm__buffer_free(&run->unlimited.buffer);
    wm__buffer_free(&run->output_url);
    wm__name_set_free(&run->known_parameters);
    wm__strings_free(&run->input.side_names);
    wm__name_set_free(&run->input.json_keys.names);
    wm__catalog_free(&run->input.columns.names);
    wm__row_source_free(&run->input.rows);
    wm__bad_records_free(&run->skipped);
    wm__run_output_free(&run->output);
    wm__buffer_free(&run->hot_keys.samples.buffer);
    wm__exec_free(&run->exec);
    free(run);
}

wm_status wm_run_set(wm_run *run, const char *option, const char *value) {
    return wm__set_run_option(&run->exec.settings, option, value);
}

wm_status wm_run_define(wm_run *run, const char *name, const char *value) {
    return wm__define(&run->exec.settings, name, value);
}

const char *wm_run_device(const wm_run *run) {
    return wm__device_name(&run->exec);
}

wm_phase wm_run_progress(const wm_run *run, uint64_t *done_bytes, uint64_t *total_bytes) {
    return wm__read_progress(&run->exec, done_bytes, total_bytes);
}

void wm_run_on_progress(wm_run *run,
                        void (*report)(void *context, wm_phase phase, uint64_t done_bytes,
                                       uint64_t total_bytes),
                        void *context) {
    run->exec.progress.on_progress = report;
    run->exec.progress.context = context;
}

void wm_run_cancel(wm_run *run) {
    wm__record_failure(&run->exec, 0, wm__fail(WM_ESTOPPED, "the run was cancelled"));
}

void wm_run_abandon(wm_run *run) {
    // Cancelling first ends any wait for a server.
    wm_run_cancel(run);
    pthread_mutex_lock(&run->exec.lock);
    if (run->exec.step)
        wm_run_abandon(wm__run_of(run->exec.step));
    if (run->on_abandon.call)
        run->on_abandon.call(run->on_abandon.context);
    wm__output_discard(&run->output.own_folder);
    pthread_mutex_unlock(&run->exec.lock);
}

static bool all_are_pairs(const wm__data_list *sources) {
    WM__FOR (source, *sources)
        if ((*source)->kind != WM__PAIRS)
            return false;
    return sources->buffer.size > 0;
}

wm__variant wm__choose_variant(const wm__run_settings *settings, const wm__output_kind *kind,
                               bool only_pairs, bool reads_columns) {
    return (wm__variant){
        settings->reducers == 0 && !settings->stage ? WM__MAP_ONLY : settings->stage,
        kind->keeps_pairs || wm__writes_sequence(settings), .only_pairs = only_pairs,
        .writes_table = wm__writes_table(settings), .reads_columns = reads_columns};
}

static wm_status refuse_reducers(const wm_job *job) {
    return wm__fail(WM_EARGUMENT, "%s has only a map, so it cannot reduce; run no reducers",
                    job->name);
}

wm_status wm__check_stage(const wm_job *job, wm__stage stage, const wm__job_info *info) {
    return stage < WM__REDUCE_TASK || info->groups ? WM_OK : refuse_reducers(job);
}

static wm_status load_job(wm_run *run, const wm__programs **programs) {
    uint64_t reducers = run->exec.settings.reducers;
    wm__variant variant = wm__choose_variant(&run->exec.settings, run->output.kind,
                                             all_are_pairs(&run->sources), wm__reads_columns(run));
    variant.writes_escaped = run->output.is_for_step;
    WM__TRY(wm__translate_for(run, run->exec.job));
    // The GPU starts meanwhile.
    if (run->input.reads_parquet || run->exec.settings.format == WM__PARQUET_FORMAT)
        WM__TRY(wm__need_parquet(run->exec.job->engine));
    WM__TRY(wm__job_load(run->exec.job, variant, programs));
    WM__TRY(wm__share_gpu(run->exec.job->engine, run->exec.comm));
    run->exec.info = *wm__cpu_job_info((*programs)->cpu);
    run->exec.reducers = reducers == WM__UNSET ? 0 : (uint32_t)reducers;
    WM__TRY(wm__check_stage(run->exec.job, variant.stage, &run->exec.info));
    if (run->exec.settings.task_parts && !run->exec.info.hands_on)
        return refuse_reducers(run->exec.job);
    if (run->exec.reducers && !run->exec.info.groups)
        return wm__fail(WM_EARGUMENT,
                        "%s has only a map, so it has no reducers; leave out --reducers, or add %s",
                        run->exec.job->name,
                        wm__is_python(run->exec.job) ? "a reducer"
                                                     : ".sorted = true to its WM_JOB");
    if (run->exec.info.has_partition && reducers == WM__UNSET && !variant.stage)
        wm__engine_say(run->exec.job->engine, WM_NOTICE,
                       "the job's partition function is used only with --reducers N");
    WM__TRY(wm__choose_kept_format(run));
    WM__TRY(wm__choose_encoding(&run->output));
    run->call.style = run->output.table.style;
    WM__TRY(wm__fit_sources(run));
    // Escapes are rare, so a job is compiled to read them only once there are some.
    const bool has_binary = wm__has_binary_columns(run->input.splitter.first_table);
    WM__FOR (source, run->sources)
        variant.reads_escaped |= (*source)->is_escaped || (has_binary && (*source)->is_from_step);
    if (!variant.reads_escaped)
        return WM_OK;
    WM__TRY(wm__job_load(run->exec.job, variant, programs));
    run->exec.info = *wm__cpu_job_info((*programs)->cpu);
    return WM_OK;
}

// A folder in memory is passed over: the host's own memory has been used up by then.
static wm_status choose_temp_dirs(wm_run *run) {
    WM__FOR (folder, run->exec.settings.temp_dirs) {
        if (!wm__is_writable_folder(*folder))
            return wm__fail_errno("use the --temp-dir", *folder);
        if (wm__is_on_disk(*folder))
            WM__TRY(wm__add_string(&run->exec.disk.folders, *folder));
    }
    const char *usual = WM__SIZE(run->exec.settings.temp_dirs) ? NULL : wm__usual_temp_dir();
    return usual ? wm__add_string(&run->exec.disk.folders, usual) : WM_OK;
}

static wm_status take_keys(wm_run *run) {
    wm__run_settings *settings = &run->exec.settings;
    wm_engine *engine = run->exec.job->engine;
    engine->has_secrets |= settings->identities.size || settings->recipients.size;
    run->exec.disk.is_secret = engine->has_secrets;
    if (run->exec.parent)
        return WM_OK;
    run->exec.recipients = settings->recipients.size ? &settings->recipients : NULL;
    if (run->exec.recipients && run->output.kind->make_result)
        return wm__fail(WM_EARGUMENT,
                        "a collected result is not encrypted; leave out the recipient");
    // Whoever could read the input may read what was skipped of it.
    WM__TRY(run->exec.recipients
                ? WM_OK
                : wm__add_recipients_of(&settings->identities, &settings->recipients));
    return wm__allocated(wm__append(&run->exec.access.identities, settings->identities.data,
                                    settings->identities.size));
}

wm_status wm__prepare_run(wm_run *run) {
    WM__TRY(take_keys(run));
    WM__TRY(wm__engine_start(run->exec.job->engine));
    return choose_temp_dirs(run);
}

static wm_status begin_output(wm_run *run, const char *output) {
    if (!output || !run->output.kind->has_parts || run->output.folder == &run->output.own_folder)
        return WM_OK;
    run->output.folder = &run->output.own_folder;
    return wm__begin_output_together(&run->exec, &run->output.own_folder, output, &run->input.list,
                                     run->exec.recipients, !run->exec.parent);
}

static wm_status begin_result(wm__run_output *output) {
    const wm__exec *exec = output->exec;
    // The ranks' texts come together on rank 0, which prints them.
    output->prints = exec->comm && output->kind->is_in_order;
    if (output->prints || (output->kind->keeps_pairs && !exec->info.output.key_type))
        output->kind = &wm__to_text;
    return output->kind->make_result ? output->kind->make_result(output) : WM_OK;
}

static wm_status commit(wm_run *run) {
    bool to_folder = run->output.folder == &run->output.own_folder,
         saves = run->exec.settings.checkpoint.size;
    if (!run->exec.parent) {
        wm__tell_of_unread_parameters(run);
        WM__TRY(wm__count_skipped(run));
        WM__TRY(wm__save_traffic(&run->exec));
        WM__TRY(wm__finish_timeline(&run->exec, &run->input.list));
    }
    WM__TRY(to_folder ? wm__finish_output_together(&run->exec, &run->output.own_folder) : WM_OK);
    if (wm__rank_info_of(run->exec.comm).rank)
        return WM_OK;
    if (to_folder && saves)
        WM__TRY(wm__checkpoint_note_output(&run->checkpoint));
    if (to_folder)
        WM__TRY(wm__output_commit(&run->output.own_folder));
    // The job has succeeded, and the next run would tidy up.
    if (saves && wm__checkpoint_finish(&run->checkpoint) != WM_OK)
        wm__engine_say(run->exec.job->engine, WM_NOTICE, "%s", wm_last_error());
    return WM_OK;
}

// Begins the output, unless the checkpoint shows that it is finished.
static wm_status begin_or_resume(wm_run *run, const char *output, bool *finished) {
    *finished = false;
    if (!run->exec.settings.checkpoint.size)
        return begin_output(run, output);
    WM__TRY(wm__checkpoint_open(&run->checkpoint, output, finished));
    if (!*finished) {
        WM__TRY(begin_output(run, output));
        return wm__checkpoint_restore_skipped(&run->checkpoint);
    }
    wm__engine_say(run->exec.job->engine, WM_NOTICE,
                   "the checkpoint shows that %s is already this job's output", output);
    // A kill may have left the output that it replaced. The job has succeeded either way.
    if (!wm__rank_info_of(run->exec.comm).rank)
        (void)wm__output_sweep(&run->output.own_folder, output, &run->exec.access);
    return WM_OK;
}

static wm_status run_job(wm_run *run, const char *output) {
    const wm__programs *programs;
    bool finished;
    run->exec.share.start = wm__now_ns();
    run->exec.share.sent_before = wm__bytes_sent(&run->exec);
    WM__TRY(load_job(run, &programs));
    WM__TRY(begin_or_resume(run, output, &finished));
    if (finished)
        return WM_OK;
    WM__TRY(begin_result(&run->output));
    WM__TRY(wm__bind_side_data(run));
    WM__TRY(wm__set_up_executors(run, programs));
    WM__TRY(wm__agree(&run->input, &run->output, run->exec.nworkers));
    WM__TRY(wm__copy_side_data(&run->exec, &run->call.side_data));
    WM__TRY(wm__parts_init(&run->output));
    WM__TRY(wm__run_phases(run));
    WM__TRY(run->exec.comm ? WM_OK : wm__check_sums(&run->exec.sums, run->exec.job->name));
    WM__TRY(wm__parts_finish(&run->output));
    WM__TRY(wm__conclude(&run->output, run->input.splitter.skipped));
    WM__TRY(run->exec.comm ? wm__check_json_names(&run->exec, &run->input.json_keys.names) : WM_OK);
    if (run->output.kind == &wm__to_text) {
        run->output.result->is_from_step = run->output.is_for_step;
        run->output.result->is_escaped = run->exec.totals.escaping_attempts > 0;
    }
    WM__TRY(wm__remember_format(run));
    wm__note_parameters_read(run);
    WM__TRY(wm__make_summary(run));
    return commit(run);
}

static wm_status run_all(wm_run *run, const char *output) {
    if (output && !*output)
        return wm__fail(WM_EARGUMENT, "the output's name is empty; name a folder, or -");
    if (run->exec.settings.checkpoint.size && (!output || run->exec.job->run_streaming))
        return wm__fail(WM_EARGUMENT, "--checkpoint is not for Streaming, or for a result that is "
                                      "collected; leave it out");
    if (run->exec.settings.stage &&
        (run->exec.settings.checkpoint.size || wm__has_steps(run->exec.job)))
        return wm__fail(WM_EARGUMENT,
                        "a task is one stage of one job, and has no checkpoint; name a .c file, or "
                        "an example that is one");
    if (wm__writes_table(&run->exec.settings) &&
        (run->exec.settings.stage || run->exec.job->run_streaming))
        return wm__fail(
            WM_EARGUMENT,
            "a task or a Streaming job writes text or a SequenceFile; leave out --format");
    if (!run->exec.parent)
        WM__TRY(wm__refuse_unhonoured(&run->exec.settings, run->exec.job->run_streaming));
    WM__TRY(wm__prepare_run(run));
    if (run->exec.job->qualify)
        WM__TRY(run->exec.job->qualify(run, &output));
    run->output.only_appends |= run->exec.recipients || (output && wm__is_url(output));
    WM__TRY(wm__list_sources(run));
    if (!run->exec.parent)
        WM__TRY(wm__check_profile_files(&run->exec, &run->input.list, output));
    // Only rank 0 has standard input, and only one reader can have a pipe. Once it is saved, the
    // output could no longer tell that it is one of its own old files.
    if (run->exec.comm && !run->exec.parent && run->exec.input_bytes == UINT64_MAX) {
        WM__TRY(begin_output(run, output));
        WM__TRY(wm__save_pipes(run));
    }
    if (!wm__has_steps(run->exec.job))
        return run_job(run, output);
    bool finished;
    WM__TRY(begin_or_resume(run, output, &finished));
    if (finished)
        return WM_OK;
    WM__TRY(run->exec.job->run_streaming ? run->exec.job->run_streaming(run) : wm__run_steps(run));
    return commit(run);
}

static void stop_for_comm(void *exec, wm_status status) {
    wm__record_failure(exec, 0, status);
}

wm_status wm__execute(wm_run *run, const wm__output_kind *kind, const char *output) {
    if (run->executed)
        return wm__fail(WM_EARGUMENT, "a run executes once; create another");
    WM__TRY(wm__take_engine_back(run->exec.job->engine));
    run->executed = true;
    run->output.kind = kind;
    if (!run->exec.parent)
        wm__watch_parameters(run);
    run->skipped.folder = kind->has_parts ? &run->output.own_folder : NULL;
    run->sorted.saved_to = run->exec.settings.checkpoint.size ? &run->checkpoint.disk : NULL;
    run->exec.comm = run->exec.parent ? run->exec.comm : run->exec.job->engine->comm;
    wm_status status =
        wm__begin_work(run->exec.comm, &(wm__watcher){stop_for_comm, wm__trade_progress, &run->exec,
                                                      run->exec.settings.timeout_seconds});
    if (status == WM_OK && !run->exec.parent)
        status = wm__open_timeline(&run->exec);
    wm__track *earlier = wm__use_track(wm__track_of(&run->exec, WM__CALLER));
    if (status == WM_OK)
        status = run_all(run, output);
    wm__use_track(earlier);
    wm__close_timeline(&run->exec.timeline);
    wm__shuffle_close(&run->shuffle);
    const bool has_committed = status == WM_OK && kind->has_parts && !run->exec.parent &&
                               !wm__rank_info_of(run->exec.comm).rank;
    if ((status = wm__end_work(run->exec.comm, status)) != WM_OK && has_committed)
        wm__describe("%s; the output is complete all the same", wm_last_error());
    free_working_state(run);
    if (status != WM_OK) {
        wm_data_destroy(run->output.result);
        run->output.result = NULL;
    }
    if (!run->exec.parent)
        run->exec.progress.phase = WM_FINISHED;
    if (!run->exec.parent && status == WM_OK)
        wm__report_progress(&run->exec);
    return status;
}

wm_status wm_run_execute(wm_run *run, const char *output) {
    return wm__execute(run, strcmp(output, "-") == 0 ? &wm__to_standard_output : &wm__to_folder,
                       output);
}

wm_status wm_run_collect(wm_run *run, wm_form form, wm_data **result) {
    wm_status status = wm__execute(run, form == WM_AS_PAIRS ? &wm__to_pairs : &wm__to_text, NULL);
    *result = run->output.result;
    run->output.result = NULL;
    return status;
}
