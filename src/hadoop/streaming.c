/* A Streaming run: programs on the host, and between them the engine.
 *
 * Each stage leaves its text in a folder for the next, so a failed task can be given its input
 * again, and leaves nothing of its output. */
#include "base/files.h"
#include "base/host/host.h"
#include "engine/distributed/agree.h"
#include "engine/exec/counters.h"
#include "engine/output/commit.h"
#include "engine/run/flows/flow.h"
#include "engine/run/inputs.h"
#include "engine/run/run.h"
#include "engine/run/spool.h"
#include "engine/run/steps.h"
#include "hadoop/shipping.h"
#include "hadoop/tasks.h"

#include <string.h>

#define BLOCK_BYTES (128 * WM__MIB)
#define LEAST_SHARE_BYTES (4 * WM__MIB)
#define JOB_COUNTERS "Job Counters"

enum { FILES_PER_WORKER = 10, FILES_BESIDE_WORKERS = 24, BYTES_PER_WORKER = 8 << 20 };
// Each may need a file, and takes whole pages.
enum { MOST_HELD_PARTS = 256 };

// A folder of text, which the next stage reads. Empty for the run's own inputs, or
// once the output is written.
typedef struct {
    char path[PATH_MAX];
    bool is_held; // In the job's memory, in place of that folder.
} stage_text;

static void add_total(wm_run *run, const char *name, uint64_t value) {
    wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, name, value);
}

static wm__slice slice_of(const char *text) {
    return (wm__slice){text, strlen(text)};
}

static wm__writing as_output(const wm_run *run, wm__cut cut) {
    const wm__buffer *separator = &run->exec.settings.separator;
    return (wm__writing){WM__AS_OUTPUT, cut, {wm__buffer_text(separator), separator->size}};
}

// ---- Stages on the host ----

static uint64_t choose_share_bytes(const wm__streaming *job) {
    const wm_run *run = job->run;
    const wm__streaming_plan *plan = &job->plan;
    if (run->exec.settings.split_bytes != WM__UNSET)
        return run->exec.settings.split_bytes;
    uint64_t goal =
        plan->maps
            ? run->exec.input_bytes / plan->maps
            : wm__max(run->exec.input_bytes / job->workers / wm__rank_info_of(run->exec.comm).ranks,
                      LEAST_SHARE_BYTES);
    return wm__max(wm__max(plan->least_split_bytes, 1), wm__min(goal, BLOCK_BYTES));
}

static wm_status list_held(const wm__streaming *job, const char *name, wm__input_list *files) {
    WM__EACH (wm__scratch *const, part, job->held)
        WM__TRY(wm__add_input(files, &(wm__input){name, wm__scratch_bytes(*part), .is_plain = true,
                                                  .scratch = *part}));
    return WM_OK;
}

static wm_status list_shares(wm__tasks *tasks, const stage_text *text) {
    wm_run *run = tasks->job->run;
    if ((tasks->reads_inputs = !*text->path))
        return wm__share_out(
            &run->input, &run->input.splitter.inputs,
            (wm__share_size){choose_share_bytes(tasks->job), tasks->job->plan.lines_per_map},
            &tasks->shares);
    wm__input_list files = {.most_held = UINT64_MAX, .is_plain = true, .access = &run->exec.access};
    wm_status status = text->is_held ? list_held(tasks->job, text->path, &files)
                                     : wm__list_inputs(text->path, WM__REFUSE_FOLDERS, &files);
    wm__input_cursor all = wm__all_inputs(&files);
    // So no rank removes a file before all have listed it, either.
    if (status == WM_OK)
        status = wm__compare_lists(&run->exec, &files);
    if (status == WM_OK)
        status = wm__share_out(&run->input, &all, (wm__share_size){UINT64_MAX, 0}, &tasks->shares);
    wm__input_cursor_free(&all);
    wm__input_list_free(&files);
    return status;
}

