#include "engine/core/conf_file.h"

#include "engine/core/hadoop_options.h"
#include "engine/core/parameters.h"
#include "storage/remote/hdfs/hdfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Hadoop's own limit.
enum { MOST_REPLACEMENTS = 20 };

// Hadoop takes these from the environment and from Java, before its own settings.
static const char *find_in_process(const char *name) {
    if (wm__take_prefix(&name, "env.")) {
        char variable[256];
        const size_t size = strcspn(name, ":-");
        snprintf(variable, sizeof variable, "%.*s", (int)size, name);
        const char *value = name[size] == ':' ? wm__variable(variable) : getenv(variable);
        return value || !strchr(name, '-') ? value : strchr(name, '-') + 1;
    }
    if (strcmp(name, "user.name") == 0)
        return wm__variable("USER") ? wm__variable("USER") : wm__variable("LOGNAME");
    return strcmp(name, "user.home") == 0 ? wm__variable("HOME") : NULL;
}

// What has been defined comes next, and then the file's last.
static const char *find_value(const wm__run_settings *settings, const wm__strings *file,
                              const char *name) {
    const char *value = find_in_process(name);
    if (!value)
        value = wm__hadoop_setting(settings, wm__modern_name(name), NULL);
    for (size_t i = WM__SIZE(*file); !value && i; i -= 2)
        value = strcmp(file->items[i - 2], name) == 0 ? file->items[i - 1] : NULL;
    return value;
}

// A name that has no value stays as it is.
static wm_status expand(const wm__run_settings *settings, const wm__strings *file, const char *text,
                        unsigned *replacements, wm__buffer *value) {
    for (const char *start, *end; (start = strstr(text, "${")) && (end = strchr(start, '}'));
         text = end + 1) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)(end - start - 2), start + 2);
        const char *found = find_value(settings, file, name);
        wm__append(value, text, (size_t)((found ? start : end + 1) - text));
        if (found && ++*replacements > MOST_REPLACEMENTS)
            return wm__fail(WM_EARGUMENT, "${%s} takes over %d replacements; write its value out",
                            name, MOST_REPLACEMENTS);
        WM__TRY(found ? expand(settings, file, found, replacements, value) : WM_OK);
    }
    return wm__allocated(wm__appendf(value, "%s", text));
}

wm_status wm__define_from_file(wm__run_settings *settings, const char *path) {
    wm__strings file = {0};
    wm__buffer value = {0};
    wm_status status = wm__read_hadoop_settings(wm__local_path(path), &file);
    for (size_t i = WM__SIZE(file); status == WM_OK && i; i -= 2) {
        const char *name = file.items[i - 2];
        if (wm__hadoop_setting(settings, wm__modern_name(name), NULL))
            continue;
        wm__resize(&value, 0);
        if ((status = expand(settings, &file, file.items[i - 1], &(unsigned){0}, &value)) == WM_OK)
            status = wm__define(settings, name, wm__buffer_text(&value));
    }
    wm__buffer_free(&value);
    wm__strings_free(&file);
    return status;
}
