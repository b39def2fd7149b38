/* Variables come first, then ~/.aws/credentials, then ~/.aws/config. No metadata service is asked.
 */
#include "base/common.h"
#include "base/files.h"
#include "base/process.h"
#include "storage/remote/s3/aws.h"

#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EARLY_SECONDS = 300 };

typedef struct {
    const char *name;
    bool exists;
    wm__strings settings; // Strings: names and values in turn.
} profile;

static char *trim(char *text) {
    char *end = strchr(text += strspn(text, " \t"), '\0');
    while (end > text && strchr(" \t", end[-1]))
        *--end = '\0';
    return text;
}

// A command keeps its quotes, and may hold anything.
static char *clean_value(const char *name, char *value) {
    if (strcasecmp(name, "credential_process") == 0)
        return trim(value);
    for (char *at = value; *at; at++)
        if (strchr(" \t", *at) && (at[1] == '#' || at[1] == ';'))
            at[1] = '\0';
    char *end = strchr(value = trim(value), '\0');
    if (end - value < 2 || !strchr("\"'", *value) || end[-1] != *value)
        return value;
    end[-1] = '\0';
    return value + 1;
}

static bool is_section(char *line, const char *name, bool is_config) {
    line[strcspn(line, "]")] = '\0';
    line = trim(line + 1);
    if (is_config && wm__starts_with(line, "profile "))
        return strcmp(trim(line + strlen("profile ")), name) == 0;
    return strcmp(line, name) == 0 && (!is_config || strcmp(name, "default") == 0);
}

// Indented lines after a name with no value are settings of that name.
static wm_status parse_settings(char *text, bool is_config, profile *found) {
    bool is_ours = false, is_nested = false;
    text += wm__utf8_mark_size(text);
    for (char *raw; (raw = strsep(&text, "\r\n"));) {
        char *line = trim(raw), *value = strchr(line, '=');
        if (*line == '[') {
            found->exists |= is_ours = is_section(line, found->name, is_config);
            is_nested = false;
        }
        if (!is_ours || strchr("[#;", *line) || !value || (is_nested && line != raw))
            continue;
        *value = '\0';
        value = clean_value(trim(line), value + 1);
        is_nested = !*value;
        WM__TRY(wm__add_string(&found->settings, trim(line)));
        WM__TRY(wm__add_string(&found->settings, value));
    }
    return WM_OK;
}

static wm_status read_settings(const char *variable, const char *name, profile *found) {
    const char *chosen = wm__variable(variable), *home = wm__variable("HOME");
    char path[PATH_MAX];
    wm__buffer text = {0};
    WM__TRY(chosen ? wm__format_path(path, "%s", chosen)
                   : wm__format_path(path, "%s/.aws/%s", home ? home : "", name));
    if (access(path, F_OK) != 0)
        return WM_OK;
    wm_status status = wm__read_file(path, &text);
    if (status == WM_OK && strlen(text.data) < text.size)
        status = wm__fail(WM_EIO, "%s is not UTF-8 text; if it is UTF-16, convert it", path);
    if (status == WM_OK)
        status = parse_settings(text.data, strcmp(name, "config") == 0, found);
    wm__buffer_wipe(&text);
    return status;
}

static wm_status read_profile(profile *found) {
    const char *chosen = wm__variable("AWS_PROFILE");
    chosen = chosen ? chosen : wm__variable("AWS_DEFAULT_PROFILE");
    *found = (profile){chosen ? chosen : "default", .settings.items = NULL};
    WM__TRY(read_settings("AWS_SHARED_CREDENTIALS_FILE", "credentials", found));
    WM__TRY(read_settings("AWS_CONFIG_FILE", "config", found));
    return found->exists || strcmp(found->name, "default") == 0
               ? WM_OK
               : wm__fail(WM_EIO, "~/.aws has no profile %s; check AWS_PROFILE", found->name);
}

// The first of the variables that is set, or else the profile's setting, or NULL.
static const char *choose(const profile *found, const char *name, const char *variable,
                          const char *other) {
    const char *value = wm__variable(variable);
    value = value ? value : wm__variable(other);
    char **strings = found->settings.items;
    for (size_t i = 0; !value && i + 1 < WM__SIZE(found->settings); i += 2)
        value = strcasecmp(strings[i], name) == 0 && *strings[i + 1] ? strings[i + 1] : NULL;
    return value;
}

static const char *setting(const profile *found, const char *name) {
    return choose(found, name, "", "");
}

// ---- Credentials ----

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

