#include "base/fs/tree.h"

#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int wm__open_folder(int parent, const char *path) {
    return openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

// Describes no failure of its own, since cleaning up must not replace the message of one.
static wm_status walk(int folder, wm_status (*visit)(void *, int, const char *), void *context,
                      bool *is_unlisted) {
    _Alignas(struct dirent64) char entries[8192];
    ssize_t size = lseek(folder, 0, SEEK_SET);
    while (size >= 0 && (size = getdents64(folder, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                WM__TRY(visit(context, folder, entry->d_name));
            at += entry->d_reclen;
        }
    }
    *is_unlisted = size < 0;
    return WM_OK;
}

wm_status wm__each_entry(int folder, wm_status (*visit)(void *, int, const char *), void *context) {
    bool is_unlisted = false;
    WM__TRY(walk(folder, visit, context, &is_unlisted));
    return is_unlisted ? wm__fail_errno("list", "a folder of the job's") : WM_OK;
}

wm_status wm__each_entry_of(int parent, const char *path,
                            wm_status (*visit)(void *, int, const char *), void *context) {
    int folder = wm__open_folder(parent, path);
    if (folder < 0)
        return wm__fail_errno("list", path);
    wm_status status = wm__each_entry(folder, visit, context);
    close(folder);
    return status;
}

typedef struct {
    wm__visit_path *visit;
    void *context;
    const char *path; // Of the folder; NULL at the top.
    unsigned depth;
} descent;

static wm_status descend(void *context, int folder, const char *name) {
    const descent *at = context;
    char path[PATH_MAX];
    struct stat file;
    WM__TRY(at->path ? wm__format_path(path, "%s/%s", at->path, name)
                     : wm__format_path(path, "%s", name));
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0)
        return wm__fail_errno("look at", path);
    WM__TRY(at->visit(at->context, path, &file));
    if (!S_ISDIR(file.st_mode) || at->depth == WM__MOST_TREE_DEPTH / 4)
        return WM_OK;
    return wm__each_entry_of(folder, name, descend,
                             &(descent){at->visit, at->context, path, at->depth + 1});
}

wm_status wm__each_below(int folder, wm__visit_path *visit, void *context) {
    return wm__each_entry(folder, descend, &(descent){visit, context, NULL, 0});
}

int wm__lock_stale(int parent, const char *name) {
    int folder = wm__open_folder(parent, name);
    struct stat status;
    if (folder < 0 || (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
                       flock(folder, LOCK_EX | LOCK_NB) == 0))
        return folder;
    close(folder);
    return -1;
}

static wm_status remove_entry(void *context, int parent, const char *name) {
    int depth = *(const int *)context + 1;
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT || depth > WM__MOST_TREE_DEPTH)
        return WM_OK;
    int folder = wm__open_folder(parent, name);
    if (folder < 0)
        return WM_OK;
    // An archive may hold folders that nobody can write to.
    if (fchmod(folder, 0700) == 0)
        walk(folder, remove_entry, &depth, &(bool){false});
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
    return WM_OK;
}

void wm__remove_tree(int parent, const char *path, int folder) {
    for (int round = 0; round < 100; round++) {
        if (folder < 0)
            remove_entry(&(int){0}, parent, path);
        else
            walk(folder, remove_entry, &(int){1}, &(bool){false});
        if (unlinkat(parent, path, AT_REMOVEDIR) == 0 || errno != ENOTEMPTY)
            return;
    }
}

wm_status wm__copy_file(int from_folder, const char *from, int to_folder, const char *to,
                        unsigned mode, const char *shown) {
    int in = openat(from_folder, from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return wm__fail_errno("read", shown);
    int out = openat(to_folder, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    ssize_t copied = out;
    while (out >= 0 && (copied = sendfile(out, in, NULL, 1 << 30)) > 0)
        continue;
    wm_status status = copied < 0 ? wm__fail_errno("copy", shown) : WM_OK;
    close(in);
    return out < 0 ? status : wm__close_written(out, shown, status);
}

typedef struct {
    const char *from, *to;
    unsigned file_mode, depth;
} copying;

static wm_status copy_path(const copying *paths);

static wm_status copy_entry(void *context, int folder, const char *name) {
    const copying *outer = context;
    char from[PATH_MAX], to[PATH_MAX];
    (void)folder;
    WM__TRY(wm__format_path(from, "%s/%s", outer->from, name));
    WM__TRY(wm__format_path(to, "%s/%s", outer->to, name));
    return copy_path(&(copying){from, to, outer->file_mode, outer->depth + 1});
}

static wm_status copy_path(const copying *paths) {
    char inside[PATH_MAX];
    struct stat file;
    if (stat(paths->from, &file) != 0)
        return wm__fail_errno("copy", paths->from);
    if (S_ISREG(file.st_mode))
        return wm__copy_file(AT_FDCWD, paths->from, AT_FDCWD, paths->to, paths->file_mode,
                             paths->from);
    if (!S_ISDIR(file.st_mode) || paths->depth == WM__MOST_TREE_DEPTH / 2)
        return wm__fail(WM_EIO, "cannot copy %s: it is no file, or lies over %d folders deep",
                        paths->from, WM__MOST_TREE_DEPTH / 2 - 1);
    if (mkdir(paths->to, 0777) != 0)
        return wm__fail_errno("create", paths->to);
    WM__TRY(wm__format_path(inside, "%s/.", paths->from));
    return wm__each_entry_of(AT_FDCWD, inside, copy_entry, (void *)paths);
}

wm_status wm__copy_tree(const char *from, const char *to, unsigned file_mode) {
    return copy_path(&(copying){from, to, file_mode, 0});
}
