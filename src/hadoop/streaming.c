/* A Streaming run: programs on the host, and between them the engine.
 *
 * Each stage leaves its text in a folder for the next, so a failed task can be given its input
 * again, and leaves nothing of its output. */
#include "base/host/host.h"
#include "engine/exec/counters.h"
#include "engine/run/inputs.h"
#include "engine/run/spool.h"
#include "hadoop/shipping.h"
#include "hadoop/stages.h"

#include <string.h>

enum { FILES_PER_WORKER = 10, FILES_BESIDE_WORKERS = 24, BYTES_PER_WORKER = 8 << 20 };

static wm__slice slice_of(const char *text) {
    return (wm__slice){text, strlen(text)};
}

static wm__writing as_output(const wm_run *run, wm__cut cut) {
    const wm__buffer *separator = &run->exec.settings.separator;
    return (wm__writing){WM__AS_OUTPUT, cut, {wm__buffer_text(separator), separator->size}};
}

typedef struct {
    wm_run *run;
    wm__engine_stage mapper, shuffle, reducer; // Each has no job if it is not to run.
    uint32_t group_columns;                    // The reducer's.
} engine_stages;

static wm_status plan_engine_stages(wm__streaming *job, engine_stages *stages) {
    const wm__streaming_plan *plan = &job->plan;
    const wm__command *mapper = &plan->mapper, *combiner = &plan->combiner,
                      *reducer = &plan->reducer;
    bool combines = combiner->kind == WM__C_JOB && strcmp(combiner->text, mapper->text) == 0;
    bool aggregates = reducer->kind == WM__AGGREGATE;
    bool is_last = combiner->kind != WM__PROGRAM && (aggregates || reducer->kind == WM__IDENTITY);
    *stages = (engine_stages){
        job->run,
        {mapper->job, combines ? WM__MAP_TASK : WM__MAP_ONLY, mapper->output.separator},
        {NULL, WM__WHOLE_JOB, is_last ? NULL : reducer->input_separator},
        {reducer->job, WM__REDUCE_IN_PLACES, reducer->input_separator},
        0};
    const wm__job_info *info;
    // A mistake in the reducer should not wait for the mappers to finish.
    if (reducer->job) {
        WM__TRY(wm__load_stage(job->run, &stages->reducer, &info));
        stages->group_columns = info->count_group_columns();
    }
    WM__TRY(mapper->job ? wm__load_stage(job->run, &stages->mapper, &info) : WM_OK);
    return job->run->exec.settings.reducers
               ? wm__builtin_job(job->run->exec.job->engine,
                                 aggregates ? "aggregate.c" : "shuffle.c",
                                 aggregates ? "aggregate" : "the shuffle", &plan->shuffle_macros,
                                 &stages->shuffle.job)
               : WM_OK;
}

static wm_status load_shuffle(void *context) {
    const engine_stages *stages = context;
    return wm__load_stage(stages->run, &stages->shuffle, &(const wm__job_info *){NULL});
}

static wm_status map(wm__streaming *job, engine_stages *stages, wm__stage_text *text) {
    const wm__command *mapper = &job->plan.mapper;
    wm__writing last = as_output(job->run, mapper->output);
    if (stages->mapper.job)
        WM__TRY(wm__run_on_engine(job, &stages->mapper, "mapped", text));
    if (!stages->shuffle.job)
        return wm__run_on_host(job, mapper, last, NULL, text);
    if (stages->mapper.job)
        return WM_OK;
    // The GPU starts, and the shuffle compiles, while the mappers run.
    wm__thread loader;
    WM__TRY(wm__thread_start(&loader, load_shuffle, stages));
    return wm__thread_join(
        &loader,
        wm__run_on_host(job, mapper, (wm__writing){.form = WM__AS_PRINTED}, "mapped", text));
}

static wm_status reduce(wm__streaming *job, const engine_stages *stages, wm__stage_text *text) {
    const wm__command *combiner = &job->plan.combiner, *reducer = &job->plan.reducer;
    wm__writing last = as_output(job->run, reducer->output);
    wm__writing between = {WM__AS_INPUT, reducer->output, slice_of(reducer->input_separator)};
    between.cut.is_key_only = false;
    WM__TRY(wm__run_on_engine(job, &stages->shuffle, "sorted", text));
    if (combiner->kind == WM__PROGRAM)
        WM__TRY(wm__run_on_host(job, combiner, reducer->kind == WM__IDENTITY ? last : between,
                                "combined", text));
    if (stages->reducer.job) {
        wm__cut group = {reducer->input_separator, stages->group_columns, false};
        WM__TRY(wm__run_on_host(job, reducer, (wm__writing){WM__WITH_PLACES, group, {0}}, "placed",
                                text));
        WM__TRY(wm__run_on_engine(job, &stages->reducer, "reduced", text));
    }
    return *text->path ? wm__run_on_host(job, reducer, last, NULL, text) : WM_OK;
}

