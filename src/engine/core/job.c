#include "engine/core/job.h"

#include "base/common.h"
#include "base/files.h"
#include "engine/core/python_job.h"

#include <ctype.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

wm_status wm__job_create(wm_engine *engine, const char *name, wm_job **job) {
    if (!(*job = calloc(1, sizeof **job)))
        return wm__fail_memory();
    (*job)->engine = engine;
    (*job)->name = strdup(name);
    return wm__allocated((*job)->name);
}

static wm_status find_links(wm_job *job) {
    for (const char *next = job->name;; next++) {
        char link[PATH_MAX];
        size_t size = strcspn(next, ",");
        WM__TRY(wm__format_path(link, "%.*s", (int)size, next));
        WM__TRY(wm__find_job(link, NULL, &(wm__job_place){0}));
        WM__TRY(wm__add_string(&job->links, link));
        if (!*(next += size)) {
            job->place = (wm__job_place){0};
            return WM_OK;
        }
    }
}

static wm_status take_pack(wm_engine *engine, const char *folder) {
    wm__job_pack pack;
    wm_status status = wm__pack_open(folder, &pack);
    if (status == WM_OK && !*engine->pack.folder) {
        engine->pack = pack;
        return WM_OK;
    }
    if (status == WM_OK && strcmp(pack.folder, engine->pack.folder) != 0)
        status =
            wm__fail(WM_EARGUMENT, "this engine already uses the pack %s; create another for %s",
                     engine->pack.folder, folder);
    wm__pack_free(&pack);
    return status;
}

static wm_status create_packed(wm_engine *engine, const char *folder, wm_job **job) {
    *job = NULL;
    WM__TRY(take_pack(engine, folder));
    wm_status status = wm__job_create(engine, *engine->pack.definition.items, job);
    if (status != WM_OK) {
        wm_job_destroy(*job);
        *job = NULL;
        return status;
    }
    (*job)->is_packed = true;
    return WM_OK;
}

wm_status wm_job_create(wm_engine *engine, const char *name, wm_job **job) {
    // An example's name wins over a file's, and so over a pack's.
    if (wm__find_job(name, NULL, &(wm__job_place){0}) != WM_OK && wm__is_pack(name))
        return create_packed(engine, name, job);
    wm_status status = wm__job_create(engine, name, job);
    if (status == WM_OK && (status = wm__find_job(name, NULL, &(*job)->place)) != WM_OK &&
        strchr(name, ','))
        status = find_links(*job);
    if (status != WM_OK) {
        wm_job_destroy(*job);
        *job = NULL;
    }
    return status;
}

wm_status wm__set_macro(wm__strings *macros, const char *name, const char *text) {
    wm__buffer flag = {0};
    if (!wm__appendf(&flag, "-D%s=%s", name, text)) {
        wm__buffer_free(&flag);
        return wm__fail_memory();
    }
    WM__FOR (macro, *macros) {
        if (strncmp(*macro, flag.data, strlen("-D=") + strlen(name)) == 0) {
            free(*macro);
            *macro = flag.data;
            return WM_OK;
        }
    }
    wm_status status =
        WM__SIZE(*macros) < WM__MOST_MACROS
            ? wm__add_string(macros, flag.data)
            : wm__fail(WM_EARGUMENT, "a job takes up to %d constants; pass %s as a parameter",
                       WM__MOST_MACROS, name);
    wm__buffer_free(&flag);
    return status;
}

wm_status wm__set_constant(wm__strings *macros, const char *name, int64_t value) {
    char text[32];
    const char *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (*end || end == name || isdigit((unsigned char)*name))
        return wm__fail(WM_EARGUMENT,
                        "a constant's name has letters, digits and _, as in C, unlike \"%s\"",
                        name);
    // C has no literal for the least number.
    snprintf(text, sizeof text, "(%" PRId64 "%s)", value + (value == INT64_MIN),
             value == INT64_MIN ? "-1" : "");
    return wm__set_macro(macros, name, text);
}

wm_status wm_job_constant(wm_job *job, const char *name, int64_t value) {
    if (job->source.text.size || job->is_packed)
        return wm__fail(WM_EARGUMENT, "define %s before the job's first use", name);
    return wm__set_constant(&job->macros, name, value);
}

static bool are_same_strings(const wm__strings *a, const wm__strings *b) {
    bool same = WM__SIZE(*a) == WM__SIZE(*b);
    for (size_t i = 0; same && i < WM__SIZE(*a); i++)
        same = strcmp(a->items[i], b->items[i]) == 0;
    return same;
}

static wm_status find_or_add(wm__jobs *jobs, wm_engine *engine, const char *shown,
                             const wm__job_place *place, const wm__strings *macros, wm_job **job) {
    WM__FOR (known, *jobs) {
        if (strcmp((*known)->name, shown) == 0 && strcmp((*known)->place.path, place->path) == 0 &&
            are_same_strings(&(*known)->macros, macros)) {
            *job = *known;
            return WM_OK;
        }
    }
    wm_status status = wm__job_create(engine, shown, job);
    if (status == WM_OK) {
        (*job)->place = *place;
        status = wm__add_strings(&(*job)->macros, macros);
    }
    if (status == WM_OK)
        status = wm__allocated(WM__PUSH(*jobs, *job));
    if (status != WM_OK) {
        wm_job_destroy(*job);
        *job = NULL;
    }
    return status;
}

wm_status wm__step_job(wm_job *parent, const char *name, const wm__strings *macros, wm_job **job) {
    char shown[PATH_MAX];
    wm__job_place place;
    WM__TRY(wm__find_job(name, parent->place.is_flow ? &parent->place : NULL, &place));
    WM__TRY(parent->place.is_flow
                ? wm__format_path(shown, "%s (%s)", parent->name, wm__base_name(name))
                : wm__format_path(shown, "%s", name));
    return find_or_add(&parent->steps, parent->engine, shown, &place, macros, job);
}

wm_status wm__builtin_job(wm_engine *engine, const char *file, const char *shown,
                          const wm__strings *macros, wm_job **job) {
    wm__job_place place = {.is_embedded = true};
    WM__TRY(wm__format_path(place.path, "src/job/builtin/%s", file));
    return find_or_add(&engine->builtin_jobs, engine, shown, &place, macros, job);
}

void wm__destroy_jobs(wm__jobs *jobs) {
    WM__FOR (job, *jobs)
        wm_job_destroy(*job);
    wm__buffer_free(&jobs->buffer);
}

static void unload(const wm__device *device, void *program) {
    if (program)
        device->backend->unload(device->handle, program);
}

void wm__unload_job(wm_job *job) {
    for (size_t variant = 0; variant < WM__COUNT(job->programs); variant++) {
        unload(&job->engine->cpu, job->programs[variant].cpu);
        unload(&job->engine->gpu, job->programs[variant].gpu);
        job->programs[variant] = (wm__programs){0};
    }
    wm__buffer_free(&job->source.text);
    wm__buffer_free(&job->source.own_text);
    wm__buffer_free(&job->source.epilogue);
}

void wm_job_destroy(wm_job *job) {
    if (!job)
        return;
    wm__end_python(job);
    wm__unload_job(job);
    wm__strings_free(&job->macros);
    wm__strings_free(&job->links);
    wm__destroy_jobs(&job->steps);
    if (job->library)
        dlclose(job->library);
    free(job->name);
    free(job);
}
