/* What is the same for every kind of output: names, encryption and the order of things. */
#include "storage/output.h"

#include "base/common.h"
#include "base/files.h"
#include "base/trace.h"
#include "storage/age/age.h"
#include "storage/listing.h"
#include "storage/outputs.h"

#include <string.h>

// Of plain text, how much is encrypted before it is handed on.
enum { STEP_BYTES = 1 << 20 };

typedef struct {
    char *name;
    wm__sealer sealer;
} sealed_file;

static bool take_suffix(const char *name, size_t *size, const char *suffix) {
    const bool has =
        *size >= strlen(suffix) && wm__starts_with(name + *size - strlen(suffix), suffix);
    *size -= has ? strlen(suffix) : 0;
    return has;
}

static bool equals(const char *name, size_t size, const char *other) {
    return size == strlen(other) && strncmp(name, other, size) == 0;
}

bool wm__is_output_name(const char *name) {
    static const char *const codecs[] = {".gz", ".deflate", ".bz2", ".snappy", ".lz4", ".zst"};
    static const char *const tables[] = {".csv", ".jsonl", ".parquet"};
    size_t size = strlen(name);
    if (strcmp(name, WM__NAMED_MARK) == 0)
        return true;
    if (*name == '.' && size > strlen(".crc") && take_suffix(name, &size, ".crc")) {
        name++;
        size--;
    }
    if (equals(name, size, WM__SUCCESS_MARK))
        return true;
    take_suffix(name, &size, WM__AGE_SUFFIX);
    if (equals(name, size, WM__BAD_RECORDS) || equals(name, size, WM__BAD_FILES))
        return true;
    for (size_t i = 0; i < WM__COUNT(codecs) && !take_suffix(name, &size, codecs[i]); i++)
        continue;
    for (size_t i = 0; i < WM__COUNT(tables) && !take_suffix(name, &size, tables[i]); i++)
        continue;
    if (!wm__starts_with(name, "part-"))
        return false;
    if (take_suffix(name, &size, ".npy"))
        return true;
    const size_t start = (name[5] == 'r' || name[5] == 'm') && name[6] == '-' ? 7 : 5;
    return size >= start + 5 && strspn(name + start, "0123456789") == size - start;
}

wm_status wm__refuse_existing(const wm__output *output, bool is_folder) {
    return wm__fail(WM_EOUTPUT,
                    is_folder
                        ? "Output directory %s already exists; choose another, or add --overwrite"
                        : "the output %s already exists and is not a folder; end the command "
                          "with a new folder's name, or - for standard output",
                    output->path);
}

wm_status wm__refuse_foreign(const wm__output *output, const char *name) {
    return wm__fail(WM_EOUTPUT,
                    "will not overwrite %s: it holds %s, so it is not a job's output; choose "
                    "another folder",
                    output->path, name);
}

wm_status wm__refuse_unmarked(const wm__output *output) {
    return wm__fail(WM_EOUTPUT,
                    "will not overwrite %s: it has no " WM__SUCCESS_MARK
                    ", so it may not be a job's output; remove it yourself",
                    output->path);
}

wm_status wm__refuse_own_input(const wm__output *output, const char *name) {
    return wm__fail(WM_EOUTPUT,
                    "will not overwrite %s: its %s is an input of this job; choose another folder",
                    output->path, name);
}

// ---- Beginning ----

static wm_status lock_if_wanted(wm__output *output) {
    pthread_mutex_lock(&output->lock);
    return output->discarded ? wm__fail(WM_ESTOPPED, "the run was abandoned") : WM_OK;
}

static wm_status unlock(wm__output *output, wm_status status) {
    pthread_mutex_unlock(&output->lock);
    return status;
}

