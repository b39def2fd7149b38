/* Signed requests to S3, with the settings and credentials that AWS's own tools use. */
#ifndef WM_STORAGE_REMOTE_S3_AWS_H
#define WM_STORAGE_REMOTE_S3_AWS_H

#include "base/catalog.h"
#include "storage/remote/store.h"

#include <time.h>

/* ---- aws_settings.c and aws_credentials.c ---- */

typedef struct {
    wm__buffer key_id, secret, token; /* Without a key, requests are not signed. */
    time_t refresh_at, expires_at;    /* 0 if they are not known to expire. */
} wm__credentials;

enum { WM__REGION_BYTES = 64 };

/* Whether a bucket's name is part of the host's, or of the path. */
typedef enum { WM__AS_USUAL, WM__IN_HOST, WM__IN_PATH } wm__addressing;

typedef struct wm__aws {
    wm__buffer endpoint, ca_bundle;
    char region[WM__REGION_BYTES];
    wm__addressing addressing;
    bool pays; /* For its requests to a requester-pays bucket. */
    const char *encryption,
        *kms_key; /* For what it writes; or NULL. They lie in the environment. */
    atomic_bool lacks_conditions;

    pthread_mutex_t lock;
    wm__credentials credentials;
    wm__catalog buckets;
} wm__aws;

/* Reads the settings on first use. */
wm_status wm__open_aws(wm__access *access, wm__aws **aws);
void wm__aws_free(wm__aws *aws);
/* With the lock held: reads the credentials again if their time has come. */
wm_status wm__refresh_credentials(wm__aws *aws);
void wm__credentials_free(wm__credentials *credentials);
bool wm__is_region(const char *text);

/* ---- aws_request.c ---- */

typedef struct {
    wm__call call; /* Its `shown` is the URL. */
    wm__url url;
    bool is_for_bucket;
    bool makes_object; /* So it says how that is to be encrypted. */
    wm__buffer query;  /* Escaped, and sorted by name. */
    /* A header that starts with x-amz-checksum-, in lower case and with no space. Or NULL. */
    const char *checksum;
    wm__bits256 body_hash;
    /* For a copy, as x-amz-copy-source and its -if-match and -range have them. Or NULL. */
    const char *source, *source_version, *source_range;

    wm__strings elements; /* Of the answer, if that is XML. */
    const char *error;    /* Its code, such as NoSuchKey. Empty if it has none. */
    char region[WM__REGION_BYTES];
    wm__credentials credentials; /* A copy of those that it was signed with. */
} wm__s3_call;

/* Hashes the body too. End the call even after a failure. */
wm_status wm__begin_s3_call(wm__s3_call *s3, wm__call call);
wm_status wm__end_s3_call(wm__s3_call *s3, wm_status status);
/* Sends it once. Headers that the caller has added are not signed. */
wm_status wm__send_to_s3(wm__s3_call *s3);
/* Fails unless the answer is a success with no error in its body. */
wm_status wm__check_s3_answer(wm__s3_call *s3);

#endif
