/* Signature version 4. libcurl has it too, but its versions differ in what they sign. */
#include "storage/remote/s3/aws.h"

#include "base/common.h"
#include "storage/remote/xml.h"

#include <stdio.h>
#include <string.h>

#define ENCRYPTION "x-amz-server-side-encryption"

typedef struct {
    char *name;
    char region[WM__REGION_BYTES]; // Empty until S3 has named one.
} bucket;

typedef struct {
    char digits[2 * sizeof(wm__bits256) + 1];
} hex;

// What goes into a signature.
typedef struct {
    char time[sizeof "20260101T000000Z"], scope[WM__REGION_BYTES + 32];
    wm__buffer host, path, names, text;
} signing;

static hex in_hex(const wm__bits256 *bits) {
    hex result;
    for (size_t i = 0; i < sizeof *bits; i++)
        snprintf(result.digits + 2 * i, 3, "%02x", bits->bytes[i]);
    return result;
}

wm_status wm__begin_s3_call(wm__s3_call *s3, wm__call call) {
    *s3 = (wm__s3_call){call, .error = ""};
    WM__TRY(wm__parse_url(call.shown, &s3->url));
    return wm__sha256(call.body, call.body_bytes, &s3->body_hash);
}

wm_status wm__end_s3_call(wm__s3_call *s3, wm_status status) {
    wm__buffer_free(&s3->query);
    wm__strings_free(&s3->elements);
    wm__credentials_free(&s3->credentials);
    return wm__end_call(&s3->call, status);
}

static wm_status copy_settings(wm__s3_call *s3, wm__aws *aws) {
    const bucket *known = wm__catalog_entry(&aws->buckets, s3->url.authority, sizeof *known);
    const wm__credentials *from = &aws->credentials;
    wm__credentials *to = &s3->credentials;
    WM__TRY(wm__allocated(known));
    strcpy(s3->region, *known->region ? known->region : aws->region);
    WM__TRY(wm__refresh_credentials(aws));
    wm__credentials_free(to);
    return wm__allocated(wm__appendf(&to->key_id, "%s", wm__buffer_text(&from->key_id)) &&
                         wm__appendf(&to->secret, "%s", wm__buffer_text(&from->secret)) &&
                         wm__appendf(&to->token, "%s", wm__buffer_text(&from->token)));
}

// Amazon's certificates cover a bucket's own host only if its name is one label.
static wm_status locate(wm__s3_call *s3, const wm__aws *aws, signing *parts) {
    const char *name = s3->url.authority, *key = s3->is_for_bucket ? "" : s3->url.path;
    const char *endpoint = aws->endpoint.data;
    const bool is_label = !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")];
    const bool has_host = aws->addressing ? aws->addressing == WM__IN_HOST : !endpoint && is_label;
    if (has_host)
        wm__appendf(&parts->host, "%s.", name);
    if (endpoint)
        wm__appendf(&parts->host, "%s", strchr(endpoint, '/') + 2);
    else
        wm__appendf(&parts->host, "s3.%s.amazonaws.com%s", s3->region,
                    strncmp(s3->region, "cn-", 3) ? "" : ".cn");
    if (!has_host) {
        wm__appendf(&parts->path, "/");
        wm__append_escaped(&parts->path, name, "");
    }
    wm__append_escaped(&parts->path, *key || !has_host ? key : "/", "/");
    WM__TRY(wm__allocated(!parts->host.failed && !parts->path.failed && !s3->query.failed));
    wm__appendf(&s3->call.url, "%s://%s%s%s%s", endpoint && endpoint[4] == ':' ? "http" : "https",
                parts->host.data, parts->path.data, s3->query.size ? "?" : "",
                wm__buffer_text(&s3->query));
    return WM_OK;
}

// In the order of their names.
static wm_status add_signed(wm__s3_call *s3, signing *parts, const char *start, const char *rest) {
    wm__appendf(&parts->names, "%s%.*s", parts->names.size ? ";" : "", (int)strcspn(start, ":"),
                start);
    wm__appendf(&parts->text, "%s%s\n", start, rest);
    return wm__add_header(&s3->call, "%s%s", start, rest);
}

