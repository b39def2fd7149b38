/* An output on S3, which has no rename but shows no upload before it is completed.
 *
 * Parts are uploaded to their own names. To commit, the job takes the folder's lease, has the store
 * copy the old files into a hidden folder, removes them, completes its uploads and writes _SUCCESS.
 * Whoever finds that cut short, this job or a later one, puts the copies back. */
#include "storage/remote/output.h"

#include "base/common.h"
#include "base/files.h"
#include "storage/remote/lease.h"

#include <inttypes.h>

// Changes to the files of a folder whose lease is held.
typedef struct {
    const wm__output *output;
    wm__client client;
    char backup[PATH_MAX];
    const char *from, *to; // The folders of a copy.
    wm__catalog saved;     // While restoring: the backup's files.
} change;

static wm_status begin_change(const wm__output *output, wm__client client, change *work) {
    *work = (change){output, client, .backup = ""};
    return wm__format_path(work->backup, "%s/" WM__BACKUP_PREFIX "%016" PRIx64, output->path,
                           wm__lease_backup(output->lease));
}

static bool is_success_mark(const wm__tree_file *file) {
    return strcmp(file->path, WM__SUCCESS_MARK) == 0;
}

static wm_status copy_file(void *context, const wm__tree_file *file) {
    const change *work = context;
    char from[PATH_MAX], to[PATH_MAX];
    WM__TRY(wm__format_path(from, "%s/%s", work->from, file->path));
    WM__TRY(wm__format_path(to, "%s/%s", work->to, file->path));
    WM__TRY(wm__lease_check(work->client, work->output->lease));
    return work->output->store->copy(work->client, from, &file->entry, to);
}

static wm_status remove_file(void *context, const wm__tree_file *file) {
    const change *work = context;
    char url[PATH_MAX];
    WM__TRY(wm__format_path(url, "%s/%s", work->output->path, file->path));
    WM__TRY(wm__lease_check(work->client, work->output->lease));
    return work->output->store->remove(work->client, url);
}

// ---- Undoing ----

static wm_status restore_part(void *work, const wm__tree_file *file) {
    return is_success_mark(file) ? WM_OK : copy_file(work, file);
}

static wm_status remove_if_new(void *context, const wm__tree_file *file) {
    const change *work = context;
    const bool is_hidden_below = *file->path == '.' && strchr(file->path, '/');
    const bool is_new = wm__is_output_name(wm__base_name(file->path)) && !is_hidden_below &&
                        !wm__catalog_find(&work->saved, file->path);
    return is_new ? remove_file(context, file) : WM_OK;
}

// _SUCCESS is the first file to go and the last to come, so a folder that has it is whole.
static wm_status restore(change *work, wm__catalog *present) {
    WM__TRY(wm__list_tree(work->client, work->output->path, present));
    if (wm__catalog_find(present, WM__SUCCESS_MARK))
        return WM_OK;
    work->from = work->backup;
    work->to = work->output->path;
    WM__TRY(wm__list_tree(work->client, work->backup, &work->saved));
    WM__TRY(wm__each_tree_file(&work->saved, restore_part, work));
    WM__TRY(wm__each_tree_file(present, remove_if_new, work));
    const wm__tree_file *mark = wm__catalog_find(&work->saved, WM__SUCCESS_MARK);
    return mark ? copy_file(work, mark) : WM_OK;
}

// The backup outlasts the lease, since a lease that says so vouches for a whole backup.
static wm_status release(wm__output *output, const change *work) {
    WM__TRY(wm__lease_release(work->client, output->lease));
    wm__lease_free(output->lease);
    output->lease = NULL;
    // The next commit removes what is left.
    (void)wm__remove_remote(wm__tidying_client(output), work->backup, true);
    return WM_OK;
}

static wm_status undo(wm__output *output, wm__client client) {
    change work;
    wm__catalog present = {0};
    WM__TRY(begin_change(output, client, &work));
    const wm_status status =
        wm__lease_is_replacing(output->lease) ? restore(&work, &present) : WM_OK;
    wm__catalog_free(&present);
    wm__catalog_free(&work.saved);
    return status == WM_OK ? release(output, &work) : status;
}

static wm_status undo_dead_commit(wm__output *output) {
    WM__TRY(wm__lease_take_over(wm__reading_client(output->options.remote.access), output->path,
                                &output->lease));
    return output->lease ? undo(output, wm__committing_client(output)) : WM_OK;
}

// Where this fails, the lease stays and the next run does the same.
static void discard(wm__output *output) {
    const wm__client client = wm__tidying_client(output);
    if (output->uploads)
        wm__abort_uploads(output->uploads);
    if (output->lease)
        (void)undo(output, client);
    wm__lease_free(output->lease);
    output->lease = NULL;
    if (output->staged)
        (void)wm__remove_remote(client, output->staging.path, true);
}

// ---- Writing ----

static wm_status try_upload(const wm__output *output, const char *url, bool completes) {
    const wm__client client = wm__committing_client(output);
    const wm__buffer nothing = {.data = ""};
    wm__receipt receipt = {0};
    wm__remote_upload upload = {url, .receipts = {(char *)&receipt, .size = sizeof receipt}};
    wm_status status = output->store->begin(client, &upload);
    const bool has_begun = status == WM_OK;
    if (completes && status == WM_OK)
        status = output->store->send(client, &upload, (wm__upload_piece){0, &nothing}, &receipt);
    if (completes && status == WM_OK)
        status = output->store->complete(client, &upload);
    if (has_begun && status != WM_OK) {
        char error[WM__ERROR_BYTES];
        strcpy(error, wm_last_error());
        (void)output->store->abort(wm__tidying_client(output), &upload);
        wm__describe("%s", error);
    } else if (has_begun && !completes) {
        status = output->store->abort(client, &upload);
    }
    wm__buffer_free(&upload.id);
    return status;
}

