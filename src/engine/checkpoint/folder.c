#include "engine/checkpoint/folder.h"

#include "base/files.h"
#include "base/fs/sync.h"
#include "engine/exec/exec.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME ".lock"

enum { LOCK_TRIES = 300, LOCK_WAIT_US = 10000 };

wm_status wm__checkpoint_find_folder(wm__checkpoint *checkpoint, const char *given) {
    if (!realpath(given, checkpoint->folder))
        return wm__fail_errno("open", given);
    checkpoint->disk.named = true;
    WM__TRY(wm__add_string(&checkpoint->disk.folders, checkpoint->folder));
    return wm__check_private(checkpoint->folder, "the checkpoint", "choose another");
}

// NFS carries the lock of a regular file to other nodes, but not that of a folder. A run removes
// the file as it ends, so a lock counts only if the file still has its name.
static wm_status try_lock(wm__checkpoint *checkpoint, const char *given) {
    struct stat locked, named;
    const int fd =
        openat(checkpoint->folder_fd, LOCK_NAME, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return wm__fail_errno("lock", given);
    if ((flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && fstat(fd, &locked) == 0 &&
        fstatat(checkpoint->folder_fd, LOCK_NAME, &named, 0) == 0 && locked.st_ino == named.st_ino)
        checkpoint->lock_fd = fd;
    else
        close(fd);
    return WM_OK;
}

wm_status wm__checkpoint_lock_folder(wm__checkpoint *checkpoint, const char *given) {
    WM__TRY(wm__make_private_folder(given));
    WM__TRY(wm__checkpoint_find_folder(checkpoint, given));
    if ((checkpoint->folder_fd = open(checkpoint->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return wm__fail_errno("open", given);
    // A run that has just been killed takes a moment to let go.
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        WM__TRY(try_lock(checkpoint, given));
        if (checkpoint->lock_fd >= 0)
            return WM_OK;
        usleep(LOCK_WAIT_US);
    }
    return wm__fail(WM_EOUTPUT,
                    "another run is using the checkpoint %s; wait for it, or choose another",
                    given);
}

void wm__checkpoint_unlock_folder(wm__checkpoint *checkpoint) {
    if (checkpoint->lock_fd >= 0) {
        (void)unlinkat(checkpoint->folder_fd, LOCK_NAME, 0); // One that stays does no harm.
        close(checkpoint->lock_fd);
    }
    if (checkpoint->folder_fd >= 0)
        close(checkpoint->folder_fd);
    checkpoint->folder_fd = checkpoint->lock_fd = -1;
}

static bool is_runs_file(const char *name, unsigned long *number) {
    char *end;
    if (!wm__starts_with(name, "runs-") || name[5] < '0' || name[5] > '9')
        return false;
    *number = strtoul(name + 5, &end, 10);
    return !*end && *number <= UINT32_MAX;
}

// The state is written first, so without one no file is a run.
static wm_status tidy(const wm__checkpoint *checkpoint, unsigned long first, bool spares_kept) {
    DIR *folder = opendir(checkpoint->folder);
    if (!folder)
        return wm__fail_errno("list", checkpoint->folder);
    bool has_state = faccessat(dirfd(folder), "state", F_OK, 0) == 0;
    wm_status status = WM_OK;
    for (struct dirent *entry; status == WM_OK && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        unsigned long number;
        if (has_state && is_runs_file(name, &number)) {
            if (number >= first && !(spares_kept && wm__checkpoint_keeps(checkpoint, number)) &&
                unlinkat(dirfd(folder), name, 0) != 0)
                status = wm__fail_errno("remove a file from", checkpoint->folder);
        } else if (*name != '.' && strcmp(name, "state") != 0 && strcmp(name, "state.new") != 0) {
            status =
                wm__fail(WM_EOUTPUT, "%s holds %s, so it is not a checkpoint; choose a new folder",
                         checkpoint->folder, name);
        }
    }
    closedir(folder);
    return status;
}

wm_status wm__checkpoint_tidy_folder(const wm__checkpoint *checkpoint, unsigned long first) {
    return tidy(checkpoint, first, false);
}

wm_status wm__checkpoint_prune_folder(const wm__checkpoint *checkpoint) {
    return tidy(checkpoint, 0, true);
}

wm_status wm__checkpoint_replace_state(const wm__checkpoint *checkpoint, const wm__buffer *bytes) {
    char path[PATH_MAX];
    WM__TRY(wm__format_path(path, "%s/state", checkpoint->folder));
    int fd =
        openat(checkpoint->folder_fd, "state.new", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return wm__fail_errno("write", path);
    wm_status status = wm__write_all(fd, path, bytes->data, bytes->size, 0);
    if (status == WM_OK && checkpoint->exec->settings.sync &&
        (status = wm__disk_sync(&checkpoint->disk)) == WM_OK &&
        (status = wm__sync(fd, path)) == WM_OK)
        status = wm__sync(checkpoint->folder_fd, path);
    WM__TRY(wm__close_written(fd, path, status));
    if (renameat(checkpoint->folder_fd, "state.new", checkpoint->folder_fd, "state") != 0)
        return wm__fail_errno("write", path);
    // Files of runs may be removed next, which the old state still names.
    return checkpoint->exec->settings.sync ? wm__sync(checkpoint->folder_fd, path) : WM_OK;
}

wm_status wm__checkpoint_refuse(const wm__checkpoint *checkpoint, const char *cause) {
    return wm__fail(WM_EINPUT, "cannot resume from the checkpoint %s: %s; remove it to start again",
                    checkpoint->folder, cause);
}
