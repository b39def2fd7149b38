/* What the sources of the S3 store share. */
#ifndef WM_STORAGE_REMOTE_S3_S3_H
#define WM_STORAGE_REMOTE_S3_S3_H

#include "storage/remote/s3/aws.h"

/* A call, with what its attempts need. */
typedef struct {
    wm__s3_call s3;
    const void *given;
    uint64_t offset;
    void *result;
} wm__s3_operation;

/* ---- s3.c ---- */

wm_status wm__s3_begin(wm__s3_operation *self, wm__client client, const char *action,
                       const char *method, const char *url);
/* Makes attempts unless `status` is a failure, and ends the operation. */
wm_status wm__s3_carry_out(wm__s3_operation *self, wm_status status,
                           wm_status (*attempt)(wm__call *));
/* The attempt that only checks the answer. */
wm_status wm__s3_attempt(wm__call *call);
/* Finds no folder. `is_denied` may be NULL. */
wm_status wm__s3_find_object(wm__client client, const char *url, wm__remote_file *entry,
                             bool *is_denied);

/* ---- s3_write.c: entries of the store's table ---- */

wm_status wm__s3_begin_upload(wm__client client, wm__remote_upload *upload);
wm_status wm__s3_send(wm__client client, const wm__remote_upload *upload, wm__upload_piece piece,
                      wm__receipt *receipt);
wm_status wm__s3_complete(wm__client client, const wm__remote_upload *upload);
wm_status wm__s3_abort(wm__client client, const wm__remote_upload *upload);
wm_status wm__s3_remove(wm__client client, const char *url);
wm_status wm__s3_put(wm__client client, const char *url, const char *text, wm__condition *only_if);
wm_status wm__s3_copy(wm__client client, const char *from, const wm__remote_file *listed,
                      const char *to);

#endif
