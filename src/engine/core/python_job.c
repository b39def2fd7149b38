#include "engine/core/python_job.h"

#include "base/common.h"
#include "base/for_command.h"
#include "base/trace.h"

#include <string.h>

bool wm__is_python(const wm_job *job) {
    return wm__ends_with(job->place.path, ".py");
}

// The programs of an earlier run stay if the code is the same.
static wm_status take_code(wm_job *job, const wm__translation *made) {
    const wm__job_place declarations = {"src/job/builtin/python.c", .is_embedded = true};
    wm__job_source *source = &job->source;
    if (strcmp(wm__buffer_text(&source->epilogue), made->code.data) != 0) {
        wm__unload_job(job);
        WM__TRY(wm__preprocess(&job->engine->cache, &declarations, &made->macros, source));
        WM__TRY(wm__allocated(wm__append(&source->epilogue, made->code.data, made->code.size)));
    }
    wm__buffer_free(&source->own_text);
    return wm__allocated(wm__append(&source->own_text, made->identity.data, made->identity.size));
}

wm_status wm__translate(wm_job *job, const wm__buffer *settings, wm__patience patience) {
    wm_engine *engine = job->engine;
    char path[PATH_MAX];
    if (!wm__is_python(job) || job->python)
        return WM_OK;
    WM__DOING(WM__STARTING);
    WM__TRY(wm__engine_start(engine));
    WM__TRY(wm__cache_open(&engine->cache));
    WM__TRY(wm__job_path(&engine->cache, &job->place, path));
    wm_status status = wm__python_open(&engine->cache, engine->settings.python.data, path, settings,
                                       patience, &job->python);
    if (status == WM_OK) {
        job->python->name = job->name;
        status = take_code(job, &job->python->translation);
    }
    if (status != WM_OK) {
        wm__end_python(job);
        return status;
    }
    WM__FOR (notice, job->python->translation.notices)
        wm__engine_say(engine, WM_NOTICE, "%s", *notice);
    return WM_OK;
}

wm_status wm__translate_without_run(wm_job *job) {
    return wm__translate(job, &(wm__buffer){.data = (char[]){'C'}, .size = 1}, (wm__patience){0});
}

const char *wm__job_translation(const wm_job *job) {
    return job->source.epilogue.data;
}

const char *wm__why_host_only(const wm_job *job) {
    const wm__buffer *reason = job->python ? &job->python->translation.host_only : NULL;
    return reason && reason->size ? reason->data : NULL;
}

void wm__end_python(wm_job *job) {
    wm__python_close(job->python);
    job->python = NULL;
    WM__FOR (step, job->steps)
        wm__end_python(*step);
}