static wm_status try_objects(const wm__output *output, const char *folder, bool copies) {
    const wm__client client = wm__committing_client(output);
    const wm__object_store *store = output->store;
    char mark[PATH_MAX], part[PATH_MAX];
    wm__remote_file found;
    WM__TRY(wm__format_path(mark, "%s/mark", folder));
    WM__TRY(wm__format_path(part, "%s/part", folder));
    WM__TRY(try_upload(output, part, false));
    WM__TRY(try_upload(output, part, true));
    WM__TRY(store->put(client, mark, "1", &(wm__condition){"", false}));
    WM__TRY(store->find(client, mark, &found));
    WM__TRY(copies ? store->copy(client, mark, &found, part) : WM_OK);
    return store->put(client, mark, "2", &(wm__condition){found.version, false});
}

// A job should not run for an hour before it finds that it may not commit. The folder is named like
// a backup, so that a later commit removes what a kill leaves of it.
static wm_status rehearse(const wm__output *output, bool copies) {
    char folder[PATH_MAX], error[WM__ERROR_BYTES];
    WM__TRY(wm__format_path(folder, "%s/" WM__BACKUP_PREFIX "%s", output->path,
                            strrchr(output->staging.path, '-') + 1));
    wm_status status = try_objects(output, folder, copies);
    strcpy(error, wm_last_error());
    const wm_status removal = wm__remove_remote(
        status == WM_OK ? wm__committing_client(output) : wm__tidying_client(output), folder, true);
    if (status == WM_OK && removal == WM_OK)
        return WM_OK;
    return wm__fail(status == WM_OK ? removal : status, "%s (in a trial of what the commit needs)",
                    status == WM_OK ? wm_last_error() : error);
}

// The hidden folder only serves a Streaming job's stages, and lies where the job may write.
static wm_status begin(wm__output *output) {
    wm__old_remote old;
    WM__TRY(undo_dead_commit(output));
    const wm_status status =
        wm__inspect_remote(output, wm__reading_client(output->options.remote.access), &old);
    const bool replaces = old.files.entries.size;
    wm__old_remote_free(&old);
    WM__TRY(status);
    WM__TRY(wm__name_remote_staging(output, strlen(output->path)));
    output->staged = true;
    WM__TRY(rehearse(output, replaces));
    return wm__open_uploads(output);
}

static wm_status finish(wm__output *output) {
    return wm__flush_uploads(output->uploads);
}

// ---- Committing ----

static wm_status remove_part(void *work, const wm__tree_file *file) {
    return is_success_mark(file) ? WM_OK : remove_file(work, file);
}

static wm_status set_aside(wm__output *output, const wm__old_remote *old) {
    const wm__client client = wm__committing_client(output);
    change work;
    WM__FOR (name, old->backups) {
        char url[PATH_MAX];
        WM__TRY(wm__format_path(url, "%s/%s", output->path, *name));
        WM__TRY(wm__remove_remote(client, url, true));
    }
    // Copying changes nothing yet, so a cancelled run need not wait for it.
    WM__TRY(begin_change(output, wm__reading_client(client.access), &work));
    work.from = output->path;
    work.to = work.backup;
    WM__TRY(wm__each_tree_file(&old->files, copy_file, &work));
    work.client = client;
    WM__TRY(wm__lease_begin_replacing(client, output->lease));
    const wm__tree_file *mark = wm__catalog_find(&old->files, WM__SUCCESS_MARK);
    WM__TRY(mark ? remove_file(&work, mark) : WM_OK);
    return wm__each_tree_file(&old->files, remove_part, &work);
}

static wm_status clear(wm__output *output) {
    const wm__client client = wm__committing_client(output);
    wm__old_remote old;
    WM__TRY(undo_dead_commit(output));
    WM__TRY(wm__lease_take(client, output->path, &output->lease));
    wm_status status = wm__inspect_remote(output, client, &old);
    if (status == WM_OK)
        status = set_aside(output, &old);
    wm__old_remote_free(&old);
    return status;
}

// Without _SUCCESS, it is the release that commits.
static wm_status commit(wm__output *output) {
    const wm__client client = wm__committing_client(output);
    const bool marks = output->options.mark_success;
    char url[PATH_MAX];
    change work;
    WM__TRY(begin_change(output, marks ? wm__tidying_client(output) : client, &work));
    WM__TRY(wm__format_path(url, "%s/" WM__SUCCESS_MARK, output->path));
    WM__TRY(wm__lease_check(client, output->lease));
    WM__TRY(marks ? output->store->put(client, url, "", NULL) : WM_OK);
    const wm_status status = release(output, &work);
    output->staged = false;
    return marks ? WM_OK : status;
}

const wm__output_kind wm__object_output = {.begin = begin,
                                           .join = wm__open_uploads,
                                           .sweep = undo_dead_commit,
                                           .append = wm__append_remote,
                                           .end = wm__end_remote,
                                           .drop = wm__drop_remote,
                                           .finish = finish,
                                           .clear = clear,
                                           .commit = commit,
                                           .discard = discard,
                                           .close = wm__close_uploads};
