/* An output on a local file system. It is written under a hidden name beside its place, and renamed
 * when whole. */
#include "base/common.h"
#include "base/files.h"
#include "base/fs/permissions.h"
#include "base/fs/sync.h"
#include "base/fs/tree.h"
#include "storage/old_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// Such a folder may be an old output, whose replacement must reach the disk first.
static wm_status remove_if_stale(void *prefix, int parent, const char *name) {
    int folder = wm__starts_with(name, prefix) ? wm__lock_stale(parent, name) : -1;
    if (folder < 0)
        return WM_OK;
    if (wm__sync(parent, name) == WM_OK)
        wm__remove_output(parent, name, folder);
    close(folder);
    return WM_OK;
}

static void follow_link(wm__output *output) {
    // A link, or a name such as ".", stands for a folder elsewhere.
    struct stat file;
    char real[PATH_MAX];
    if (output->options.overwrite && lstat(output->path, &file) == 0 &&
        (S_ISLNK(file.st_mode) || *wm__base_name(output->path) == '.') &&
        realpath(output->path, real))
        strcpy(output->path, real);
}

// Gives up after a second: another program, such as flock(1), may hold the lock for good.
static bool lock_briefly(int folder) {
    for (int tries = 0; flock(folder, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == 1000)
            return false;
        usleep(1000);
    }
    return true;
}

enum { PREFIX_BYTES = HOST_NAME_MAX + 32 };

// How the names of this machine's staging folders start.
static wm_status make_prefix(const wm__output *output, char prefix[PREFIX_BYTES]) {
    char host[HOST_NAME_MAX + 1] = "";
    if (gethostname(host, sizeof host - 1) != 0)
        return wm__fail_errno("name a folder beside", output->path);
    snprintf(prefix, PREFIX_BYTES, WM__STAGING_PREFIX "%s+", host);
    return WM_OK;
}

// Each machine sweeps only its own staging folders, since locks may not reach the others.
static wm_status stage(wm__output *output, unsigned mode) {
    char parent_path[PATH_MAX], prefix[PREFIX_BYTES];
    int parent_size = (int)(wm__base_name(output->path) - output->path);
    uint64_t random;
    WM__TRY(make_prefix(output, prefix));
    WM__TRY(wm__random(&random, sizeof random));
    WM__TRY(wm__format_path(parent_path, "%.*s.", parent_size, output->path));
    WM__TRY(wm__format_path(output->staging.path, "%.*s%s%016lx", parent_size, output->path, prefix,
                            (unsigned long)random));
    WM__TRY(wm__make_parents(output->path, 0777));

    // The lock on the parent keeps a sweep from seeing a folder that is made but not yet locked.
    int parent = wm__open_folder(AT_FDCWD, parent_path);
    if (parent >= 0 && lock_briefly(parent))
        wm__each_entry(parent, remove_if_stale, prefix);
    wm_status status = WM_OK;
    if (mkdir(output->staging.path, mode) != 0) {
        status = wm__fail_errno("create", output->path);
    } else if ((output->staging_fd = wm__open_folder(AT_FDCWD, output->staging.path)) < 0) {
        status = wm__fail_errno("create", output->path);
        rmdir(output->staging.path);
    } else {
        output->staged = true;
        flock(output->staging_fd, LOCK_EX | LOCK_NB);
    }
    if (parent >= 0)
        close(parent);
    return status;
}

// A replacement is closed to others until it is whole.
static wm_status begin(wm__output *output) {
    wm__old_output old;
    follow_link(output);
    WM__TRY(wm__open_old_output(output, &old));
    output->staging.file_mode = old.file_mode;
    if (old.fd < 0)
        return stage(output, ACCESSPERMS);
    wm_status status = stage(output, S_IRWXU);
    if (status == WM_OK)
        status = wm__copy_inheritance(old.fd, output->staging_fd, output->path);
    close(old.fd);
    return status;
}