static wm_status hash_request(wm__s3_call *s3, signing *parts, wm__bits256 *hash) {
    const hex body = in_hex(&s3->body_hash);
    const wm__buffer *token = &s3->credentials.token;
    const wm__aws *aws = s3->call.client.access->aws;
    wm__appendf(&parts->text, "%s\n%s\n%s\n", s3->call.method, parts->path.data,
                wm__buffer_text(&s3->query));
    WM__TRY(add_signed(s3, parts, "host:", parts->host.data));
    WM__TRY(s3->checksum ? add_signed(s3, parts, s3->checksum, "") : WM_OK);
    WM__TRY(add_signed(s3, parts, "x-amz-content-sha256:", body.digits));
    if (s3->source) {
        WM__TRY(add_signed(s3, parts, "x-amz-copy-source:", s3->source));
        WM__TRY(add_signed(s3, parts, "x-amz-copy-source-if-match:", s3->source_version));
    }
    if (s3->source_range)
        WM__TRY(add_signed(s3, parts, "x-amz-copy-source-range:", s3->source_range));
    WM__TRY(add_signed(s3, parts, "x-amz-date:", parts->time));
    WM__TRY(aws->pays ? add_signed(s3, parts, "x-amz-request-payer:", "requester") : WM_OK);
    WM__TRY(token->size ? add_signed(s3, parts, "x-amz-security-token:", token->data) : WM_OK);
    if (s3->makes_object && aws->encryption)
        WM__TRY(add_signed(s3, parts, ENCRYPTION ":", aws->encryption));
    if (s3->makes_object && aws->kms_key)
        WM__TRY(add_signed(s3, parts, ENCRYPTION "-aws-kms-key-id:", aws->kms_key));
    wm__appendf(&parts->text, "\n%s\n%s", wm__buffer_text(&parts->names), body.digits);
    WM__TRY(wm__allocated(!parts->text.failed && !parts->names.failed));
    return wm__sha256(parts->text.data, parts->text.size, hash);
}

static wm_status sign(wm__s3_call *s3, signing *parts) {
    wm__buffer *text = &parts->text;
    wm__bits256 hash, key;
    struct tm now;
    strftime(parts->time, sizeof parts->time, "%Y%m%dT%H%M%SZ",
             gmtime_r(&(time_t){time(NULL)}, &now));
    snprintf(parts->scope, sizeof parts->scope, "%.8s/%s/s3/aws4_request", parts->time, s3->region);
    WM__TRY(hash_request(s3, parts, &hash));
    if (!s3->credentials.key_id.size)
        return WM_OK;
    wm__resize(text, 0);
    WM__TRY(wm__allocated(wm__appendf(text, "AWS4%s", s3->credentials.secret.data)));
    WM__TRY(wm__hmac(text->data, text->size, parts->scope, 8, &key));
    for (const char *step = parts->scope; (step = strchr(step, '/'));)
        WM__TRY((step++, wm__hmac(&key, sizeof key, step, strcspn(step, "/"), &key)));
    wm__resize(text, 0);
    WM__TRY(wm__allocated(wm__appendf(text, "AWS4-HMAC-SHA256\n%s\n%s\n%s", parts->time,
                                      parts->scope, in_hex(&hash).digits)));
    WM__TRY(wm__hmac(&key, sizeof key, text->data, text->size, &hash));
    return wm__add_header(
        &s3->call,
        "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
        s3->credentials.key_id.data, parts->scope, parts->names.data, in_hex(&hash).digits);
}

wm_status wm__send_to_s3(wm__s3_call *s3) {
    wm__aws *aws;
    signing parts = {0};
    WM__TRY(wm__open_aws(s3->call.client.access, &aws));
    s3->call.ca_bundle = aws->ca_bundle.data;
    pthread_mutex_lock(&aws->lock);
    wm_status status = copy_settings(s3, aws);
    pthread_mutex_unlock(&aws->lock);
    if (status == WM_OK && (status = locate(s3, aws, &parts)) == WM_OK)
        status = sign(s3, &parts);
    wm__buffer_free(&parts.host);
    wm__buffer_free(&parts.path);
    wm__buffer_free(&parts.names);
    wm__buffer_wipe(&parts.text);
    WM__TRY(status);
    wm__strings_free(&s3->elements);
    s3->error = "";
    WM__TRY(wm__send(&s3->call));
    // A proxy's error need not be XML.
    if (s3->call.answer.size && wm__flatten_xml(&s3->call.answer, &s3->elements) == WM_ENOMEM)
        return WM_ENOMEM;
    const char *error = wm__find_element(&s3->elements, "/Error/Code");
    s3->error = error ? error : "";
    return WM_OK;
}

