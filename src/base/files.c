#include "base/files.h"

#include "base/common.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

wm_status wm__read_descriptor(int fd, const char *path, wm__buffer *bytes) {
    const size_t step = 64 * WM__KIB;
    for (size_t offset = 0, got = step; got == step; offset += got) {
        char *room = wm__reserve(bytes, step);
        if (!room)
            return wm__fail_memory();
        WM__TRY(wm__read_all(fd, path, room, step, offset, &got));
        wm__resize(bytes, bytes->size + got);
    }
    return WM_OK;
}

wm_status wm__read_file(const char *path, wm__buffer *bytes) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return wm__fail_errno("open", path);
    wm_status status = wm__read_descriptor(fd, path, bytes);
    close(fd);
    return status;
}

wm_status wm__read_all(int fd, const char *path, void *bytes, size_t size, uint64_t offset,
                       size_t *got) {
    for (*got = 0; *got < size;) {
        ssize_t more = pread(fd, (char *)bytes + *got, size - *got, (off_t)(offset + *got));
        if (more == 0)
            break;
        if (more < 0 && errno != EINTR)
            return wm__fail_errno("read", path);
        *got += more > 0 ? (size_t)more : 0;
    }
    return WM_OK;
}

wm_status wm__write_all(int fd, const char *path, const void *bytes, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)bytes + done;
        ssize_t wrote = offset == WM__AT_END ? write(fd, rest, size - done)
                                             : pwrite(fd, rest, size - done, offset + (off_t)done);
        if (wrote >= 0) {
            done += (size_t)wrote;
        } else if (errno == EPIPE) {
            return wm__fail(WM_EPIPE, "the reader of %s has gone", path);
        } else if (errno == EAGAIN) {
            // Another program may have left a shared pipe non-blocking.
            if (poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) < 0 && errno != EINTR)
                return wm__fail_errno("wait for", path);
        } else if (errno != EINTR) {
            return wm__fail_errno("write", path);
        }
    }
    return WM_OK;
}

wm_status wm__close_written(int fd, const char *path, wm_status status) {
    return close(fd) != 0 && status == WM_OK ? wm__fail_errno("write", path) : status;
}

// mkstemp would not let the umask decide the mode.
wm_status wm__create_beside(const char *beside, unsigned mode, char *path, int *fd) {
    enum { MOST_TRIES = 1000, NAMES = 1 << 24 };
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t number = (uint64_t)(wm__nanoseconds(now) ^ getpid());
    for (int tries = 0; tries < MOST_TRIES; tries++, number += 0x9e3779) {
        WM__TRY(wm__format_path(path, "%.*s" WM__UNFINISHED "%06x",
                                (int)(wm__base_name(beside) - beside), beside,
                                (unsigned)(number % NAMES)));
        if ((*fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0)
            return WM_OK;
        if (errno != EEXIST)
            break;
    }
    return wm__fail_errno("create a file beside", beside);
}

wm_status wm__replace_file(const char *path, const void *bytes, size_t size, unsigned mode) {
    char temporary[PATH_MAX];
    int fd;
    WM__TRY(wm__create_beside(path, mode, temporary, &fd));
    wm_status status =
        wm__close_written(fd, path, wm__write_all(fd, path, bytes, size, WM__AT_END));
    if (status == WM_OK && rename(temporary, path) != 0)
        status = wm__fail_errno("create", path);
    if (status != WM_OK)
        unlink(temporary);
    return status;
}

wm_status wm__make_parents(const char *path, unsigned mode) {
    char parent[PATH_MAX];
    WM__TRY(wm__format_path(parent, "%s", path));
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (access(parent, F_OK) != 0 && mkdir(parent, mode) != 0 && errno != EEXIST)
            return wm__fail_errno("create the folder", parent);
    }
    return WM_OK;
}

bool wm__lies_inside(const char *path, const char *folder) {
    char existing[PATH_MAX], real_path[PATH_MAX], real_folder[PATH_MAX];
    if (realpath(folder, real_folder)) {
        snprintf(existing, sizeof existing, "%s%s", *path == '/' ? "" : "./", path);
        while (!realpath(existing, real_path) && strchr(existing, '/'))
            *strrchr(existing, '/') = '\0';
        path = *existing ? real_path : "/";
        folder = real_folder;
    }
    const size_t size = strlen(folder) - wm__ends_with(folder, "/");
    return strncmp(path, folder, size) == 0 && strchr("/", path[size]);
}

wm_status wm__make_private_folder(const char *folder) {
    char inside[PATH_MAX];
    WM__TRY(wm__format_path(inside, "%s/", folder));
    return wm__make_parents(inside, 0700);
}

wm_status wm__check_private(const char *real_path, const char *what, const char *alternative) {
    char folder[PATH_MAX];
    WM__TRY(wm__format_path(folder, "%s", real_path));
    struct stat status;
    if (stat(folder, &status) != 0)
        return wm__fail_errno("open", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & (S_IWGRP | S_IWOTH))
        return wm__fail(
            WM_EIO, "%s %s is not a folder that only you can write to; run chmod go-w on it, or %s",
            what, folder, alternative);
    // Many people's own folders are writable by a group that holds only them, so that is let pass.
    for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
        *slash = '\0';
        if (stat(folder, &status) == 0 && status.st_mode & S_IWOTH && !(status.st_mode & S_ISVTX))
            return wm__fail(
                WM_EIO,
                "%s %s lies in %s, where any user could replace it; run chmod +t on that, or %s",
                what, real_path, folder, alternative);
    }
    return WM_OK;
}

wm_status wm__format_path(char *path, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int size = vsnprintf(path, PATH_MAX, format, args);
    va_end(args);
    if (size < 0 || size >= PATH_MAX)
        return wm__fail(WM_EIO, "the path %.200s... is over %d bytes; use a shorter one", path,
                        PATH_MAX - 1);
    return WM_OK;
}

const char *wm__base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

wm_status wm__open_temporary(const char *folder, int *fd) {
    if ((*fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)) >= 0)
        return WM_OK;
    char path[PATH_MAX];
    WM__TRY(wm__format_path(path, "%s/.warpmill-spill-XXXXXX", folder));
    if ((*fd = mkostemp(path, O_CLOEXEC)) < 0)
        return wm__fail_errno("create a temporary file in", folder);
    return unlink(path) == 0 ? WM_OK : wm__close_written(*fd, path, wm__fail_errno("remove", path));
}

wm_status wm__name_temporary(char *name, const char *folder) {
    return wm__format_path(name, "a temporary file in %s", folder);
}
