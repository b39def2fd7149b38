/* Gives the tasks of a stage their shares and their folder, and counts what they did. */
#include "hadoop/stages.h"

#include "base/files.h"
#include "engine/distributed/agree.h"
#include "engine/output/commit.h"

#define BLOCK_BYTES (128 * WM__MIB)
#define LEAST_SHARE_BYTES (4 * WM__MIB)
#define JOB_COUNTERS "Job Counters"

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

static wm_status list_shares(wm__tasks *tasks, const wm__stage_text *text) {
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
        wm__add_stage_total(run, "Map input records", totals->records);
        wm__add_row(&run->exec, WM__INPUT_COUNTERS, "Bytes Read", totals->bytes_read);
    }
    if (tasks->command == &plan->combiner) {
        wm__add_stage_total(run, "Combine input records", totals->records);
        wm__add_stage_total(run, "Combine output records", totals->lines);
    }
    if (tasks->writing.form == WM__AS_OUTPUT) {
        wm__add_stage_total(run, maps ? "Map output records" : "Reduce output records",
                            totals->lines);
        wm__add_row(&run->exec, WM__OUTPUT_COUNTERS, "Bytes Written", totals->bytes_written);
    }
}

static wm_status do_tasks(wm__tasks *tasks, const wm__stage_text *text) {
    wm_status status = list_shares(tasks, text);
    if (tasks->reads_inputs)
        tasks->job->maps = WM__LENGTH(tasks->shares, wm__share);
    if (status == WM_OK && (status = wm__run_tasks(tasks)) == WM_OK)
        count_tasks(tasks);
    tasks->job->text_bytes = tasks->totals.bytes_written;
    wm__shares_free(&tasks->shares);
    return status;
}

static wm_status write_stage(wm__tasks *tasks, const wm__stage_text *text,
                             const wm__stage_text *result) {
    wm_run *run = tasks->job->run;
    WM__TRY(wm__begin_output_together(&run->exec, tasks->folder, result->path, &run->input.list,
                                      wm__recipients_of_texts(tasks->job), false));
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

wm_status wm__run_on_host(wm__streaming *job, const wm__command *command, wm__writing writing,
                          const char *name, wm__stage_text *text) {
    const wm__stage_text source = *text;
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

wm_status wm__remove_text(void *context) {
    wm__spent_text *spent = context;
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
