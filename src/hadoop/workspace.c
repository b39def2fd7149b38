#include "hadoop/workspace.h"

#include "base/common.h"
#include "base/files.h"
#include "base/fs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static wm_status remove_if_stale(void *prefix, int parent, const char *name) {
    int folder = wm__starts_with(name, prefix) ? wm__lock_stale(parent, name) : -1;
    if (folder >= 0) {
        wm__remove_tree(parent, name, folder);
        close(folder);
    }
    return WM_OK;
}

// Leaves no descriptor if another run's sweep came between making the folder and locking it.
static wm_status make_locked(wm__workspace *workspace, const char *parent, const char *prefix) {
    struct stat made;
    WM__TRY(wm__format_path(workspace->path, "%s/%sXXXXXX", parent, prefix));
    if (!mkdtemp(workspace->path))
        return wm__fail_errno("create a folder in", parent);
    int fd = wm__open_folder(AT_FDCWD, workspace->path);
    if (fd < 0) {
        wm_status status = errno == ENOENT ? WM_OK : wm__fail_errno("open", workspace->path);
        rmdir(workspace->path);
        return status;
    }
    // Where there are no locks, there are no sweeps either.
    flock(fd, LOCK_EX);
    if (stat(workspace->path, &made) == 0)
        workspace->fd = fd;
    else
        close(fd);
    return WM_OK;
}

// Each machine sweeps only its own, since locks may not reach the others.
wm_status wm__workspace_open(wm__workspace *workspace, const char *parent) {
    char real[PATH_MAX], host[HOST_NAME_MAX + 1] = "", prefix[HOST_NAME_MAX + 32];
    const char *usual = wm__variable("TMPDIR");
    parent = parent ? parent : usual ? usual : "/tmp";
    if (!realpath(parent, real) || gethostname(host, sizeof host - 1) != 0)
        return wm__fail_errno("create a folder in", parent);
    snprintf(prefix, sizeof prefix, ".warpmill-streaming-%s+", host);
    int folder = wm__open_folder(AT_FDCWD, real);
    if (folder >= 0) {
        wm__each_entry(folder, remove_if_stale, prefix);
        close(folder);
    }
    while (workspace->fd < 0)
        WM__TRY(make_locked(workspace, real, prefix));
    WM__TRY(wm__workspace_folder(workspace, WM__SHIPPED, real));
    WM__TRY(wm__workspace_folder(workspace, WM__ORIGINALS, real));
    return wm__workspace_folder(workspace, WM__MENTIONED, real);
}

void wm__workspace_remove(const wm__workspace *workspace) {
    if (workspace->fd >= 0)
        wm__remove_tree(AT_FDCWD, workspace->path, workspace->fd);
}

void wm__workspace_close(wm__workspace *workspace) {
    wm__workspace_remove(workspace);
    if (workspace->fd >= 0)
        close(workspace->fd);
    workspace->fd = -1;
}

static wm_status make_folder(char *path, const char *parent, const char *name) {
    WM__TRY(wm__format_path(path, "%s/%s", parent, name));
    return mkdir(path, 0777) == 0 ? WM_OK : wm__fail_errno("create", path);
}

wm_status wm__workspace_folder(const wm__workspace *workspace, const char *name, char *path) {
    return make_folder(path, workspace->path, name);
}

static wm_status link_shipped(void *work, int shipped, const char *name) {
    char target[PATH_MAX], link[PATH_MAX];
    (void)shipped;
    WM__TRY(wm__format_path(target, "../../" WM__SHIPPED "/%s", name));
    WM__TRY(wm__format_path(link, "%s/%s", (const char *)work, name));
    return symlink(target, link) == 0 ? WM_OK : wm__fail_errno("create", link);
}

wm_status wm__make_attempt_folders(const wm__workspace *workspace, const char *attempt,
                                   wm__attempt_folders *folders) {
    WM__TRY(wm__workspace_folder(workspace, attempt, folders->whole));
    char mentioned[PATH_MAX];
    WM__TRY(wm__format_path(mentioned, "%s/" WM__MENTIONED, workspace->path));
    WM__TRY(wm__format_path(folders->work, "%s/work", folders->whole));
    WM__TRY(wm__copy_tree(mentioned, folders->work, 0700));
    WM__TRY(make_folder(folders->temporary, folders->whole, "tmp"));
    WM__TRY(make_folder(folders->side_files, folders->whole, "output"));
    return wm__each_entry_of(workspace->fd, WM__SHIPPED, link_shipped, folders->work);
}
