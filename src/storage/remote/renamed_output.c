/* An output on HDFS. It is written under a hidden name beside its place, and renamed when whole. */
#include "storage/remote/output.h"

#include "base/common.h"
#include "base/files.h"

#include <sys/stat.h>

static wm_status check_replaceable(const wm__output *output, wm__client client,
                                   wm__old_remote *old) {
    const wm_status status = wm__inspect_remote(output, client, old);
    wm__old_remote_free(old);
    return status;
}

static wm_status begin(wm__output *output) {
    const wm__client client = wm__committing_client(output);
    const char *staging = output->staging.path;
    wm__old_remote old;
    WM__TRY(check_replaceable(output, wm__reading_client(client.access), &old));
    WM__TRY(
        wm__name_remote_staging(output, (size_t)(wm__base_name(output->path) - 1 - output->path)));
    output->staging.file_mode = old.file_mode;
    output->staged = true;
    WM__TRY(output->store->make_folder(client, staging, old.exists));
    if (old.exists)
        WM__TRY(output->store->copy_permissions(client, output->path, staging, S_IRWXU));
    return wm__open_uploads(output);
}

static wm_status finish(wm__output *output) {
    return wm__flush_uploads(output->uploads);
}

static wm_status replace(const wm__output *output, wm__client client) {
    const wm__object_store *store = output->store;
    const char *staging = output->staging.path;
    char aside[PATH_MAX];
    WM__TRY(wm__format_path(aside, "%s.old-%s", output->path, strrchr(staging, '-') + 1));
    WM__TRY(store->copy_permissions(client, output->path, staging, 0));
    WM__TRY(store->rename(client, output->path, aside));
    const wm_status status = store->rename(client, staging, output->path);
    if (status != WM_OK && store->rename(client, aside, output->path) != WM_OK)
        return wm__fail(status, "%s; the old output is in %s", wm_last_error(), aside);
    // The job has succeeded either way.
    if (status == WM_OK)
        (void)store->remove(client, aside);
    return status;
}

static wm_status commit(wm__output *output) {
    const wm__client client = wm__committing_client(output);
    wm__old_remote old;
    if (output->options.mark_success)
        WM__TRY(wm__append_remote(output, WM__SUCCESS_MARK, "", 0));
    WM__TRY(finish(output));
    WM__TRY(check_replaceable(output, client, &old));
    WM__TRY(old.exists ? replace(output, client)
                       : output->store->rename(client, output->staging.path, output->path));
    output->staged = false;
    return WM_OK;
}

static void discard(wm__output *output) {
    if (output->uploads)
        wm__abort_uploads(output->uploads);
    if (output->staged)
        (void)wm__remove_remote(wm__tidying_client(output), output->staging.path, true);
}

const wm__output_kind wm__renamed_output = {.begin = begin,
                                            .join = wm__open_uploads,
                                            .append = wm__append_remote,
                                            .end = wm__end_remote,
                                            .drop = wm__drop_remote,
                                            .finish = finish,
                                            .commit = commit,
                                            .discard = discard,
                                            .close = wm__close_uploads};
