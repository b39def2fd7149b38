/* Files and folders on a disk, HDFS or S3, as `hadoop fs` sees them: nothing is hidden or decoded.
 */
#ifndef WM_HADOOP_FS_FILES_H
#define WM_HADOOP_FS_FILES_H

#include "storage/remote/store.h"

typedef struct {
    const char *path; /* A local one, or a URL of S3 or HDFS. */
    wm__remote_file entry;
} wm__file;

typedef wm_status wm__visit_file(void *context, const wm__file *file);

/* Its kind is WM__NOTHING if there is none. The file borrows the path. */
wm_status wm__find_file(wm__access *access, const char *path, wm__file *file);
/* Visits what a path or a glob names. `*count` is how many that were. */
wm_status wm__each_match(wm__access *access, const char *pattern, wm__visit_file *visit,
                         void *context, size_t *count);
/* Visits a folder's entries, by name. */
wm_status wm__each_child(wm__access *access, const char *folder, wm__visit_file *visit,
                         void *context);

/* With its parents. S3 needs none, and gets an empty object with the folder's name. */
wm_status wm__make_folder(wm__access *access, const char *path);
/* A folder goes with all that it holds. */
wm_status wm__remove_file(wm__access *access, const wm__file *file);

/* ---- copy.c ---- */

/* Both take files that wm__list_inputs would, or "-". */
wm_status wm__print_files(wm__access *access, const wm__strings *paths, bool decodes, int fd);
/* Makes or replaces a file, which appears only once it is whole. */
wm_status wm__join_files(wm__access *access, const wm__strings *paths, const char *after_each,
                         const char *to);

#endif
