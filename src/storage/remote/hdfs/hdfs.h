/* Where HDFS is, by the files in HADOOP_CONF_DIR. */
#ifndef WM_STORAGE_REMOTE_HDFS_HDFS_H
#define WM_STORAGE_REMOTE_HDFS_HDFS_H

#include "storage/remote/store.h"

typedef struct wm__hdfs {
    wm__strings settings; /* Strings: names and values in turn. */
    atomic_uint failovers;
    atomic_uint decodings; /* How often DataNodes unescape a path. 0 until it matters. */
    atomic_bool negotiates, lacks_batches;
} wm__hdfs;

/* Appends the names and values of a file such as core-site.xml, in turn. */
wm_status wm__read_hadoop_settings(const char *path, wm__strings *settings);
/* Reads the settings on first use. */
wm_status wm__open_hdfs(wm__access *access, wm__hdfs **hdfs);
void wm__hdfs_free(wm__hdfs *hdfs);

/* Or NULL. */
const char *wm__default_file_system(const wm__hdfs *hdfs);
/* Appends "http://HOST:PORT" or the like, for the NameNode that is next after so many failovers. */
wm_status wm__find_name_node(const wm__hdfs *hdfs, const wm__url *url, unsigned failovers,
                             wm__buffer *origin);

/* ---- webhdfs.c ---- */

/* Appends the user's home folder on that file system, as a path. */
wm_status wm__find_hdfs_home(wm__client client, const char *url, wm__buffer *home);

#endif