static wm_status join(wm__output *output) {
    enum { MOST_WAITS = 100, WAIT_US = 50000 };
    // A network file system may take a moment to show a new folder.
    for (int waits = 0; (output->staging_fd = wm__open_folder(AT_FDCWD, output->staging.path)) < 0;
         waits++) {
        if (errno != ENOENT)
            return wm__fail_errno("write into", output->path);
        if (waits == MOST_WAITS)
            return wm__fail(WM_EOUTPUT,
                            "cannot see the folder that rank 0 has made for %s; put the output on "
                            "storage that all ranks see",
                            output->path);
        usleep(WAIT_US);
    }
    return WM_OK;
}

static wm_status sweep(wm__output *output) {
    follow_link(output);
    return stage(output, S_IRWXU);
}

static wm_status make_named_folder(wm__output *output, const char *name, size_t size,
                                   const char *shown) {
    char path[PATH_MAX];
    WM__TRY(wm__format_path(path, "%.*s", (int)size, name));
    const unsigned mode = output->staging.file_mode, searchable = (mode & 0444) >> 2;
    if (mkdirat(output->staging_fd, path, mode | searchable) != 0)
        return errno == EEXIST ? WM_OK : wm__fail_errno("create the folder of", shown);
    WM__TRY(wm__format_path(path, "%.*s/" WM__NAMED_MARK, (int)size, name));
    int fd = openat(output->staging_fd, path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
    return fd < 0 ? wm__fail_errno("mark the folder of", shown)
                  : wm__close_written(fd, shown, WM_OK);
}

wm_status wm__output_open(wm__output *output, const char *name, int *fd, char *shown) {
    WM__TRY(wm__format_path(shown, "%s/%s", output->path, name));
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        WM__TRY(make_named_folder(output, name, (size_t)(slash - name), shown));
    *fd =
        openat(output->staging_fd, name, O_WRONLY | O_CREAT | O_CLOEXEC, output->staging.file_mode);
    return *fd < 0 ? wm__fail_errno("create", shown) : WM_OK;
}

// The disk then works while the job does. A failure shows again when the file is synced.
static void start_writing_back(const wm__output *output, int fd, off_t start, off_t end) {
    if (output->options.sync && end > start)
        sync_file_range(fd, start, end - start, SYNC_FILE_RANGE_WRITE);
}

wm_status wm__output_close_file(const wm__output *output, int fd, const char *shown,
                                wm_status status) {
    start_writing_back(output, fd, 0, INT64_MAX);
    return wm__close_written(fd, shown, status);
}

// Small appends would have the same page written back many times.
static wm_status append(wm__output *output, const char *name, const char *bytes, size_t size) {
    const off_t step = 1 << 20;
    char shown[PATH_MAX];
    int fd;
    WM__TRY(wm__output_open(output, name, &fd, shown));
    const off_t start = lseek(fd, 0, SEEK_END);
    const wm_status status = start < 0 ? wm__fail_errno("write", shown)
                                       : wm__write_all(fd, shown, bytes, size, WM__AT_END);
    if (status == WM_OK)
        start_writing_back(output, fd, start / step * step, (start + (off_t)size) / step * step);
    return wm__close_written(fd, shown, status);
}

static wm_status drop(wm__output *output, const char *name) {
    return unlinkat(output->staging_fd, name, 0) == 0 || errno == ENOENT
               ? WM_OK
               : wm__fail_errno("remove a part of", output->path);
}

wm_status wm__output_rename(wm__output *output, const char *from, const char *to) {
    char shown[PATH_MAX];
    WM__TRY(wm__format_path(shown, "%s/%s", output->path, to));
    return renameat(output->staging_fd, from, output->staging_fd, to) == 0
               ? WM_OK
               : wm__fail_errno("create", shown);
}

static bool lacks_rename_flags(void) {
    return errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP;
}

static wm_status move_into_place(const wm__output *output) {
    // A plain rename also refuses a folder that has anything in it.
    if (renameat2(AT_FDCWD, output->staging.path, AT_FDCWD, output->path, RENAME_NOREPLACE) == 0 ||
        (lacks_rename_flags() && rename(output->staging.path, output->path) == 0))
        return WM_OK;
    if (errno == EEXIST || errno == ENOTEMPTY)
        return wm__fail(WM_EOUTPUT,
                        "Output directory %s already exists: it appeared while the job ran; "
                        "choose another",
                        output->path);
    return wm__fail_errno("create", output->path);
}

// `old_path` (PATH_MAX) gets where the old output lies afterwards.
static wm_status swap_into_place(const wm__output *output, char *old_path) {
    strcpy(old_path, output->staging.path);
    if (renameat2(AT_FDCWD, output->staging.path, AT_FDCWD, output->path, RENAME_EXCHANGE) == 0)
        return WM_OK;
    if (!lacks_rename_flags())
        return wm__fail_errno("replace", output->path);
    // In two steps, as on NFS. No sweep takes this name, should the run die between them.
    const char *random = strrchr(output->staging.path, '+') + 1;
    WM__TRY(wm__format_path(old_path, "%s.old-%s", output->path, random));
    if (rename(output->path, old_path) != 0)
        return wm__fail_errno("replace", output->path);
    const wm_status status = move_into_place(output);
    if (status != WM_OK && rename(old_path, output->path) != 0)
        return wm__fail(status, "%s; the old output is in %s", wm_last_error(), old_path);
    return status;
}

// A sync on the machine that commits does not reach the caches of the others.
static wm_status finish(wm__output *output) {
    char prefix[PREFIX_BYTES];
    WM__TRY(make_prefix(output, prefix));
    const bool is_here = wm__starts_with(wm__base_name(output->staging.path), prefix);
    if (output->options.sync && !is_here && syncfs(output->staging_fd) != 0)
        return wm__fail_errno("sync", output->path);
    return WM_OK;
}

static wm_status commit_over(wm__output *output, int old) {
    const bool syncs = output->options.sync;
    char old_path[PATH_MAX];
    if (output->options.mark_success)
        WM__TRY(append(output, WM__SUCCESS_MARK, "", 0));
    WM__TRY(old >= 0 ? wm__copy_permissions(old, output->staging_fd, output->path) : WM_OK);
    WM__TRY(syncs ? wm__sync_tree(output->staging_fd, output->path) : WM_OK);
    WM__TRY(old >= 0 ? swap_into_place(output, old_path) : move_into_place(output));
    output->staged = false;
    if (syncs && wm__sync_ancestors(output->staging_fd, output->path) != WM_OK)
        return wm__fail(WM_EIO, "%s; the output is complete, but may not survive a power cut%s%s",
                        wm_last_error(), old >= 0 ? "; the old one is in " : "",
                        old >= 0 ? old_path : "");
    if (old >= 0)
        wm__remove_output(AT_FDCWD, old_path, old);
    return WM_OK;
}

static wm_status commit(wm__output *output) {
    wm__old_output old;
    WM__TRY(wm__open_old_output(output, &old));
    const wm_status status = commit_over(output, old.fd);
    if (old.fd >= 0)
        close(old.fd);
    return status;
}

// It allocates nothing, so it works after a job has damaged the heap.
static void discard(wm__output *output) {
    if (!output->staged)
        return;
    fchmod(output->staging_fd, S_IRWXU); // It may have taken a read-only mode from the old one.
    unlinkat(output->staging_fd, WM__SUCCESS_MARK, 0);
    wm__remove_tree(AT_FDCWD, output->staging.path, output->staging_fd);
}

static void close_folder(wm__output *output) {
    if (output->staging_fd >= 0)
        close(output->staging_fd);
    output->staging_fd = -1;
}

const wm__output_kind wm__local_output = {.begin = begin,
                                          .join = join,
                                          .sweep = sweep,
                                          .append = append,
                                          .drop = drop,
                                          .finish = finish,
                                          .commit = commit,
                                          .discard = discard,
                                          .close = close_folder};