// ---- Errors ----

static bool is_among(const char *error, const char *const *codes) {
    while (*codes && strcmp(error, *codes) != 0)
        codes++;
    return *codes;
}

#define IS_AMONG(error, ...) is_among(error, (const char *[]){__VA_ARGS__, NULL})

// Only the region's name is taken. A location might lead the credentials anywhere.
static bool has_moved(const wm__s3_call *s3, wm__aws *aws) {
    char named[WM__REGION_BYTES];
    const char *region = wm__find_element(&s3->elements, "/Error/Region");
    wm__find_header(&s3->call, "x-amz-bucket-region", named, sizeof named);
    region = *named || !region ? named : region;
    if (!wm__is_region(region) || strcmp(region, s3->region) == 0)
        return false;
    bucket *known = wm__catalog_entry(&aws->buckets, s3->url.authority, sizeof *known);
    return known && strcpy(known->region, region);
}

// They may have been replaced by another thread, or in their file.
static bool has_expired(const wm__s3_call *s3, wm__aws *aws) {
    if (!IS_AMONG(s3->error, "ExpiredToken", "TokenRefreshRequired", "InvalidToken",
                  "InvalidTokenId", "InvalidAccessKeyId"))
        return false;
    if (strcmp(wm__buffer_text(&aws->credentials.token), s3->credentials.token.data) == 0)
        aws->credentials.refresh_at = aws->credentials.expires_at = 1;
    return s3->call.attempts < 3;
}

static const char *choose_remedy(const wm__s3_call *s3) {
    if (IS_AMONG(s3->error, "NoSuchBucket", "InvalidBucketName"))
        return "check the bucket's name";
    if (IS_AMONG(s3->error, "RequestTimeTooSkewed"))
        return "set this machine's clock";
    if (s3->call.code / 100 == 3)
        return "redirects are not followed, so set AWS_ENDPOINT_URL or AWS_REGION";
    if (!s3->credentials.key_id.size)
        return "no credentials were found, so set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
               "AWS_PROFILE; for the role of an EC2 machine, set AWS_EC2_METADATA_DISABLED=false";
    if (IS_AMONG(s3->error, "PathStyleRequestNotAllowed"))
        return "give the profile `s3 =` with `addressing_style = virtual` indented below it";
    return "check the path, the credentials and what they allow";
}

wm_status wm__check_s3_answer(wm__s3_call *s3) {
    wm__call *call = &s3->call;
    wm__aws *aws = call->client.access->aws;
    const char *message = wm__find_element(&s3->elements, "/Error/Message");
    wm__buffer said = {0};
    if (wm__is_success(call) && !*s3->error)
        return WM_OK;
    pthread_mutex_lock(&aws->lock);
    const bool is_stale = has_moved(s3, aws) || has_expired(s3, aws);
    call->is_passing =
        IS_AMONG(s3->error, "InternalError", "SlowDown", "ServiceUnavailable", "RequestTimeout",
                 "OperationAborted", "ConditionalRequestConflict", "BadDigest",
                 "XAmzContentSHA256Mismatch", "XAmzContentChecksumMismatch", "IncompleteBody");
    pthread_mutex_unlock(&aws->lock);
    wm__appendf(&said, "%s%s%s", s3->error, message ? ": " : "", message ? message : "");
    wm_status status = wm__refuse_answer(
        call, wm__buffer_text(&said),
        (const char *[]){s3->credentials.secret.data, s3->credentials.token.data, NULL},
        choose_remedy(s3));
    call->is_passing |= is_stale;
    wm__buffer_wipe(&said);
    return status;
}