static void count_tasks(const wm__tasks *tasks) {
    wm_run *run = tasks->job->run;
    const wm__streaming_plan *plan = &tasks->job->plan;
    const wm__task_totals *totals = &tasks->totals;
    bool maps = tasks->command == &plan->mapper;
    if (tasks->command->kind == WM__PROGRAM) {
        wm__add_row(&run->exec, JOB_COUNTERS, maps ? "Launched map tasks" : "Launched reduce tasks",
                    totals->launched);
        if (totals->failed)
            wm__add_row(&run->exec, JOB_COUNTERS, maps ? "Failed map tasks" : "Failed reduce tasks",
                        totals->failed);
    }
    if (tasks->reads_inputs) {
        add_total(run, "Map input records", totals->records);
        wm__add_row(&run->exec, WM__INPUT_COUNTERS, "Bytes Read", totals->bytes_read);
    }
    if (tasks->command == &plan->combiner) {
        add_total(run, "Combine input records", totals->records);
        add_total(run, "Combine output records", totals->lines);
    }
    if (tasks->writing.form == WM__AS_OUTPUT) {
        add_total(run, maps ? "Map output records" : "Reduce output records", totals->lines);
        wm__add_row(&run->exec, WM__OUTPUT_COUNTERS, "Bytes Written", totals->bytes_written);
    }
}

static const wm__buffer *recipients_of_texts(const wm__streaming *job) {
    return job->recipients.size ? &job->recipients : NULL;
}

static wm_status do_tasks(wm__tasks *tasks, const stage_text *text) {
    wm_status status = list_shares(tasks, text);
    if (tasks->reads_inputs)
        tasks->job->maps = WM__LENGTH(tasks->shares, wm__share);
    if (status == WM_OK && (status = wm__run_tasks(tasks)) == WM_OK)
        count_tasks(tasks);
    tasks->job->text_bytes = tasks->totals.bytes_written;
    wm__shares_free(&tasks->shares);
    return status;
}

static wm_status write_stage(wm__tasks *tasks, const stage_text *text, const stage_text *result) {
    wm_run *run = tasks->job->run;
    WM__TRY(wm__begin_output_together(&run->exec, tasks->folder, result->path, &run->input.list,
                                      recipients_of_texts(tasks->job), false));
    WM__TRY(do_tasks(tasks, text));
    WM__TRY(wm__finish_output_together(&run->exec, tasks->folder));
    WM__TRY(wm__rank_info_of(run->exec.comm).rank ? WM_OK : wm__output_commit(tasks->folder));
    return wm__barrier(run->exec.comm);
}

static void set_stage(wm__streaming *job, wm__output *stage) {
    pthread_mutex_lock(&job->run->exec.lock);
    job->stage = stage;
    pthread_mutex_unlock(&job->run->exec.lock);
}

// Into the folder `name`, unless the writing is for the output.
static wm_status run_tasks(wm__streaming *job, const wm__command *command, wm__writing writing,
                           const char *name, stage_text *text) {
    const stage_text source = *text;
    text->is_held = false;
    wm__output stage = WM__OUTPUT_INITIALIZER;
    wm__tasks tasks = {job, command, .folder = &job->run->output.own_folder, .writing = writing};
    if (writing.form == WM__AS_OUTPUT) {
        *text->path = '\0';
        return do_tasks(&tasks, &source);
    }
    WM__TRY(wm__format_path(text->path, "%s/%s", job->texts, name));
    set_stage(job, tasks.folder = &stage);
    wm_status status = write_stage(&tasks, &source, text);
    set_stage(job, NULL);
    wm__output_close(&stage);
    return status;
}

typedef struct {
    wm__streaming *job;
    const stage_text *text;
    bool is_removed;
} spent_text;

static wm_status remove_text(void *context) {
    spent_text *spent = context;
    wm__tasks tasks = {.job = spent->job};
    if (spent->is_removed || !*spent->text->path)
        return WM_OK;
    spent->is_removed = true;
    wm_status status = list_shares(&tasks, spent->text);
    if (status == WM_OK)
        status = wm__remove_shares(&tasks);
    wm__shares_free(&tasks.shares);
    return status;
}

// ---- Stages on the engine ----

static wm_status give_text(wm_run *step, const stage_text *text) {
    const wm_run *parent = wm__run_of(step->exec.parent);
    if (*text->path) {
        WM__TRY(wm_run_add_input(step, text->path));
        (*step->sources.items)->is_plain = true;
        return WM_OK;
    }
    WM__FOR (source, parent->sources)
        WM__TRY(wm_run_add_data(step, *source));
    return wm__inherit(&step->exec.settings, &parent->exec.settings, WM__READING_STEPS);
}

