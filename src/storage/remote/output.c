#include "storage/remote/output.h"

#include "base/common.h"
#include "base/files.h"
#include "storage/remote/listing.h"

#include <inttypes.h>
#include <sys/stat.h>

// ---- The old output ----

typedef struct {
    const wm__output *output;
    wm__old_remote *old;
    bool has_subfolder;
    unsigned part_modes; // All the bits that any part has.
} inspection;

static unsigned depth_of(const char *path) {
    unsigned depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

static wm_status inspect_entry(void *context, const char *path, const wm__remote_file *entry,
                               bool *enters) {
    inspection *found = context;
    const char *name = wm__base_name(path);
    const bool is_folder = entry->kind == WM__FOLDER;
    const unsigned depth = depth_of(path);
    if (wm__starts_with(path, WM__BACKUP_PREFIX) && is_folder)
        WM__TRY(wm__add_string(&found->old->backups, path));
    if (wm__starts_with(path, WM__BACKUP_PREFIX) || wm__starts_with(path, WM__STAGING_PREFIX) ||
        strcmp(path, WM__COMMIT_MARK) == 0) {
        *enters = false;
        return WM_OK;
    }
    if (!found->output->options.overwrite)
        return wm__refuse_existing(found->output, true);
    if (is_folder ? wm__is_hidden(name) || depth == WM__MOST_NAMED_DEPTH
                  : !wm__is_output_name(name) || (depth && *name == '_'))
        return wm__refuse_foreign(found->output, name);
    found->has_subfolder |= is_folder;
    found->part_modes |= !is_folder && *name == 'p' ? entry->mode : 0;
    return is_folder ? WM_OK : wm__add_tree_file(&found->old->files, path, entry);
}

// One HDFS has several addresses, so there the path alone decides.
static wm_status refuse_if_inside(void *context, const wm__input *input) {
    const wm__output *output = context;
    wm__url ours, theirs;
    if (input->store != output->store)
        return WM_OK;
    WM__TRY(wm__parse_url(output->path, &ours));
    WM__TRY(wm__parse_url(input->path, &theirs));
    const size_t size = strlen(ours.path);
    return (output->store->rename || strcmp(ours.authority, theirs.authority) == 0) &&
                   strncmp(ours.path, theirs.path, size) == 0 && theirs.path[size] == '/'
               ? wm__refuse_own_input(output, theirs.path + size + 1)
               : WM_OK;
}

wm_status wm__inspect_remote(const wm__output *output, wm__client client, wm__old_remote *old) {
    inspection found = {output, old, false, 0};
    wm__remote_file folder;
    *old = (wm__old_remote){0};
    WM__TRY(output->store->find(client, output->path, &folder));
    old->exists = folder.kind != WM__NOTHING;
    if (!old->exists)
        return WM_OK;
    if (folder.kind != WM__FOLDER || (output->store->rename && !output->options.overwrite))
        return wm__refuse_existing(output, folder.kind == WM__FOLDER);
    WM__TRY(wm__walk_remote(client, output->path, inspect_entry, &found));
    const unsigned allowed = found.part_modes ? folder.mode & found.part_modes : folder.mode;
    old->file_mode = (allowed & (S_IRGRP | S_IROTH)) | S_IRUSR | S_IWUSR;
    if (found.has_subfolder && !wm__catalog_find(&old->files, WM__NAMED_MARK))
        return wm__refuse_foreign(output, "a folder");
    if (!old->files.entries.size)
        return WM_OK;
    WM__TRY(wm__each_input(output->options.inputs, refuse_if_inside, (void *)output));
    return wm__catalog_find(&old->files, WM__SUCCESS_MARK) ? WM_OK : wm__refuse_unmarked(output);
}

void wm__old_remote_free(wm__old_remote *old) {
    wm__catalog_free(&old->files);
    wm__strings_free(&old->backups);
}

// ---- Writing ----

wm_status wm__name_remote_staging(wm__output *output, size_t bytes) {
    uint64_t random;
    WM__TRY(wm__random(&random, sizeof random));
    return wm__format_path(output->staging.path, "%.*s/" WM__STAGING_PREFIX "%016" PRIx64,
                           (int)bytes, output->path, random);
}

wm_status wm__open_uploads(wm__output *output) {
    wm__upload_options options = output->options.remote;
    options.mode = output->staging.file_mode;
    return wm__uploads_open(output->store, options, &output->uploads);
}

static wm_status locate(const wm__output *output, const char *name, char *url) {
    return wm__format_path(url, "%s/%s",
                           output->store->rename ? output->staging.path : output->path, name);
}

wm_status wm__append_remote(wm__output *output, const char *name, const char *bytes, size_t size) {
    char url[PATH_MAX];
    WM__TRY(locate(output, name, url));
    return wm__upload_bytes(output->uploads, url, bytes, size);
}

wm_status wm__end_remote(wm__output *output, const char *name) {
    char url[PATH_MAX];
    WM__TRY(locate(output, name, url));
    return wm__end_upload(output->uploads, url);
}

wm_status wm__drop_remote(wm__output *output, const char *name) {
    char url[PATH_MAX];
    WM__TRY(locate(output, name, url));
    return wm__drop_upload(output->uploads, url);
}

void wm__close_uploads(wm__output *output) {
    wm__uploads_free(output->uploads);
    output->uploads = NULL;
}
