#include "engine/run/python_run.h"

#include "engine/exec/failure.h"
#include "engine/run/run.h"

#include <string.h>

static void add_setting(wm__buffer *settings, const char *kind, const char *name,
                        const char *value) {
    wm__append(settings, kind, 1);
    wm__append(settings, name, strlen(name) + 1);
    wm__append(settings, value, strlen(value) + 1);
}

static wm_status check_run(const void *exec) {
    return wm__run_status((wm__exec *)exec);
}

wm_status wm__translate_for(wm_run *run, wm_job *job) {
    wm__buffer settings = {0};
    if (!wm__is_python(job))
        return WM_OK;
    if (run->exec.settings.stage)
        return wm__fail(WM_EARGUMENT, "a task is a job in C; run %s with `warpmill run`",
                        job->name);
    add_setting(&settings, "T", "", wm__buffer_text(&run->exec.settings.separator));
    if (run->exec.settings.checkpoint.size)
        add_setting(&settings, "K", "", "");
    WM__FOR (given, run->exec.settings.parameters)
        add_setting(&settings, "P", given->name, given->value);
    for (size_t i = 0; i < WM__SIZE(run->side_sources); i++)
        if (run->side_sources.items[i]->kind == WM__FILES)
            add_setting(&settings, "S", run->input.side_names.items[i],
                        run->side_sources.items[i]->name);
    wm_status status = wm__buffer_status(&settings);
    if (status == WM_OK)
        status = wm__translate(job, &settings, (wm__patience){check_run, &run->exec});
    wm__buffer_free(&settings);
    if (status == WM_OK && run->exec.settings.known_parameters)
        WM__FOR (name, job->python->translation.parameters)
            wm__add_name(run->exec.settings.known_parameters, *name);
    return status;
}

bool wm__is_python_side(const wm_run *run, const char *name) {
    if (run->exec.job->python)
        WM__FOR (side, run->exec.job->python->translation.sides)
            if (strcmp(*side, name) == 0)
                return true;
    return false;
}