static unsigned choose_workers(const wm_engine *engine) {
    uint64_t threads = engine->settings.threads, files = wm__host_open_files();
    uint64_t most = wm__min((files - wm__min(files, FILES_BESIDE_WORKERS)) / FILES_PER_WORKER,
                            engine->cpu.budget / 2 / BYTES_PER_WORKER);
    threads = threads == WM__UNSET ? wm__min(engine->cores, WM__MOST_WORKERS) : threads;
    return (unsigned)wm__max(wm__min(threads, most), 1);
}

static void list_text(void (*add)(void *list, wm__type_node node), void *list) {
    add(list, (wm__type_node){WM__BYTES_TYPE, 0});
}

static wm_status prepare_output(wm_run *run) {
    if (!run->output.kind->has_parts)
        return wm__fail(WM_EARGUMENT, "a Streaming job writes a folder; name one that is new");
    run->output.has_old_names = true;
    run->exec.info.output = (wm__port){.key_type = list_text, .value_type = list_text};
    return wm__choose_encoding(&run->output);
}

static wm_status prepare_commands(wm__streaming *job) {
    wm__command *commands[] = {&job->plan.mapper, &job->plan.combiner, &job->plan.reducer};
    WM__TRY(wm__ship_files(&job->run->exec.settings, &job->run->exec.access, &job->workspace));
    for (size_t i = 0; i < WM__COUNT(commands); i++)
        WM__TRY(wm__find_command(job->run->exec.job, &job->workspace, commands[i]));
    for (size_t i = 0; i < WM__COUNT(commands); i++)
        if (commands[i]->kind == WM__PROGRAM)
            WM__TRY(wm__ship_mentioned(commands[i]->text, &job->workspace));
    return WM_OK;
}

// A task may have to read its share again, which a pipe does not allow.
static wm_status prepare_inputs(wm_run *run) {
    if (!run->sources.buffer.size || run->input.reads_datasets)
        return wm__fail(WM_EARGUMENT, "a Streaming job reads files or text; add -input PATH");
    return wm__save_pipes(run);
}

static wm_status add_reported_rows(const wm__streaming *job) {
    WM__EACH (const wm__reported, each, job->reported) {
        const char *group = each->group;
        WM__TRY(wm__keep_group_name(&job->run->exec, &group));
        wm__add_row(&job->run->exec, group, each->name, each->value);
    }
    return wm__buffer_status(&job->run->exec.summary.buffer);
}

static void abandon(void *context) {
    wm__streaming *job = context;
    wm__kill_children(&job->children);
    if (job->stage)
        wm__output_discard(job->stage);
    wm__workspace_remove(&job->workspace);
}

static void tell_of_abandoning(wm_run *run, wm__streaming *job) {
    pthread_mutex_lock(&run->exec.lock);
    run->on_abandon.call = job ? abandon : NULL;
    run->on_abandon.context = job;
    pthread_mutex_unlock(&run->exec.lock);
}

static wm_status run_stages(wm__streaming *job) {
    wm_run *run = job->run;
    engine_stages stages;
    wm__stage_text text = {.is_held = false};
    WM__TRY(prepare_output(run));
    WM__TRY(wm__plan_streaming(&run->exec, &job->plan));
    WM__TRY(wm__workspace_open(&job->workspace, wm__temp_dir(&run->exec)));
    tell_of_abandoning(run, job);
    WM__TRY(prepare_commands(job));
    WM__TRY(plan_engine_stages(job, &stages));
    WM__TRY(prepare_inputs(run));
    WM__TRY(wm__begin_streaming_together(job));
    WM__TRY(map(job, &stages, &text));
    WM__TRY(stages.shuffle.job ? reduce(job, &stages, &text) : WM_OK);
    WM__TRY(wm__end_streaming_together(job));
    return add_reported_rows(job);
}

static wm_status run_streaming(wm_run *run) {
    wm__streaming job = {run,
                         &run->exec,
                         &run->input,
                         &run->output,
                         .workspace.fd = -1,
                         .children.lock = PTHREAD_MUTEX_INITIALIZER,
                         .ticket_lock = PTHREAD_MUTEX_INITIALIZER,
                         .workers = choose_workers(run->exec.job->engine)};
    run->exec.executors[WM__PRIMARY].device = &run->exec.job->engine->cpu;
    wm_status status = run_stages(&job);
    wm__stop_guard(&job.children.guard);
    wm__workspace_remove(&job.workspace);
    tell_of_abandoning(run, NULL);
    wm__workspace_close(&job.workspace);
    wm__streaming_plan_free(&job.plan);
    WM__EACH (wm__scratch *, part, job.held)
        wm__scratch_close(*part);
    wm__buffer_free(&job.held);
    wm__buffer_free(&job.reported);
    wm__buffer_free(&job.recipients);
    return status;
}

wm_status wm_job_create_streaming(wm_engine *engine, wm_job **job) {
    wm_status status = wm__job_create(engine, "the Streaming job", job);
    if (status == WM_OK) {
        (*job)->run_streaming = run_streaming;
        (*job)->qualify = wm__qualify_paths;
    } else {
        wm_job_destroy(*job);
        *job = NULL;
    }
    return status;
}
