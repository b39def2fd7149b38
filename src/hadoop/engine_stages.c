/* Runs a stage as a step on the engine: the shuffle, or a mapper or a reducer in C. */
#include "hadoop/stages.h"

#include "base/files.h"
#include "base/host/host.h"
#include "engine/run/flows/flow.h"
#include "engine/run/inputs.h"
#include "engine/run/steps.h"

#include <string.h>

// Each may need a file, and takes whole pages.
enum { MOST_HELD_PARTS = 256 };

static wm_status give_text(wm_run *step, const wm__stage_text *text) {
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
        wm__add_stage_total(run, "Map input records", records);
    if (is_shuffle) {
        wm__add_stage_total(run, "Map output records", records);
        wm__add_stage_total(run, "Reduce input groups", step->exec.totals.groups);
        wm__add_stage_total(run, "Reduce input records", step->exec.totals.grouped_pairs);
    }
    if (step->exec.settings.reducers)
        wm__add_stage_total(run, "Spilled Records", step->exec.totals.spilled_pairs);
    if (is_last)
        wm__add_stage_total(run, "Reduce output records", step->exec.totals.lines);
}

static wm_status execute(const wm__streaming *job, const wm__engine_stage *how, wm_run *step,
                         const wm__stage_text *text, const wm__stage_text *result) {
    WM__TRY(give_text(step, text));
    WM__TRY(wm__offer_sides(step));
    if (!how->separator)
        return wm__execute_last_step(step);
    bool maps = how->stage == WM__MAP_ONLY || how->stage == WM__MAP_TASK;
    step->exec.settings.stage = how->stage;
    step->exec.recipients = wm__recipients_of_texts(job);
    step->exec.settings.reducers = maps ? 0 : step->exec.parent->settings.reducers;
    wm__resize(&step->exec.settings.separator, 0);
    WM__TRY(wm__allocated(wm__appendf(&step->exec.settings.separator, "%s", how->separator)));
    return wm__execute_step_into(step, result->path);
}

// A place in the text between stages means nothing to the user, and is gone by the time it is read.
static wm_status hide_place(const wm__stage_text *text, wm_status status) {
    const char *error = wm_last_error(), *place = *text->path ? strstr(error, text->path) : NULL;
    const char *cause = place ? strstr(place + strlen(text->path), ": ") : NULL;
    return status == WM_EJOB && cause ? wm__fail(status, "%.*sa line from the mapper%s",
                                                 (int)(place - error), error, cause)
                                      : status;
}

// Beside the output, the sorted text in files would make Linux write both to disk, and removing
// those files would wait for that.
static wm_status hold_if_small(wm__streaming *job, wm_run *step, wm__stage_text *result) {
    const wm_run *run = job->run;
    const uint64_t parts = run->exec.settings.reducers;
    const uint64_t capacity = wm__min(run->exec.job->engine->cpu.budget / 4,
                                      2 * job->text_bytes + parts * WM__HELD_PAGE_BYTES);
    if (run->exec.comm || wm__recipients_of_texts(job) || job->text_bytes > capacity ||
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

wm_status wm__run_on_engine(wm__streaming *job, const wm__engine_stage *how, const char *name,
                            wm__stage_text *text) {
    const bool is_shuffle = how->stage == WM__WHOLE_JOB;
    wm__stage_text result = {.is_held = false};
    wm__spent_text spent = {job, text, false};
    wm_run *step;
    if (how->separator)
        WM__TRY(wm__format_path(result.path, "%s/%s", job->texts, name));
    wm_status status = wm__create_step(job->run, how->job, &step);
    if (status == WM_OK && is_shuffle && how->separator)
        status = hold_if_small(job, step, &result);
    if (status == WM_OK && is_shuffle && !job->run->exec.comm) {
        step->after_map.call = wm__remove_text;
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
        status = wm__remove_text(&spent);
    *text = result;
    return status;
}

wm_status wm__load_stage(const wm_run *run, const wm__engine_stage *how,
                         const wm__job_info **info) {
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
