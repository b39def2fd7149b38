/* Walks folders by descriptor, following no link. Nothing here allocates, so it works after a job
 * has damaged the heap. */
#ifndef WM_BASE_FS_TREE_H
#define WM_BASE_FS_TREE_H

#include "base/error.h"

#include <sys/stat.h>

enum { WM__MOST_TREE_DEPTH = 64 };

/* -1 and errno on failure. */
int wm__open_folder(int parent, const char *path);

/* Calls `visit` for each entry until it fails. */
wm_status wm__each_entry(int folder, wm_status (*visit)(void *, int, const char *), void *context);

/* The same for a folder that is not open yet. */
wm_status wm__each_entry_of(int parent, const char *path,
                            wm_status (*visit)(void *, int, const char *), void *context);

/* Calls `visit` for every file and folder below, a folder before its entries. Paths start there. It
 * goes 16 folders deep. */
typedef wm_status wm__visit_path(void *context, const char *path, const struct stat *file);
wm_status wm__each_below(int folder, wm__visit_path *visit, void *context);

/* Opens and locks a folder that a killed run left: one of this user's that nobody has locked. -1
 * for any other. */
int wm__lock_stale(int parent, const char *name);

/* Removes all it can of a folder, to which other threads may still be adding. `folder` has it open,
 * or is -1. */
void wm__remove_tree(int parent, const char *path, int folder);

/* Makes a new file with the bytes of another. `shown` names it in messages. */
wm_status wm__copy_file(int from_folder, const char *from, int to_folder, const char *to,
                        unsigned mode, const char *shown);

/* The same for a file or a whole folder, following links. Unlike the rest, it takes paths. */
wm_status wm__copy_tree(const char *from, const char *to, unsigned file_mode);

#endif
