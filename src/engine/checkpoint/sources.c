#include "engine/checkpoint/sources.h"

#include "base/files.h"
#include "base/hash.h"
#include "engine/checkpoint/fields.h"
#include "engine/checkpoint/folder.h"
#include "engine/core/python_job.h"
#include "storage/listing.h"

#include <stdio.h>

// The numbers are stored.
typedef enum { JOB, FLOW, READ_FILE, WRITTEN_FILE } source_kind;

typedef struct {
    uint64_t digest;
    const char *path;
    bool is_embedded;
    source_kind kind;
} source_entry;

typedef struct {
    char *path;
    source_kind kind;
    uint64_t digest;
} array_file;

static wm_status put_entry(wm__checkpoint *checkpoint, source_entry entry,
                           const wm__strings *macros) {
    wm__buffer *list = &checkpoint->sections[WM__SOURCES_SECTION];
    wm__put_number(list, entry.digest);
    wm__put_name(list, entry.path);
    wm__put_number(list, entry.is_embedded);
    wm__put_number(list, entry.kind);
    wm__put_number(list, WM__SIZE(*macros));
    WM__FOR (macro, *macros)
        wm__put_name(list, *macro);
    return wm__buffer_status(list);
}

// `macros` may be NULL.
static wm_status take_entry(wm__fields *list, source_entry *entry, wm__strings *macros) {
    entry->digest = wm__take_number(list);
    entry->path = wm__take_bytes(list).data;
    entry->is_embedded = wm__take_number(list);
    entry->kind = (source_kind)wm__take_number(list);
    for (uint64_t left = wm__take_number(list); left && wm__has_fields(list); left--) {
        const char *macro = wm__take_bytes(list).data;
        WM__TRY(macros ? wm__add_string(macros, macro) : WM_OK);
    }
    return WM_OK;
}

// ---- Jobs ----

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
    WM__FOR (known, checkpoint->sources) {
        *digest = known->digest;
        if (known->job == job)
            return WM_OK;
    }
    WM__TRY(find_digest(job, digest));
    const source_entry entry = {*digest, job->place.path, job->place.is_embedded,
                                job->place.is_flow ? FLOW : JOB};
    WM__TRY(put_entry(checkpoint, entry, &job->macros));
    return wm__allocated(WM__PUSH(checkpoint->sources, {job, *digest}));
}

static bool is_job_unchanged(wm_job *job, const wm_job *own, source_entry entry) {
    uint64_t digest;
    job->place.is_embedded = entry.is_embedded;
    job->place.is_flow = entry.kind == FLOW;
    return wm__format_path(job->place.path, "%s", entry.path) == WM_OK &&
           find_digest(own ? own : job, &digest) == WM_OK && digest == entry.digest;
}

// The first job is the run's own, whatever its place was.
static bool are_jobs_unchanged(const wm__checkpoint *checkpoint, const wm__buffer *list) {
    const wm_job *own = checkpoint->exec->job;
    bool are_same = true;
    for (wm__fields rest = wm__fields_of(list); are_same && wm__has_fields(&rest);) {
        source_entry entry = {.kind = JOB};
        wm_job *job;
        are_same = wm__job_create(checkpoint->exec->job->engine, "a step", &job) == WM_OK &&
                   take_entry(&rest, &entry, &job->macros) == WM_OK &&
                   (entry.kind >= READ_FILE || is_job_unchanged(job, own, entry));
        wm_job_destroy(job);
        own = entry.kind >= READ_FILE ? own : NULL;
    }
    return are_same;
}

bool wm__may_read_own_files(const wm__checkpoint *checkpoint, const wm__buffer *list) {
    bool may = wm__is_python(checkpoint->exec->job);
    for (wm__fields rest = wm__fields_of(list); !may && wm__has_fields(&rest);) {
        source_entry entry;
        may = take_entry(&rest, &entry, NULL) != WM_OK ||
              (!entry.is_embedded &&
               (entry.kind == FLOW || (entry.kind == JOB && wm__ends_with(entry.path, ".py"))));
    }
    return may;
}

// ---- Arrays' files ----

static wm_status identify_file(const wm__checkpoint *checkpoint, const char *path,
                               uint64_t *digest) {
    wm__input_list files = {.most_held = UINT64_MAX, .access = &checkpoint->exec->access};
    wm_status status = wm__list_inputs(path, WM__REFUSE_FOLDERS, &files);
    *digest = 0;
    if (status == WM_OK)
        status = wm__hash_lasting_inputs(&files, digest);
    wm__input_list_free(&files);
    return status;
}

static wm_status add_file(wm__catalog *files, source_entry entry) {
    array_file *file = wm__catalog_entry(files, entry.path, sizeof *file);
    WM__TRY(wm__allocated(file));
    file->kind = entry.kind;
    file->digest = entry.digest;
    return WM_OK;
}

wm_status wm__note_file(wm__checkpoint *checkpoint, const char *path, bool is_written) {
    const array_file *known = wm__catalog_find(&checkpoint->array_files, path);
    source_entry entry = {.path = path, .kind = is_written ? WRITTEN_FILE : READ_FILE};
    if (known && known->kind >= entry.kind)
        return WM_OK;
    WM__TRY(is_written ? WM_OK : identify_file(checkpoint, path, &entry.digest));
    WM__TRY(add_file(&checkpoint->array_files, entry));
    return put_entry(checkpoint, entry, &(wm__strings){0});
}

static wm_status list_files(const wm__buffer *list, wm__catalog *files) {
    for (wm__fields rest = wm__fields_of(list); wm__has_fields(&rest);) {
        source_entry entry;
        WM__TRY(take_entry(&rest, &entry, NULL));
        WM__TRY(entry.kind >= READ_FILE ? add_file(files, entry) : WM_OK);
    }
    return WM_OK;
}

// NULL if there is none.
static const char *find_changed_file(const wm__checkpoint *checkpoint, const wm__catalog *files) {
    WM__EACH (const array_file *, file, files->entries) {
        uint64_t digest;
        if ((*file)->kind == READ_FILE &&
            (identify_file(checkpoint, (*file)->path, &digest) != WM_OK ||
             digest != (*file)->digest))
            return (*file)->path;
    }
    return NULL;
}

// ---- Both ----

bool wm__are_sources_unchanged(const wm__checkpoint *checkpoint, const wm__buffer *list) {
    wm__catalog files = {0};
    const bool are_same =
        list_files(list, &files) == WM_OK && !find_changed_file(checkpoint, &files);
    wm__catalog_free(&files);
    return are_same && are_jobs_unchanged(checkpoint, list);
}

wm_status wm__resume_sources(wm__checkpoint *checkpoint, const wm__buffer *list) {
    char cause[WM__ERROR_BYTES / 2];
    WM__TRY(list_files(list, &checkpoint->array_files));
    WM__EACH (const array_file *, file, checkpoint->array_files.entries) {
        const source_entry entry = {(*file)->digest, (*file)->path, .kind = (*file)->kind};
        WM__TRY(put_entry(checkpoint, entry, &(wm__strings){0}));
    }
    const char *changed = find_changed_file(checkpoint, &checkpoint->array_files);
    if (!changed)
        return WM_OK;
    snprintf(cause, sizeof cause, "its input %.*s has changed, or has been touched or replaced",
             wm__shown_bytes(changed), changed);
    return wm__checkpoint_refuse(checkpoint, cause);
}
