/* Sums a hash of each of an output's files, so their order does not matter. */
#include "storage/outputs.h"

#include "base/files.h"
#include "base/fs/tree.h"
#include "base/hash.h"
#include "storage/remote/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void add_file(wm__fingerprint *print, const char *path, uint64_t size, uint64_t version) {
    if (strcmp(path, WM__SUCCESS_MARK) == 0) {
        print->has_success = true;
        return;
    }
    // A reader of the folder would pass over any other hidden file too.
    if (wm__is_hidden(path) || wm__is_hidden(wm__base_name(path)))
        return;
    wm__mix_text(&version, path);
    wm__mix_number(&version, size);
    print->hash += version;
}

static wm_status add_local(void *print, const char *path, const struct stat *file) {
    uint64_t version = file->st_ino;
    wm__mix_number(&version, (uint64_t)wm__nanoseconds(file->st_mtim));
    if (!S_ISDIR(file->st_mode))
        add_file(print, path, (uint64_t)file->st_size, version);
    return WM_OK;
}

static wm_status add_remote(void *print, const char *path, const wm__remote_file *entry,
                            bool *enters) {
    *enters &= !wm__is_hidden(path);
    if (entry->kind != WM__FOLDER)
        add_file(print, path, entry->size, wm__hash(entry->version, strlen(entry->version), 0));
    return WM_OK;
}

wm_status wm__fingerprint_output(wm__access *access, const char *folder, wm__fingerprint *print) {
    char path[PATH_MAX];
    *print = (wm__fingerprint){0};
    WM__TRY(wm__format_path(path, "%s", wm__local_path(folder)));
    if (wm__is_url(path)) {
        for (size_t size = strlen(path); path[size - 1] == '/'; size--)
            path[size - 1] = '\0';
        return wm__walk_remote(wm__reading_client(access), path, add_remote, print);
    }
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? WM_OK : wm__fail_errno("open", path);
    const wm_status status = wm__each_below(fd, add_local, print);
    close(fd);
    return status;
}
