/* The chosen profile of ~/.aws/credentials and ~/.aws/config. */
#ifndef WM_STORAGE_REMOTE_S3_AWS_PROFILE_H
#define WM_STORAGE_REMOTE_S3_AWS_PROFILE_H

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    const char *name;
    /* Names and values in turn. One that is indented below `s3 =` is called s3.NAME, and one of the
     * profile's section of services is called services.s3.NAME. */
    wm__strings settings;
} wm__profile;

/* Free its settings even after a failure. */
wm_status wm__read_profile(wm__profile *profile);
/* NULL if it is missing or empty. */
const char *wm__profile_setting(const wm__profile *profile, const char *name);

#endif