static wm_status settle(wm__output *output, const char *path, wm__output_options options) {
    wm__url url = {0};
    size_t size = strlen(path = wm__local_path(path));
    WM__TRY(wm__is_url(path) ? wm__parse_url(path, &url) : WM_OK);
    if (url.store && (!url.store->list || !url.path[strspn(url.path, "/")]))
        return wm__fail(WM_EOUTPUT, "cannot write to %.*s; name a folder on S3, on HDFS or here",
                        wm__shown_bytes(path), path);
    if (url.store && !url.store->rename && strcmp(path + size - 2, "//") == 0)
        return wm__fail(WM_EOUTPUT, "on S3, %s is a folder with an empty name; leave out a slash",
                        path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    output->options = options;
    output->store = url.store;
    output->kind = !url.store          ? &wm__local_output
                   : url.store->rename ? &wm__renamed_output
                                       : &wm__object_output;
    return wm__format_path(output->path, "%.*s", (int)size, path);
}

wm_status wm__output_begin(wm__output *output, const char *path, wm__output_options options) {
    wm_status status = lock_if_wanted(output);
    if (status == WM_OK && (status = settle(output, path, options)) == WM_OK)
        status = output->kind->begin(output);
    return unlock(output, status);
}

wm_status wm__output_join(wm__output *output, const char *path, const wm__staging *staging,
                          wm__output_options options) {
    wm_status status = lock_if_wanted(output);
    output->staging = *staging;
    if (status == WM_OK)
        status = settle(output, path, options);
    return unlock(output, status == WM_OK ? output->kind->join(output) : status);
}

wm_status wm__output_sweep(wm__output *output, const char *path, wm__access *access) {
    wm_status status = lock_if_wanted(output);
    if (status == WM_OK &&
        (status = settle(output, path,
                         (wm__output_options){.overwrite = true, .remote.access = access})) ==
            WM_OK &&
        output->kind->sweep)
        status = output->kind->sweep(output);
    unlock(output, WM_OK);
    wm__output_discard(output);
    return status;
}

// ---- Files ----

// NULL if the file is not encrypted.
static const wm__buffer *recipients_of(const wm__output *output, const char *name) {
    const bool is_list = strcmp(name, WM__BAD_RECORDS) == 0 || strcmp(name, WM__BAD_FILES) == 0;
    const wm__buffer *keys = is_list ? output->options.list_recipients : output->options.recipients;
    return keys && keys->size ? keys : NULL;
}

// `stored` (PATH_MAX) gets the name that it is stored under. `*sealer` is NULL if that is the same.
static wm_status find_file(wm__output *output, const char *name, char *stored,
                           wm__sealer **sealer) {
    const bool is_sealed = recipients_of(output, name);
    *sealer = NULL;
    WM__TRY(wm__format_path(stored, "%s%s", name, is_sealed ? WM__AGE_SUFFIX : ""));
    if (!is_sealed)
        return WM_OK;
    pthread_mutex_lock(&output->sealers_lock);
    sealed_file *file = wm__catalog_entry(&output->sealers, name, sizeof *file);
    pthread_mutex_unlock(&output->sealers_lock);
    *sealer = file ? &file->sealer : NULL;
    return wm__allocated(file);
}

static wm_status append(wm__output *output, const char *name, const char *bytes, size_t size,
                        bool is_last) {
    WM__DOING(WM__WRITING);
    char stored[PATH_MAX];
    wm__sealer *sealer;
    wm__buffer sealed = {0};
    WM__TRY(find_file(output, name, stored, &sealer));
    wm_status status =
        sealer || is_last ? WM_OK : output->kind->append(output, stored, bytes, size);
    for (size_t step; sealer && (!is_last || sealer->cipher); bytes += step) {
        step = wm__min(size, STEP_BYTES);
        wm__resize(&sealed, 0);
        if ((status = wm__encrypt(sealer, recipients_of(output, name), bytes, step, is_last,
                                  &sealed)) == WM_OK)
            status = output->kind->append(output, stored, sealed.data, sealed.size);
        if (status != WM_OK || !(size -= step))
            break;
    }
    wm__buffer_free(&sealed);
    return status == WM_OK && is_last && output->kind->end ? output->kind->end(output, stored)
                                                           : status;
}

wm_status wm__output_append(wm__output *output, const char *name, const char *bytes, size_t size) {
    return append(output, name, size ? bytes : "", size, false);
}

wm_status wm__output_end(wm__output *output, const char *name) {
    return append(output, name, "", 0, true);
}

wm_status wm__output_drop(wm__output *output, const char *name) {
    char stored[PATH_MAX];
    wm__sealer *sealer;
    WM__TRY(find_file(output, name, stored, &sealer));
    if (sealer)
        wm__sealer_free(sealer);
    return output->kind->drop(output, stored);
}

// A local one marks each subfolder as it makes it.
wm_status wm__output_mark_named(wm__output *output) {
    return output->store ? output->kind->append(output, WM__NAMED_MARK, "", 0) : WM_OK;
}

// ---- Committing ----

wm_status wm__output_finish(wm__output *output) {
    WM__EACH (sealed_file *, file, output->sealers.entries)
        WM__TRY(wm__output_end(output, (*file)->name));
    return output->kind->finish ? output->kind->finish(output) : WM_OK;
}

bool wm__output_publishes(const wm__output *output) {
    return output->kind->clear != NULL;
}

wm_status wm__output_clear(wm__output *output) {
    wm_status status = lock_if_wanted(output);
    return unlock(output, status == WM_OK ? output->kind->clear(output) : status);
}

wm_status wm__output_publish(wm__output *output) {
    return wm__complete_uploads(output->uploads);
}

wm_status wm__output_commit(wm__output *output) {
    WM__DOING(WM__WRITING);
    wm_status status = lock_if_wanted(output);
    return unlock(output, status == WM_OK ? output->kind->commit(output) : status);
}

void wm__output_discard(wm__output *output) {
    char error[WM__ERROR_BYTES];
    strcpy(error, wm_last_error());
    if (lock_if_wanted(output) == WM_OK && output->kind)
        output->kind->discard(output);
    output->staged = false;
    output->discarded = true;
    unlock(output, WM_OK);
    // What made the run fail matters more than what went wrong in tidying up.
    wm__describe("%s", error);
}

void wm__output_close(wm__output *output) {
    wm__output_discard(output);
    if (output->kind)
        output->kind->close(output);
    WM__EACH (sealed_file *, file, output->sealers.entries)
        wm__sealer_free(&(*file)->sealer);
    wm__catalog_free(&output->sealers);
}