static void count_step(wm_run *run, const wm_run *step, bool is_shuffle, bool is_last) {
    uint64_t records = step->exec.totals.records;
    run->exec.executors[WM__PRIMARY].device = step->exec.executors[WM__PRIMARY].device;
    WM__FOR (row, step->exec.summary)
        if (row->group == step->exec.job->name ||
            (strcmp(row->group, WM__INPUT_COUNTERS) == 0 && !step->exec.settings.reducers) ||
            (strcmp(row->group, WM__OUTPUT_COUNTERS) == 0 && is_last))
            wm__add_row(&run->exec, row->group, row->name, (uint64_t)row->value);
    if (!step->exec.settings.reducers)
        add_total(run, "Map input records", records);
    if (is_shuffle) {
        add_total(run, "Map output records", records);
        add_total(run, "Reduce input groups", step->exec.totals.groups);
        add_total(run, "Reduce input records", step->exec.totals.grouped_pairs);
    }
    if (step->exec.settings.reducers)
        add_total(run, "Spilled Records", step->exec.totals.spilled_pairs);
    if (is_last)
        add_total(run, "Reduce output records", step->exec.totals.lines);
}

typedef struct {
    wm_job *job;
    wm__stage stage;
    const char *separator; // NULL if it writes the run's output.
} engine_stage;

static wm_status execute(const wm__streaming *job, const engine_stage *how, wm_run *step,
                         const stage_text *text, const stage_text *result) {
    WM__TRY(give_text(step, text));
    WM__TRY(wm__offer_sides(step));
    if (!how->separator)
        return wm__execute_last_step(step);
    bool maps = how->stage == WM__MAP_ONLY || how->stage == WM__MAP_TASK;
    step->exec.settings.stage = how->stage;
    step->exec.recipients = recipients_of_texts(job);
    step->exec.settings.reducers = maps ? 0 : step->exec.parent->settings.reducers;
    wm__resize(&step->exec.settings.separator, 0);
    WM__TRY(wm__allocated(wm__appendf(&step->exec.settings.separator, "%s", how->separator)));
    return wm__execute_step_into(step, result->path);
}

// A place in the text between stages means nothing to the user, and is gone by the time it is read.
static wm_status hide_place(const stage_text *text, wm_status status) {
    const char *error = wm_last_error(), *place = *text->path ? strstr(error, text->path) : NULL;
    const char *cause = place ? strstr(place + strlen(text->path), ": ") : NULL;
    return status == WM_EJOB && cause ? wm__fail(status, "%.*sa line from the mapper%s",
                                                 (int)(place - error), error, cause)
                                      : status;
}

// Beside the output, the sorted text in files would make Linux write both to disk, and removing
// those files would wait for that.
static wm_status hold_if_small(wm__streaming *job, wm_run *step, stage_text *result) {
    const wm_run *run = job->run;
    const uint64_t parts = run->exec.settings.reducers;
    const uint64_t capacity = wm__min(run->exec.job->engine->cpu.budget / 4,
                                      2 * job->text_bytes + parts * WM__HELD_PAGE_BYTES);
    if (run->exec.comm || recipients_of_texts(job) || job->text_bytes > capacity ||
        parts > wm__min(MOST_HELD_PARTS, wm__host_open_files() / 4))
        return WM_OK;
    WM__TRY(wm__allocated(wm__reserve(&job->held, parts * sizeof(wm__scratch *))));
    for (uint64_t i = 0; i < parts; i++) {
        wm__scratch *part;
        wm_status status = wm__scratch_hold(job->texts, &job->hold_capacity, &part);
        wm__append(&job->held, &part, sizeof(wm__scratch *));
        WM__TRY(status);
    }
    step->output.held = (wm__scratch **)job->held.data;
    step->output.held_bytes = capacity;
    job->hold_capacity = (int64_t)capacity;
    result->is_held = true;
    return WM_OK;
}

