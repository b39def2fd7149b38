/* Turns what the user named into files, by Hadoop's rules. */
#ifndef WM_STORAGE_LISTING_H
#define WM_STORAGE_LISTING_H

#include "storage/remote/store.h"

typedef enum {
    WM__REFUSE_FOLDERS,
    WM__ENTER_FOLDERS,
    WM__SKIP_FOLDERS,
    WM__KEEP_FOLDERS, /* No folder is entered. The list then has only paths, hidden ones included.
                       */
} wm__subfolders;

/* The path in a file: URL; any other name as it is. */
const char *wm__local_path(const char *name);

/* These append the name, or each of a list, with a bare path as one on the file system `root`. */
void wm__qualify_name(const char *name, size_t size, const char *root, const char *home,
                      wm__buffer *whole);
void wm__qualify_names(const char *names, const char *root, const char *home, wm__buffer *whole);

/* Adds a glob's matches in byte order of their paths, and a folder's entries in that of their
 * names, or on S3 of their keys. */
wm_status wm__list_inputs(const char *names, wm__subfolders subfolders, wm__input_list *inputs);

/* The same for one path or glob, in which a comma is nothing special. */
wm_status wm__list_pattern(const char *pattern, wm__subfolders subfolders, wm__input_list *inputs);

/* ---- The rules that remote files share ---- */

#define WM__SUCCESS_MARK "_SUCCESS"
#define WM__GLOB_LETTERS "*?[{\\"

bool wm__is_hidden(const char *name);
wm_status wm__check_visible(const char *path);
wm_status wm__refuse_subfolder(const char *path);
/* Refuses a subfolder unless it is named like day=1. The caller then restores the list's partition.
 */
wm_status wm__enter_partition(wm__input_list *inputs, const char *path);
wm_status wm__refuse_missing(const char *name, bool is_pattern);

#endif
