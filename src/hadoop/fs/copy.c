#include "hadoop/fs/files.h"

#include "base/common.h"
#include "base/files.h"
#include "base/fs/replace.h"
#include "format/cat.h"
#include "format/source.h"
#include "memory/spill.h"
#include "storage/listing.h"
#include "storage/remote/uploads.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *path, *after_each;
    int fd;
    wm__uploads *uploads; // In place of the descriptor.
    bool decodes;
} target;

static wm_status put(const target *to, const char *bytes, size_t size) {
    return to->uploads ? wm__upload_bytes(to->uploads, to->path, bytes, size)
                       : wm__write_all(to->fd, to->path, bytes, size, WM__AT_END);
}

static wm_status put_read(void *to, const wm__source *source, const char *text, size_t *size) {
    (void)source;
    return put(to, text, *size);
}

static wm_status put_input(void *context, const wm__input *input) {
    const target *to = context;
    const wm__reading how = {WM__READ_RAW, .buffer_bytes = 64 * WM__MIB,
                             .stop = input->access->stop};
    WM__TRY(wm__read_through(input, how, put_read, context));
    return put(to, to->after_each, strlen(to->after_each));
}

static wm_status list_files(const wm__strings *paths, wm__input_list *list) {
    WM__FOR (path, *paths)
        WM__TRY(strcmp(*path, "-") == 0 ? wm__list_inputs(*path, WM__REFUSE_FOLDERS, list)
                                        : wm__list_pattern(*path, WM__REFUSE_FOLDERS, list));
    return WM_OK;
}

static wm_status put_all(wm__access *access, const wm__strings *paths, target *to) {
    wm__input_list list = {
        .most_held = UINT64_MAX, .is_plain = !to->decodes, .takes_hidden = true, .access = access};
    wm_status status = list_files(paths, &list);
    if (status == WM_OK)
        status =
            to->decodes ? wm__print_decoded(&list, to->fd) : wm__each_input(&list, put_input, to);
    wm__input_list_free(&list);
    return status;
}

wm_status wm__print_files(wm__access *access, const wm__strings *paths, bool decodes, int fd) {
    return put_all(access, paths, &(target){"the output", "", fd, NULL, decodes});
}

// Hadoop would refuse the new file for the sum of the old.
static wm_status remove_checksum(const char *path) {
    const char *name = wm__base_name(path);
    char sum[PATH_MAX];
    WM__TRY(wm__format_path(sum, "%.*s.%s.crc", (int)(name - path), path, name));
    return access(sum, F_OK) != 0 || unlink(sum) == 0 ? WM_OK : wm__fail_errno("remove", sum);
}

static wm_status save(wm__access *access, const wm__strings *paths, target to) {
    wm__replacement file;
    WM__TRY(wm__begin_replacement(to.path, &file));
    to.fd = file.fd;
    wm_status status = put_all(access, paths, &to);
    if (status == WM_OK)
        status = remove_checksum(to.path);
    if (status == WM_OK)
        status = wm__commit_replacement(&file, to.path, true);
    wm__abandon_replacement(&file);
    return status;
}

static wm_status upload(wm__access *access, const wm__object_store *store, const wm__strings *paths,
                        target to) {
    wm__upload_options options = {access, 256 * WM__MIB, .temp_dir = wm__usual_temp_dir()};
    char error[WM__ERROR_BYTES];
    WM__FOR (path, *paths) {
        wm__file file;
        WM__TRY(wm__find_file(access, *path, &file));
        options.likely_bytes += file.entry.size;
    }
    WM__TRY(wm__uploads_open(store, options, &to.uploads));
    wm_status status = put(&to, "", 0);
    if (status == WM_OK && (status = put_all(access, paths, &to)) == WM_OK)
        status = wm__flush_uploads(to.uploads);
    if (status == WM_OK && store->complete)
        status = wm__complete_uploads(to.uploads);
    strcpy(error, wm_last_error());
    if (status != WM_OK)
        wm__abort_uploads(to.uploads);
    wm__uploads_free(to.uploads);
    return status == WM_OK ? WM_OK : wm__fail(status, "%s", error);
}

// Hadoop gives an unfinished copy the same suffix.
static wm_status upload_and_rename(wm__access *access, const wm__object_store *store,
                                   const wm__strings *paths, target to) {
    const wm__client client = wm__reading_client(access);
    const char *final = to.path;
    char unfinished[PATH_MAX], error[WM__ERROR_BYTES];
    WM__TRY(wm__format_path(unfinished, "%s._COPYING_", final));
    to.path = unfinished;
    const wm_status status = upload(access, store, paths, to);
    if (status == WM_OK) {
        WM__TRY(store->remove(client, final));
        return store->rename(client, unfinished, final);
    }
    strcpy(error, wm_last_error());
    (void)store->remove((wm__client){access, NULL, true}, unfinished);
    return wm__fail(status, "%s", error);
}

wm_status wm__join_files(wm__access *access, const wm__strings *paths, const char *after_each,
                         const char *to) {
    const target file = {to, after_each, -1, NULL, false};
    wm__url url;
    if (!wm__is_url(to))
        return save(access, paths, file);
    WM__TRY(wm__parse_url(to, &url));
    return (url.store->rename ? upload_and_rename : upload)(access, url.store, paths, file);
}
