/* Files that grow at their ends, and go to a store: to one of objects in pieces while they grow,
 * and to a file system in one piece once they end.
 *
 * What thousands of files hold meanwhile does not fit in memory, so it waits in a temporary file.
 */
#ifndef WM_STORAGE_REMOTE_UPLOADS_H
#define WM_STORAGE_REMOTE_UPLOADS_H

#include "storage/remote/store.h"

typedef struct wm__uploads wm__uploads;

typedef struct {
    wm__access *access;
    uint64_t memory_bytes;
    const char *temp_dir; /* Or NULL. */
    bool is_secret;
    uint64_t likely_bytes; /* Of the largest file, or 0. */
    unsigned mode;         /* Of new files on a file system; 0 leaves it to the store. */
} wm__upload_options;

wm_status wm__uploads_open(const wm__object_store *store, wm__upload_options options,
                           wm__uploads **uploads);
void wm__uploads_free(wm__uploads *uploads);

/* These three from any thread, but one at a time for each URL. Any may report another's failure. */
wm_status wm__upload_bytes(wm__uploads *uploads, const char *url, const char *bytes, size_t size);
/* Nothing more will be added, so what the file holds may go. */
wm_status wm__end_upload(wm__uploads *uploads, const char *url);
/* As if it had never been written. */
wm_status wm__drop_upload(wm__uploads *uploads, const char *url);

/* Ends all, and waits until the store has every byte. */
wm_status wm__flush_uploads(wm__uploads *uploads);
/* On a store of objects. */
wm_status wm__complete_uploads(wm__uploads *uploads);
/* From any thread: fails all later calls, and aborts what is not complete. */
void wm__abort_uploads(wm__uploads *uploads);

#endif