static wm_status run_on_engine(wm__streaming *job, const engine_stage *how, const char *name,
                               stage_text *text) {
    const bool is_shuffle = how->stage == WM__WHOLE_JOB;
    stage_text result = {.is_held = false};
    spent_text spent = {job, text, false};
    wm_run *step;
    if (how->separator)
        WM__TRY(wm__format_path(result.path, "%s/%s", job->texts, name));
    wm_status status = wm__create_step(job->run, how->job, &step);
    if (status == WM_OK && is_shuffle && how->separator)
        status = hold_if_small(job, step, &result);
    if (status == WM_OK && is_shuffle && !job->run->exec.comm) {
        step->after_map.call = remove_text;
        step->after_map.context = &spent;
    }
    if (status == WM_OK &&
        (status = hide_place(text, execute(job, how, step, text, &result))) == WM_OK) {
        count_step(job->run, step, is_shuffle, !how->separator);
        job->text_bytes = step->exec.totals.bytes_written;
    }
    wm_run_destroy(step);
    // Rank 0 gives the step's folder its name.
    if (status == WM_OK)
        status = wm__barrier(job->run->exec.comm);
    if (status == WM_OK)
        status = remove_text(&spent);
    *text = result;
    return status;
}

static wm_status load(const wm_run *run, const engine_stage *how, const wm__job_info **info) {
    const wm__programs *programs;
    bool keeps_pairs = !how->separator && wm__writes_sequence(&run->exec.settings);
    WM__TRY(
        wm__job_load(how->job, (wm__variant){how->stage, .keeps_pairs = keeps_pairs}, &programs));
    *info = wm__cpu_job_info(programs->cpu);
    if ((*info)->names_outputs)
        return wm__fail(WM_EARGUMENT, "%s names its outputs, which Streaming cannot; use `run`",
                        how->job->name);
    return wm__check_stage(how->job, how->stage, *info);
}

// ---- The whole ----

typedef struct {
    wm_run *run;
    engine_stage mapper, shuffle, reducer; // Each has no job if it is not to run.
    uint32_t group_columns;                // The reducer's.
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
        WM__TRY(load(job->run, &stages->reducer, &info));
        stages->group_columns = info->count_group_columns();
    }
    WM__TRY(mapper->job ? load(job->run, &stages->mapper, &info) : WM_OK);
    return job->run->exec.settings.reducers
               ? wm__builtin_job(job->run->exec.job->engine,
                                 aggregates ? "aggregate.c" : "shuffle.c",
                                 aggregates ? "aggregate" : "the shuffle", &plan->shuffle_macros,
                                 &stages->shuffle.job)
               : WM_OK;
}

static wm_status load_shuffle(void *context) {
    const engine_stages *stages = context;
    return load(stages->run, &stages->shuffle, &(const wm__job_info *){NULL});
}

static wm_status map(wm__streaming *job, engine_stages *stages, stage_text *text) {
    const wm__command *mapper = &job->plan.mapper;
    wm__writing last = as_output(job->run, mapper->output);
    if (stages->mapper.job)
        WM__TRY(run_on_engine(job, &stages->mapper, "mapped", text));
    if (!stages->shuffle.job)
        return run_tasks(job, mapper, last, NULL, text);
    if (stages->mapper.job)
        return WM_OK;
    // The GPU starts, and the shuffle compiles, while the mappers run.
    wm__thread loader;
    WM__TRY(wm__thread_start(&loader, load_shuffle, stages));
    return wm__thread_join(
        &loader, run_tasks(job, mapper, (wm__writing){.form = WM__AS_PRINTED}, "mapped", text));
}

static wm_status reduce(wm__streaming *job, const engine_stages *stages, stage_text *text) {
    const wm__command *combiner = &job->plan.combiner, *reducer = &job->plan.reducer;
    wm__writing last = as_output(job->run, reducer->output);
    wm__writing between = {WM__AS_INPUT, reducer->output, slice_of(reducer->input_separator)};
    between.cut.is_key_only = false;
    WM__TRY(run_on_engine(job, &stages->shuffle, "sorted", text));
    if (combiner->kind == WM__PROGRAM)
        WM__TRY(run_tasks(job, combiner, reducer->kind == WM__IDENTITY ? last : between, "combined",
                          text));
    if (stages->reducer.job) {
        wm__cut group = {reducer->input_separator, stages->group_columns, false};
        WM__TRY(
            run_tasks(job, reducer, (wm__writing){WM__WITH_PLACES, group, {0}}, "placed", text));
        WM__TRY(run_on_engine(job, &stages->reducer, "reduced", text));
    }
    return *text->path ? run_tasks(job, reducer, last, NULL, text) : WM_OK;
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
    stage_text text = {.is_held = false};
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
