/* As in Hadoop, a bare path is on the default file system. */
#ifndef WM_HADOOP_PATHS_H
#define WM_HADOOP_PATHS_H

#include "storage/access.h"

/* Appends a name as a URL, or as it is if it is one or is local. `file_system` may be NULL. */
wm_status wm__qualify_path(wm__access *access, const char *file_system, const char *name,
                           wm__buffer *whole);

#endif
