#include "storage/remote/s3/aws_profile.h"

#include "base/common.h"
#include "base/crypto.h"
#include "base/files.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

// What is looked for in one file.
typedef struct {
    const char *kind; // The word before its name, or NULL.
    const char *name;
    const char *prefix; // For the names of its settings.
    bool exists;
} section;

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

static bool is_section(char *line, const section *wanted) {
    line[strcspn(line, "]")] = '\0';
    line = trim(line + 1);
    const char *rest = line;
    if (wanted->kind && wm__take_prefix(&rest, wanted->kind) && strchr(" \t", *rest))
        return strcmp(rest + strspn(rest, " \t"), wanted->name) == 0;
    return strcmp(line, wanted->name) == 0 &&
           (!wanted->kind || (!*wanted->prefix && strcmp(line, "default") == 0));
}

static wm_status add_setting(wm__profile *found, const char *prefix, const char *parent,
                             const char *name, const char *value) {
    char whole[PATH_MAX];
    WM__TRY(wm__format_path(whole, "%s%.200s%s%.200s", prefix, parent, *parent ? "." : "", name));
    WM__TRY(wm__add_string(&found->settings, whole));
    return wm__add_string(&found->settings, value);
}

// Lines that are indented further than a name with no value are settings of that name.
static wm_status parse_settings(char *text, section *wanted, wm__profile *found) {
    const char *parent = "";
    ptrdiff_t parent_indent = 0;
    bool is_ours = false;
    text += wm__utf8_mark_size(text);
    for (char *raw; (raw = strsep(&text, "\r\n"));) {
        char *line = trim(raw), *value = strchr(line, '=');
        if (*line == '[') {
            wanted->exists |= is_ours = is_section(line, wanted);
            parent = "";
        }
        if (!is_ours || strchr("[#;", *line) || !value)
            continue;
        *value = '\0';
        value = clean_value(trim(line), value + 1);
        parent = line - raw > parent_indent ? parent : "";
        WM__TRY(add_setting(found, wanted->prefix, parent, line, value));
        if (!*parent && !*value) {
            parent = line;
            parent_indent = line - raw;
        }
    }
    return WM_OK;
}

static wm_status read_settings(const char *variable, const char *name, section *wanted,
                               wm__profile *found) {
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
        status = parse_settings(text.data, wanted, found);
    wm__buffer_wipe(&text);
    return status;
}

// Without that section, a private store's requests would go to Amazon.
static wm_status read_services(wm__profile *found) {
    section services = {"services", wm__profile_setting(found, "services"), "services.", false};
    if (!services.name)
        return WM_OK;
    WM__TRY(read_settings("AWS_CONFIG_FILE", "config", &services, found));
    return services.exists ? WM_OK
                           : wm__fail(WM_EIO,
                                      "~/.aws/config has no [services %s], which the profile %s "
                                      "names; add that section",
                                      services.name, found->name);
}

wm_status wm__read_profile(wm__profile *found) {
    const char *chosen = wm__variable("AWS_PROFILE");
    chosen = chosen ? chosen : wm__variable("AWS_DEFAULT_PROFILE");
    *found = (wm__profile){chosen ? chosen : "default", .settings.items = NULL};
    section keys = {NULL, found->name, "", false}, config = {"profile", found->name, "", false};
    WM__TRY(read_settings("AWS_SHARED_CREDENTIALS_FILE", "credentials", &keys, found));
    WM__TRY(read_settings("AWS_CONFIG_FILE", "config", &config, found));
    return keys.exists || config.exists || strcmp(found->name, "default") == 0
               ? read_services(found)
               : wm__fail(WM_EIO, "~/.aws has no profile %s; check AWS_PROFILE", found->name);
}

const char *wm__profile_setting(const wm__profile *profile, const char *name) {
    char *const *strings = profile->settings.items;
    for (size_t i = 0; i + 1 < WM__SIZE(profile->settings); i += 2)
        if (strcasecmp(strings[i], name) == 0 && *strings[i + 1])
            return strings[i + 1];
    return NULL;
}
