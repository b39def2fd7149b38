#include "engine/run/steps.h"

#include "engine/exec/failure.h"
#include "engine/run/run.h"

wm_status wm__create_step(wm_run *parent, wm_job *job, wm_run **step) {
    enum { MOST_DEPTH = 16 };
    int depth = 0;
    *step = NULL;
    for (const wm__exec *above = parent->exec.parent; above; above = above->parent)
        if (++depth >= MOST_DEPTH)
            return wm__fail(WM_EJOB,
                            "flows lie over %d deep inside each other; does one run itself?",
                            MOST_DEPTH);
    WM__TRY(wm_run_create(job, step));
    wm__bad_records *skipped = parent->call.skipped;
    (*step)->input.splitter.skipped = (*step)->call.skipped = skipped;
    (*step)->replay = parent->replay;
    (*step)->exec.parent = &parent->exec;
    (*step)->exec.comm = parent->exec.comm;
    return wm__inherit(&(*step)->exec.settings, &parent->exec.settings, WM__EVERY_STEP);
}

static void set_step(wm__exec *parent, wm__exec *step) {
    pthread_mutex_lock(&parent->lock);
    parent->step = step;
    pthread_mutex_unlock(&parent->lock);
}

static wm_status execute_inside(wm_run *step, const wm__output_kind *kind, const char *output) {
    set_step(step->exec.parent, &step->exec);
    wm_status status = wm__run_status(step->exec.parent);
    if (status == WM_OK)
        status = wm__execute(step, kind, output);
    set_step(step->exec.parent, NULL);
    return status;
}

wm_status wm__execute_step(wm_run *step, const wm__output_kind *kind) {
    return execute_inside(step, kind, NULL);
}

wm_status wm__execute_step_into(wm_run *step, const char *folder) {
    return execute_inside(step, &wm__to_folder, folder);
}

wm_status wm__make_last_step(wm_run *step) {
    wm_run *parent = wm__run_of(step->exec.parent);
    step->output.folder = parent->output.folder;
    step->exec.recipients = parent->exec.recipients;
    step->output.only_appends = parent->output.only_appends;
    step->output.is_for_step = parent->output.is_for_step;
    step->output.has_old_names = parent->output.has_old_names;
    WM__TRY(wm__allocated(
        wm__appendf(&step->output.prefix, "%s", wm__buffer_text(&parent->output.prefix))));
    return wm__inherit(&step->exec.settings, &parent->exec.settings, WM__WRITING_STEP);
}

void wm__hand_result_up(wm_run *step) {
    wm__run_of(step->exec.parent)->output.result = step->output.result;
    step->output.result = NULL;
}

wm_status wm__execute_last_step(wm_run *step) {
    WM__TRY(wm__make_last_step(step));
    WM__TRY(wm__execute_step(step, wm__run_of(step->exec.parent)->output.kind));
    wm__hand_result_up(step);
    return WM_OK;
}
