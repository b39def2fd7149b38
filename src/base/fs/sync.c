#include "base/fs/sync.h"

#include "base/files.h"
#include "base/fs/tree.h"
#include "base/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

// Syncs that wait together share one commit of the journal, and one flush of the disk's cache.
enum { SYNCS_AT_ONCE = 8 };

wm_status wm__sync(int fd, const char *shown) {
    return fsync(fd) == 0 || errno == EINVAL || errno == EROFS ? WM_OK
                                                               : wm__fail_errno("sync", shown);
}

wm_status wm__sync_name(const char *path) {
    char folder[PATH_MAX];
    WM__TRY(wm__format_path(folder, "%.*s.", (int)(wm__base_name(path) - path), path));
    const int fd = wm__open_folder(AT_FDCWD, folder);
    if (fd < 0)
        return errno == EACCES ? WM_OK : wm__fail_errno("sync", path);
    return wm__close_written(fd, path, wm__sync(fd, path));
}

typedef struct {
    int root;
    const char *shown;
    wm__strings paths; // Strings, from the root.
} tree;

static wm_status add_path(void *context, const char *path, const struct stat *file) {
    (void)file;
    return wm__add_string(&((tree *)context)->paths, path);
}

static wm_status sync_path(void *context, size_t index) {
    const tree *all = context;
    const int fd = openat(all->root, all->paths.items[index], O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return wm__fail_errno("sync", all->shown);
    return wm__close_written(fd, all->shown, wm__sync(fd, all->shown));
}

wm_status wm__sync_tree(int folder, const char *shown) {
    tree all = {folder, .shown = shown};
    wm_status status = wm__each_below(folder, add_path, &all);
    const size_t count = WM__SIZE(all.paths);
    if (status == WM_OK)
        status = wm__in_parallel(count, count > SYNCS_AT_ONCE ? SYNCS_AT_ONCE : 1, sync_path, &all);
    wm__strings_free(&all.paths);
    return status == WM_OK ? wm__sync(folder, shown) : status;
}

static wm_status sync_above(int folder, bool is_first, const char *shown) {
    struct stat own, above;
    if (fstat(folder, &own) != 0)
        return wm__fail_errno("sync", shown);
    const int parent = wm__open_folder(folder, "..");
    // A folder that can be written to but not read cannot be synced by itself.
    if (parent < 0 && errno == EACCES) {
        const bool may_have_changed = is_first || faccessat(folder, "..", W_OK, AT_EACCESS) == 0;
        return !may_have_changed || syncfs(folder) == 0 ? WM_OK : wm__fail_errno("sync", shown);
    }
    if (parent < 0)
        return wm__fail_errno("sync", shown);
    wm_status status = fstat(parent, &above) == 0 ? WM_OK : wm__fail_errno("sync", shown);
    const bool is_past_top =
        status == WM_OK && (above.st_dev != own.st_dev || above.st_ino == own.st_ino);
    if (status == WM_OK && !is_past_top && (status = wm__sync(parent, shown)) == WM_OK)
        status = sync_above(parent, false, shown);
    close(parent);
    return status;
}

wm_status wm__sync_ancestors(int folder, const char *shown) {
    return sync_above(folder, true, shown);
}
