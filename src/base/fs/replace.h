/* Writes a file that a user has named. It appears whole or not at all, and keeps the permissions of
 * the file that it replaces. A link is followed, and a pipe or a device is written in place. */
#ifndef WM_BASE_FS_REPLACE_H
#define WM_BASE_FS_REPLACE_H

#include "base/error.h"

#include <limits.h>

typedef struct {
    int fd;                    /* To write to; -1 unless it has begun. */
    char unfinished[PATH_MAX]; /* Empty for a pipe or a device. */
    char replaced[PATH_MAX];
} wm__replacement;

wm_status wm__begin_replacement(const char *path, wm__replacement *file);
/* With `syncs`, the file is on the disk before the old one goes. */
wm_status wm__commit_replacement(wm__replacement *file, const char *path, bool syncs);
/* Does nothing after a commit. */
void wm__abandon_replacement(wm__replacement *file);

wm_status wm__save_file(const char *path, const void *bytes, size_t size, bool syncs);

#endif
