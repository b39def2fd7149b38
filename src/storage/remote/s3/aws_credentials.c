/* Keys come from variables, the profile or its credential_process. For roles and SSO, AWS's own
 * command is asked. */
#include "base/common.h"
#include "base/process.h"
#include "storage/remote/s3/aws.h"
#include "storage/remote/s3/aws_profile.h"

#include <jansson.h>
#include <string.h>

#define EXPORT "aws configure export-credentials"

enum { EARLY_SECONDS = 300 };

static wm_status set_credentials(wm__credentials *to, const char *source, const char *key_id,
                                 const char *secret, const char *token) {
    token = token ? token : "";
    if (!key_id || !secret)
        return wm__fail(WM_EIO, "%s gives an AWS key without its %s; give both", source,
                        key_id ? "secret" : "id");
    if (!wm__is_printable(key_id) || !wm__is_printable(secret) || !wm__is_printable(token))
        return wm__fail(WM_EIO,
                        "%s gives an AWS key with a line ending or the like in it; remove that",
                        source);
    return wm__allocated(wm__appendf(&to->key_id, "%s", key_id) &&
                         wm__appendf(&to->secret, "%s", secret) &&
                         wm__appendf(&to->token, "%s", token));
}

// As a shell would, with quotes and backslashes, but with nothing expanded.
static wm_status split_words(const char *text, wm__strings *words) {
    wm__buffer word = {0};
    wm_status status = WM_OK;
    while (status == WM_OK && *(text += strspn(text, " \t"))) {
        for (char quote = 0; *text && (quote || !strchr(" \t", *text)); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'') {
                quote = (char)(quote ? 0 : *text);
                continue;
            }
            text +=
                *text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1])));
            wm__append(&word, text, 1);
        }
        if ((status = wm__buffer_status(&word)) == WM_OK)
            status = wm__add_string(words, wm__buffer_text(&word));
        wm__resize(&word, 0);
    }
    wm__buffer_free(&word);
    return status == WM_OK
               ? wm__allocated(wm__append(&words->buffer, &(char *){NULL}, sizeof(char *)))
               : status;
}

// 0 if there is no such time.
static time_t parse_expiration(const char *text) {
    struct tm parts = {0};
    const char *zone = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    if (!zone)
        return 0;
    strptime(zone + strspn(zone, ".0123456789"), "%z", &parts);
    const time_t east = parts.tm_gmtoff;
    return timegm(&parts) - east;
}

// Early, but not so early that short-lived ones are fetched for every request.
static void plan_refresh(wm__credentials *credentials) {
    const time_t now = time(NULL), life = credentials->expires_at - now;
    const time_t wait = life > 2L * EARLY_SECONDS ? life - EARLY_SECONDS : life > 2 ? life / 2 : 1;
    credentials->refresh_at = credentials->expires_at ? now + wait : 0;
}

static const char *member(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

// Neither its arguments nor anything that it prints is shown, since any may be secret.
// `source` is the setting for which AWS's command is asked, or NULL for a credential_process.
static wm_status ask_process(const char *command, const char *source, wm__credentials *to) {
    wm__strings words = {0};
    wm__outcome outcome = {0};
    wm_status status = split_words(command, &words);
    if (status == WM_OK)
        status =
            wm__run_program((const char *const *)words.items, "",
                            source ? "roles and SSO need version 2 of the AWS command; install it"
                                   : "check credential_process in ~/.aws",
                            &outcome);
    json_t *answer = json_loadb(wm__buffer_text(&outcome.output), outcome.output.size, 0, NULL);
    const char *mishap = !outcome.succeeded ? "failed"
                         : json_integer_value(json_object_get(answer, "Version")) != 1
                             ? "printed no JSON of Version 1"
                             : NULL;
    if (status == WM_OK && mishap && source)
        status = wm__fail(WM_EIO,
                          "`" EXPORT "` %s, and is needed for %s; run it yourself to see why, and "
                          "for SSO try `aws sso login`",
                          mishap, source);
    else if (status == WM_OK && mishap)
        status = wm__fail(WM_EIO, "the credential_process %s %s; run it yourself to see why",
                          *words.items, mishap);
    if (status == WM_OK)
        status = set_credentials(to, source ? EXPORT : "credential_process",
                                 member(answer, "AccessKeyId"), member(answer, "SecretAccessKey"),
                                 member(answer, "SessionToken"));
    to->expires_at = parse_expiration(member(answer, "Expiration"));
    plan_refresh(to);
    json_decref(answer);
    wm__buffer_wipe(&outcome.output);
    wm__outcome_free(&outcome);
    wm__strings_free(&words);
    return status;
}

// The first of these settings or variables that is given, or NULL. They end with NULL.
static const char *find_source(const wm__profile *found, const char *const *names) {
    while (*names && !(wm__starts_with(*names, "AWS_") ? wm__variable(*names)
                                                       : wm__profile_setting(found, *names)))
        names++;
    return *names;
}

// A machine's own role leaves no sign but this, and no metadata service is asked unbidden.
static const char *find_last_source(const wm__profile *found) {
    static const char *const names[] = {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
                                        "AWS_CONTAINER_CREDENTIALS_FULL_URI", "login_session",
                                        "credential_source", NULL};
    const char *is_disabled = wm__variable("AWS_EC2_METADATA_DISABLED");
    return is_disabled && strcasecmp(is_disabled, "false") == 0 ? "this machine's role"
                                                                : find_source(found, names);
}

// In the order of AWS's own tools.
static wm_status find_credentials(const wm__profile *found, wm__credentials *to) {
    static const char *const before_keys[] = {"role_arn", "AWS_WEB_IDENTITY_TOKEN_FILE",
                                              "sso_session", "sso_start_url", NULL};
    const char *key_id = wm__variable("AWS_ACCESS_KEY_ID"),
               *secret = wm__variable("AWS_SECRET_ACCESS_KEY");
    if (key_id || secret)
        return set_credentials(to, "the environment", key_id, secret,
                               wm__variable("AWS_SESSION_TOKEN"));
    const char *source = find_source(found, before_keys);
    if (source)
        return ask_process(EXPORT " --format process", source, to);
    key_id = wm__profile_setting(found, "aws_access_key_id");
    secret = wm__profile_setting(found, "aws_secret_access_key");
    if (key_id || secret)
        return set_credentials(to, "the AWS profile", key_id, secret,
                               wm__profile_setting(found, "aws_session_token"));
    const char *command = wm__profile_setting(found, "credential_process");
    if (command)
        return ask_process(command, NULL, to);
    source = find_last_source(found);
    return source ? ask_process(EXPORT " --format process", source, to) : WM_OK;
}

void wm__credentials_free(wm__credentials *credentials) {
    wm__buffer_free(&credentials->key_id);
    wm__buffer_wipe(&credentials->secret);
    wm__buffer_wipe(&credentials->token);
}

wm_status wm__refresh_credentials(wm__aws *aws) {
    wm__profile found;
    wm__credentials fresh = {0};
    if (!aws->credentials.refresh_at || time(NULL) < aws->credentials.refresh_at)
        return WM_OK;
    wm_status status = wm__read_profile(&found);
    if (status == WM_OK)
        status = find_credentials(&found, &fresh);
    wm__credentials_free(status == WM_OK ? &aws->credentials : &fresh);
    if (status == WM_OK)
        aws->credentials = fresh;
    wm__strings_free(&found.settings);
    if (status == WM_OK || time(NULL) >= aws->credentials.expires_at)
        return status;
    // The old ones serve until the next try.
    plan_refresh(&aws->credentials);
    return WM_OK;
}
