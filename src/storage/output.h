/* An output folder, here or on a remote store. Its own name never shows a partial result as whole.
 */
#ifndef WM_STORAGE_OUTPUT_H
#define WM_STORAGE_OUTPUT_H

#include "base/catalog.h"
#include "storage/remote/uploads.h"

#include <limits.h>
#include <pthread.h>

#define WM__BAD_RECORDS "_bad-records"
#define WM__BAD_FILES "_bad-files"

/* All of it is borrowed. */
typedef struct {
    bool overwrite, mark_success;
    bool sync; /* A local folder reaches the disk before it gets its name. */
    const wm__input_list *inputs;
    /* With a key in these, each file is encrypted and its name gains .age. Either may be NULL. */
    const wm__buffer *recipients, *list_recipients; /* The second are for what was skipped. */
    wm__upload_options remote;
} wm__output_options;

/* What the process that begins an output tells those that join it. */
typedef struct {
    unsigned file_mode; /* For new files; 0 leaves it to the file system. */
    char path[PATH_MAX];
} wm__staging;

typedef struct {
    pthread_mutex_t lock; /* Keeps wm__output_discard apart from beginning and committing. */
    const struct wm__output_kind *kind;
    wm__output_options options;
    char path[PATH_MAX];
    wm__staging staging;
    bool staged, discarded;

    int staging_fd; /* Locked, which tells a live run's staging folder from a killed one's. */
    const wm__object_store *store;
    wm__uploads *uploads;
    struct wm__lease *lease; /* On S3, while this process replaces the parts. */

    pthread_mutex_t sealers_lock;
    wm__catalog sealers;
} wm__output;

#define WM__OUTPUT_INITIALIZER                                                                     \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .staging_fd = -1,                                       \
        .sealers_lock = PTHREAD_MUTEX_INITIALIZER                                                  \
    }

/* part-00000, part-r-00000, part-NAME.npy or part-m-00000.csv.gz.age; _SUCCESS; or Hadoop's
 * .NAME.crc for one of them; or a list of what was skipped. */
bool wm__is_output_name(const char *name);

/* Refuses a path that may not be written. */
wm_status wm__output_begin(wm__output *output, const char *path, wm__output_options options);
/* Instead of beginning: writes into the output of another process, which commits it. */
wm_status wm__output_join(wm__output *output, const char *path, const wm__staging *staging,
                          wm__output_options options);
/* Instead of beginning: only removes what killed runs left beside `path`. */
wm_status wm__output_sweep(wm__output *output, const char *path, wm__access *access);

/* ---- Files, with any folders in their names. From any thread, one at a time for each name. ----
 */

wm_status wm__output_append(wm__output *output, const char *name, const char *bytes, size_t size);
/* Nothing more will be appended. It only frees memory sooner. */
wm_status wm__output_end(wm__output *output, const char *name);
/* As if it had never been written. */
wm_status wm__output_drop(wm__output *output, const char *name);
/* Allows --overwrite to replace its subfolders. */
wm_status wm__output_mark_named(wm__output *output);

/* These three only for a local output that is not encrypted. `shown` (PATH_MAX) gets the path for
 * messages. */
wm_status wm__output_open(wm__output *output, const char *name, int *fd, char *shown);
/* Closes such a file after a write. Keeps an earlier failure. */
wm_status wm__output_close_file(const wm__output *output, int fd, const char *shown,
                                wm_status status);
wm_status wm__output_rename(wm__output *output, const char *from, const char *to);

/* ---- Committing. Each step follows the last on all who write. ---- */

/* All: hands over every byte. */
wm_status wm__output_finish(wm__output *output);
/* Where there is no rename, the one who began takes the old output away, and then all publish. */
bool wm__output_publishes(const wm__output *output);
wm_status wm__output_clear(wm__output *output);
wm_status wm__output_publish(wm__output *output);
/* The one who began. */
wm_status wm__output_commit(wm__output *output);

/* Removes what is not committed, from any thread. */
void wm__output_discard(wm__output *output);
void wm__output_close(wm__output *output);

/* ---- fingerprint.c ---- */

typedef struct {
    uint64_t hash; /* Of the names, sizes and versions of its files, but for _SUCCESS. */
    bool has_success;
} wm__fingerprint;

/* Tells one output from any other, and from itself with a file changed. Renaming its folder changes
 * nothing. */
wm_status wm__fingerprint_output(wm__access *access, const char *folder, wm__fingerprint *print);

#endif
