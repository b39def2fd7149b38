/* Makes files and their names survive a power cut. `shown` names them in messages. */
#ifndef WM_BASE_FS_SYNC_H
#define WM_BASE_FS_SYNC_H

#include "base/error.h"

/* A file or a folder. A file system that has no way to sync it is no failure. */
wm_status wm__sync(int fd, const char *shown);
/* The folder that holds this path, if it can be read. */
wm_status wm__sync_name(const char *path);
/* A folder, and all that it holds. */
wm_status wm__sync_tree(int folder, const char *shown);
/* The folders that lead to this one on its file system, since any of them may be new. */
wm_status wm__sync_ancestors(int folder, const char *shown);

#endif