// Early, but not so early that short-lived ones are fetched for every request.
static time_t choose_refresh_time(const char *expiration) {
    struct tm parts = {0};
    const char *zone = expiration ? strptime(expiration, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    if (!zone)
        return 0;
    strptime(zone + strspn(zone, ".0123456789"), "%z", &parts);
    const time_t east = parts.tm_gmtoff, now = time(NULL), life = timegm(&parts) - east - now;
    return now + (life > 2L * EARLY_SECONDS ? life - EARLY_SECONDS : life > 2 ? life / 2 : 1);
}

static const char *member(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

// Neither its arguments nor anything that it prints is shown, since any may be secret.
static wm_status ask_process(const char *command, wm__credentials *to) {
    wm__strings words = {0};
    wm__outcome outcome = {0};
    wm_status status = split_words(command, &words);
    if (status == WM_OK)
        status = wm__run_program((const char *const *)words.items, "",
                                 "check credential_process in ~/.aws", &outcome);
    json_t *answer = json_loadb(wm__buffer_text(&outcome.output), outcome.output.size, 0, NULL);
    if (status == WM_OK &&
        (!outcome.succeeded || json_integer_value(json_object_get(answer, "Version")) != 1))
        status =
            wm__fail(WM_EIO, "the credential_process %s %s; run it yourself to see why",
                     *words.items, outcome.succeeded ? "printed no JSON of Version 1" : "failed");
    if (status == WM_OK)
        status = set_credentials(to, "credential_process", member(answer, "AccessKeyId"),
                                 member(answer, "SecretAccessKey"), member(answer, "SessionToken"));
    to->refresh_at = choose_refresh_time(member(answer, "Expiration"));
    json_decref(answer);
    wm__buffer_wipe(&outcome.output);
    wm__outcome_free(&outcome);
    wm__strings_free(&words);
    return status;
}

static wm_status find_credentials(const profile *found, wm__credentials *to) {
    static const char *const unsupported[] = {"role_arn", "sso_session", "sso_start_url"};
    const char *key_id = wm__variable("AWS_ACCESS_KEY_ID"),
               *secret = wm__variable("AWS_SECRET_ACCESS_KEY");
    if (key_id || secret)
        return set_credentials(to, "the environment", key_id, secret,
                               wm__variable("AWS_SESSION_TOKEN"));
    for (size_t i = 0; i < WM__COUNT(unsupported); i++)
        if (setting(found, unsupported[i]))
            return wm__fail(
                WM_EIO,
                "the AWS profile %s has %s, which warpmill does not follow; use another "
                "with: credential_process = aws configure export-credentials --profile %s",
                found->name, unsupported[i], found->name);
    key_id = setting(found, "aws_access_key_id");
    secret = setting(found, "aws_secret_access_key");
    if (key_id || secret)
        return set_credentials(to, "the AWS profile", key_id, secret,
                               setting(found, "aws_session_token"));
    const char *command = setting(found, "credential_process");
    return command ? ask_process(command, to) : WM_OK;
}

void wm__credentials_free(wm__credentials *credentials) {
    wm__buffer_free(&credentials->key_id);
    wm__buffer_wipe(&credentials->secret);
    wm__buffer_wipe(&credentials->token);
}

wm_status wm__refresh_credentials(wm__aws *aws) {
    profile found;
    wm__credentials fresh = {0};
    if (!aws->credentials.refresh_at || time(NULL) < aws->credentials.refresh_at)
        return WM_OK;
    wm_status status = read_profile(&found);
    if (status == WM_OK)
        status = find_credentials(&found, &fresh);
    wm__credentials_free(status == WM_OK ? &aws->credentials : &fresh);
    if (status == WM_OK)
        aws->credentials = fresh;
    wm__strings_free(&found.settings);
    return status;
}

// ---- The other settings ----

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

static wm_status settle(wm__aws *aws, const profile *found) {
    const char *region = choose(found, "region", "AWS_REGION", "AWS_DEFAULT_REGION");
    const char *endpoint = choose(found, "endpoint_url", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    const char *bundle = choose(found, "ca_bundle", "AWS_CA_BUNDLE", "");
    if (region && !wm__is_region(region))
        return wm__fail(WM_EIO, "\"%.100s\" is no AWS region; check AWS_REGION and the profile",
                        region);
    snprintf(aws->region, sizeof aws->region, "%s", region ? region : "us-east-1");
    WM__TRY(endpoint ? set_endpoint(aws, endpoint) : WM_OK);
    return wm__allocated(!bundle || wm__appendf(&aws->ca_bundle, "%s", bundle));
}

static wm_status create(wm__aws **aws) {
    profile found;
    if (!(*aws = malloc(sizeof **aws)))
        return wm__fail_memory();
    **aws = (wm__aws){.lock = PTHREAD_MUTEX_INITIALIZER, .credentials.refresh_at = 1};
    wm_status status = read_profile(&found);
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
