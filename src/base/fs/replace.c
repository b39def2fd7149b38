#include "base/fs/replace.h"

#include "base/files.h"
#include "base/fs/permissions.h"
#include "base/fs/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static wm_status begin_beside(const char *path, wm__replacement *file) {
    const int old = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_new = old < 0 && errno == ENOENT;
    wm_status status = wm__create_beside(path, is_new ? DEFFILEMODE : S_IRUSR | S_IWUSR,
                                         file->unfinished, &file->fd);
    if (old >= 0 && status == WM_OK)
        status = wm__copy_permissions(old, file->fd, path);
    if (old >= 0)
        close(old);
    if (status != WM_OK)
        wm__abandon_replacement(file);
    return status;
}

wm_status wm__begin_replacement(const char *path, wm__replacement *file) {
    struct stat old;
    file->fd = -1;
    *file->unfinished = '\0';
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode)) {
        file->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return file->fd >= 0 ? WM_OK : wm__fail_errno("write", path);
    }
    if (!realpath(path, file->replaced))
        WM__TRY(wm__format_path(file->replaced, "%s", path));
    return begin_beside(file->replaced, file);
}

wm_status wm__commit_replacement(wm__replacement *file, const char *path, bool syncs) {
    const int fd = file->fd;
    file->fd = -1;
    if (!*file->unfinished)
        return wm__close_written(fd, path, WM_OK);
    wm_status status = wm__close_written(fd, path, syncs ? wm__sync(fd, path) : WM_OK);
    if (status == WM_OK && rename(file->unfinished, file->replaced) != 0)
        status = wm__fail_errno("create", path);
    if (status != WM_OK)
        unlink(file->unfinished);
    return status == WM_OK && syncs ? wm__sync_name(file->replaced) : status;
}

void wm__abandon_replacement(wm__replacement *file) {
    if (file->fd < 0)
        return;
    close(file->fd);
    if (*file->unfinished)
        unlink(file->unfinished);
    file->fd = -1;
}

wm_status wm__save_file(const char *path, const void *bytes, size_t size, bool syncs) {
    wm__replacement file;
    WM__TRY(wm__begin_replacement(path, &file));
    wm_status status = wm__write_all(file.fd, path, bytes, size, WM__AT_END);
    if (status == WM_OK)
        status = wm__commit_replacement(&file, path, syncs);
    wm__abandon_replacement(&file);
    return status;
}
