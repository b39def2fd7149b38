/* What outputs on HDFS and on S3 share. */
#ifndef WM_STORAGE_REMOTE_OUTPUT_H
#define WM_STORAGE_REMOTE_OUTPUT_H

#include "storage/outputs.h"
#include "storage/remote/tree.h"

/* Committing goes on even if the run is cancelled meanwhile, since half of it is the worst. */
static inline wm__client wm__committing_client(const wm__output *output) {
    return (wm__client){output->options.remote.access, NULL, false};
}

static inline wm__client wm__tidying_client(const wm__output *output) {
    return (wm__client){output->options.remote.access, NULL, true};
}

/* What an output's folder holds. */
typedef struct {
    bool exists;
    wm__catalog files;   /* Of wm__tree_file. */
    wm__strings backups; /* The names of the hidden copies that commits on S3 have left. Strings. */
    unsigned file_mode; /* On HDFS, for new parts: no more open than the folder or its old parts. */
} wm__old_remote;

/* Refuses a folder that may not be replaced. On S3 an empty folder is none. Free `old` even after
 * a failure. */
wm_status wm__inspect_remote(const wm__output *output, wm__client client, wm__old_remote *old);
void wm__old_remote_free(wm__old_remote *old);

/* Names a new hidden folder inside the one whose URL is the first `bytes` of the output's. */
wm_status wm__name_remote_staging(wm__output *output, size_t bytes);

/* Entries of both kinds' tables. */
wm_status wm__open_uploads(wm__output *output);
wm_status wm__append_remote(wm__output *output, const char *name, const char *bytes, size_t size);
wm_status wm__end_remote(wm__output *output, const char *name);
wm_status wm__drop_remote(wm__output *output, const char *name);
void wm__close_uploads(wm__output *output);

#endif
