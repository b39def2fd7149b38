#include "engine/checkpoint/sources.h"

#include "base/files.h"
#include "base/hash.h"
#include "engine/checkpoint/fields.h"
#include "engine/core/python_job.h"

static wm_status hash_files(wm_job *job, uint64_t *digest) {
    wm_engine *engine = job->engine;
    char library[PATH_MAX];
    if (job->place.is_flow) {
        WM__TRY(wm__cache_open(&engine->cache));
        WM__TRY(wm__compile_host_c(&engine->cache, &job->place, engine->settings.debug, library));
        wm__mix_text(digest, wm__base_name(library));
        return WM_OK;
    }
    WM__TRY(wm__translate_without_run(job));
    WM__TRY(wm__read_source(job));
    wm__mix(digest, job->source.own_text.data, job->source.own_text.size);
    return WM_OK;
}

// A job of its own leaves a translation for a run as it is.
static wm_status find_digest(const wm_job *job, uint64_t *digest) {
    wm_job *twin;
    *digest = 0;
    if (job->links.buffer.size) {
        wm__mix_text(digest, job->name);
        return WM_OK;
    }
    wm_status status = wm__job_create(job->engine, job->name, &twin);
    if (status == WM_OK && (status = wm__add_strings(&twin->macros, &job->macros)) == WM_OK) {
        twin->place = job->place;
        status = hash_files(twin, digest);
    }
    wm_job_destroy(twin);
    return status;
}

wm_status wm__note_source(wm__checkpoint *checkpoint, wm_job *job, uint64_t *digest) {
    wm__buffer *list = &checkpoint->sections[WM__SOURCES_SECTION];
    WM__FOR (known, checkpoint->sources) {
        *digest = known->digest;
        if (known->job == job)
            return WM_OK;
    }
    WM__TRY(find_digest(job, digest));
    wm__put_number(list, *digest);
    wm__put_name(list, job->place.path);
    wm__put_number(list, job->place.is_embedded);
    wm__put_number(list, job->place.is_flow);
    wm__put_number(list, WM__SIZE(job->macros));
    WM__FOR (macro, job->macros)
        wm__put_name(list, *macro);
    return wm__allocated(!list->failed && WM__PUSH(checkpoint->sources, {job, *digest}));
}

static wm_status take_source(wm__fields *list, wm_job *job) {
    WM__TRY(wm__format_path(job->place.path, "%s", wm__take_bytes(list).data));
    job->place.is_embedded = wm__take_number(list);
    job->place.is_flow = wm__take_number(list);
    for (uint64_t left = wm__take_number(list); left && wm__has_fields(list); left--)
        WM__TRY(wm__add_string(&job->macros, wm__take_bytes(list).data));
    return WM_OK;
}

// The first is the run's own job, whatever its place was.
bool wm__are_sources_unchanged(const wm__checkpoint *checkpoint, const wm__buffer *list) {
    const wm_job *own = checkpoint->exec->job;
    bool are_same = true;
    for (wm__fields rest = wm__fields_of(list); are_same && wm__has_fields(&rest); own = NULL) {
        const uint64_t saved = wm__take_number(&rest);
        uint64_t digest;
        wm_job *job;
        are_same = wm__job_create(checkpoint->exec->job->engine, "a step", &job) == WM_OK &&
                   take_source(&rest, job) == WM_OK &&
                   find_digest(own ? own : job, &digest) == WM_OK && digest == saved;
        wm_job_destroy(job);
    }
    return are_same;
}
