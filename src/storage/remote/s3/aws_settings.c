/* Where S3 is, and how it is spoken to. Variables come before the profile. */
#include "base/common.h"
#include "storage/remote/s3/aws.h"
#include "storage/remote/s3/aws_profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The first of the variables that is set, or else the profile's setting, or NULL.
static const char *choose(const wm__profile *found, const char *name, const char *variable,
                          const char *other) {
    const char *value = wm__variable(variable);
    value = value ? value : wm__variable(other);
    return value ? value : wm__profile_setting(found, name);
}

static bool is_true(const char *text) {
    return text && (strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0);
}

bool wm__is_region(const char *text) {
    const size_t size =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    return size && size < WM__REGION_BYTES && !text[size];
}

static wm_status set_endpoint(wm__aws *aws, const char *url) {
    const char *host = wm__starts_with(url, "https://")  ? url + 8
                       : wm__starts_with(url, "http://") ? url + 7
                                                         : "";
    const size_t size = strcspn(host, "/");
    if (!size || !wm__is_authority(host, size) || host[size + strspn(host + size, "/")])
        return wm__fail(WM_EIO, "S3's endpoint is not of the form https://HOST or "
                                "https://HOST:PORT; check AWS_ENDPOINT_URL");
    return wm__allocated(wm__append(&aws->endpoint, url, (size_t)(host - url) + size));
}

static const char *find_endpoint(const wm__profile *found) {
    const char *own =
        choose(found, "services.s3.endpoint_url", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    if (is_true(choose(found, "ignore_configured_endpoint_urls",
                       "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "")))
        return NULL;
    return own ? own : wm__profile_setting(found, "endpoint_url");
}

static wm_status set_addressing(wm__aws *aws, const wm__profile *found) {
    static const char *const styles[] = {
        [WM__AS_USUAL] = "auto", [WM__IN_HOST] = "virtual", [WM__IN_PATH] = "path"};
    const char *style = wm__profile_setting(found, "s3.addressing_style");
    style = style ? style : wm__profile_setting(found, "services.s3.addressing_style");
    for (size_t i = 0; i < WM__COUNT(styles); i++) {
        aws->addressing = (wm__addressing)i;
        if (!style || strcasecmp(style, styles[i]) == 0)
            return WM_OK;
    }
    return wm__fail(WM_EIO,
                    "the AWS profile %s has the addressing_style \"%.100s\"; give auto, "
                    "virtual or path",
                    found->name, style);
}

// A key alone would be ignored, and the objects left as the bucket has them.
static wm_status set_encryption(wm__aws *aws) {
    aws->encryption = wm__variable("WARPMILL_S3_ENCRYPTION");
    aws->kms_key = wm__variable("WARPMILL_S3_KMS_KEY");
    if (aws->kms_key && !aws->encryption)
        aws->encryption = "aws:kms";
    if (!aws->encryption || strcmp(aws->encryption, "aws:kms") == 0 ||
        strcmp(aws->encryption, "aws:kms:dsse") == 0 ||
        (!aws->kms_key && strcmp(aws->encryption, "AES256") == 0))
        return WM_OK;
    return wm__fail(WM_EARGUMENT,
                    "WARPMILL_S3_ENCRYPTION takes aws:kms or aws:kms:dsse, or AES256 "
                    "with no WARPMILL_S3_KMS_KEY; not \"%.100s\"",
                    aws->encryption);
}

static wm_status settle(wm__aws *aws, const wm__profile *found) {
    const char *region = choose(found, "region", "AWS_REGION", "AWS_DEFAULT_REGION");
    const char *endpoint = find_endpoint(found);
    const char *bundle = choose(found, "ca_bundle", "AWS_CA_BUNDLE", "");
    if (region && !wm__is_region(region))
        return wm__fail(WM_EIO, "\"%.100s\" is no AWS region; check AWS_REGION and the profile",
                        region);
    snprintf(aws->region, sizeof aws->region, "%s", region ? region : "us-east-1");
    WM__TRY(endpoint ? set_endpoint(aws, endpoint) : WM_OK);
    WM__TRY(set_addressing(aws, found));
    WM__TRY(set_encryption(aws));
    aws->pays = is_true(wm__variable("WARPMILL_S3_REQUESTER_PAYS"));
    return wm__allocated(!bundle || wm__appendf(&aws->ca_bundle, "%s", bundle));
}

static wm_status create(wm__aws **aws) {
    wm__profile found;
    if (!(*aws = malloc(sizeof **aws)))
        return wm__fail_memory();
    **aws = (wm__aws){.lock = PTHREAD_MUTEX_INITIALIZER, .credentials.refresh_at = 1};
    wm_status status = wm__read_profile(&found);
    if (status == WM_OK)
        status = settle(*aws, &found);
    wm__strings_free(&found.settings);
    if (status != WM_OK) {
        wm__aws_free(*aws);
        *aws = NULL;
    }
    return status;
}

wm_status wm__open_aws(wm__access *access, wm__aws **aws) {
    pthread_mutex_lock(&access->lock);
    wm_status status = access->aws ? WM_OK : create(&access->aws);
    *aws = access->aws;
    pthread_mutex_unlock(&access->lock);
    return status;
}

void wm__aws_free(wm__aws *aws) {
    if (!aws)
        return;
    wm__buffer_free(&aws->endpoint);
    wm__buffer_free(&aws->ca_bundle);
    wm__credentials_free(&aws->credentials);
    wm__catalog_free(&aws->buckets);
    free(aws);
}
