/* A task's environment: the inherited one, every setting, -cmdenv, and TMPDIR, each over the last.
 */
#include "base/files.h"
#include "engine/core/hadoop_options.h"
#include "hadoop/tasks.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_map(const wm__task_attempt *attempt) {
    return attempt->tasks->command == &attempt->tasks->job->plan.mapper;
}

// An attempt's name holds its task's, which holds the job's.
static void name_job(const char *kind, char name[WM__ID_BYTES]) {
    snprintf(name, WM__ID_BYTES, "%s_local%d_0001", kind, (int)getpid());
}

static void name_task(const wm__task_attempt *attempt, const char *kind, char name[WM__ID_BYTES]) {
    name_job(kind, name);
    snprintf(name + strlen(name), WM__ID_BYTES - strlen(name), "_%c_%06" PRIu64,
             is_map(attempt) ? 'm' : 'r', attempt->index);
}

void wm__name_attempt(wm__task_attempt *attempt) {
    char *name = attempt->name;
    name_task(attempt, "attempt", name);
    snprintf(name + strlen(name), WM__ID_BYTES - strlen(name), "_%" PRIu64, attempt->number);
}

// Takes over NAME=VALUE, which is NULL if there was no memory for it.
static void put(wm__strings *variables, char *variable) {
    WM__FOR (each, *variables) {
        if (variable && strncmp(*each, variable, strcspn(variable, "=") + 1) == 0) {
            free(*each);
            *each = variable;
            return;
        }
    }
    if (!variable || !WM__PUSH(*variables, variable)) {
        free(variable);
        variables->buffer.failed = true;
    }
}

static void put_named(wm__strings *variables, const char *name, const char *value) {
    char *variable;
    if (asprintf(&variable, "%s=%s", name, value) < 0)
        variable = NULL;
    for (size_t i = 0; variable && name[i]; i++)
        variable[i] = (char)(isascii(name[i]) && isalnum((unsigned char)name[i]) ? name[i] : '_');
    put(variables, variable);
}

static void put_setting(wm__strings *variables, const char *name, const char *value) {
    const char *modern = wm__modern_name(name), *other;
    put_named(variables, modern, value);
    for (size_t i = 0; (other = wm__other_name(modern, i)); i++)
        put_named(variables, other, value);
}

static void put_number(wm__strings *variables, const char *name, uint64_t number) {
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64, number);
    put_setting(variables, name, text);
}

static wm_status put_uri(wm__strings *variables, const char *name, const char *path) {
    char here[PATH_MAX] = "", uri[PATH_MAX];
    if (wm__is_url(path)) {
        put_setting(variables, name, path);
        return WM_OK;
    }
    if (*path != '/' && !getcwd(here, sizeof here))
        return wm__fail_errno("find the folder of", path);
    path += wm__starts_with(path, "./") ? 2 : 0;
    WM__TRY(wm__format_path(uri, "file:%s%s%s", here, *here && here[1] ? "/" : "", path));
    put_setting(variables, name, uri);
    return WM_OK;
}

static wm_status describe_task(const wm__task_attempt *attempt, wm__strings *variables) {
    const wm__streaming *job = attempt->tasks->job;
    const wm__share *share = (const wm__share *)attempt->tasks->shares.data + attempt->index;
    char name[WM__ID_BYTES];
    name_job("job", name);
    put_setting(variables, "mapreduce.job.id", name);
    name_task(attempt, "task", name);
    put_setting(variables, "mapreduce.task.id", name);
    put_setting(variables, "mapreduce.task.attempt.id", attempt->name);
    put_setting(variables, "mapreduce.task.ismap", is_map(attempt) ? "true" : "false");
    put_setting(variables, "mapreduce.task.output.dir", attempt->folders.side_files);
    put_number(variables, "mapreduce.task.partition", attempt->index);
    put_number(variables, "mapreduce.job.maps", job->maps);
    put_number(variables, "mapreduce.job.reduces", job->exec->settings.reducers);
    if (is_map(attempt)) {
        put_number(variables, "mapreduce.map.input.start", share->start);
        put_number(variables, "mapreduce.map.input.length", wm__share_bytes(share));
        WM__TRY(put_uri(variables, "mapreduce.map.input.file", share->input->path));
    }
    return put_uri(variables, "mapreduce.output.fileoutputformat.outputdir",
                   job->output->own_folder.path);
}

// Of NAME=VALUE, in which $OTHER stands for that variable.
static char *expand(const char *text, const char *end) {
    wm__buffer result = {0};
    while (text < end) {
        char name[256];
        size_t size = 0;
        while (*text == '$' && text + 1 + size < end && size + 1 < sizeof name &&
               (isalnum((unsigned char)text[1 + size]) || text[1 + size] == '_'))
            size++;
        snprintf(name, sizeof name, "%.*s", (int)size, text + 1);
        const char *value = size ? getenv(name) : text;
        wm__append(&result, value, !value ? 0 : size ? strlen(value) : 1);
        text += 1 + size;
    }
    return result.failed ? (wm__buffer_free(&result), NULL) : result.data;
}

static void put_asked_for(const wm__task_attempt *attempt, const wm__definition *setting,
                          wm__strings *variables) {
    const char *own = is_map(attempt) ? "mapreduce.map.env" : "mapreduce.reduce.env";
    const char *name = wm__modern_name(setting->name), *list = setting->value;
    bool is_yarns = strcmp(name, own) == 0 || strcmp(name, "mapred.child.env") == 0;
    if (wm__starts_with(name, own) && name[strlen(own)] == '.')
        put_named(variables, name + strlen(own) + 1, list);
    const char *marks = is_yarns                                     ? ","
                        : strcmp(name, "stream.addenvironment") == 0 ? " "
                        : strcmp(name, "warpmill.cmdenv") == 0       ? ""
                                                                     : NULL;
    for (size_t size; marks && *(list += strspn(list, ", ")); list += size)
        if (memchr(list, '=', size = strcspn(list, marks)))
            put(variables, is_yarns ? expand(list, list + size) : strndup(list, size));
}

wm_status wm__make_environment(const wm__task_attempt *attempt, wm__strings *variables) {
    const wm__definitions *parameters = &attempt->tasks->job->exec->settings.parameters;
    for (char **inherited = environ; *inherited; inherited++)
        WM__TRY(wm__add_string(variables, *inherited));
    WM__FOR (each, *parameters)
        put_setting(variables, each->name, each->value);
    WM__TRY(describe_task(attempt, variables));
    WM__FOR (each, *parameters)
        put_asked_for(attempt, each, variables);
    put_named(variables, "PWD", attempt->folders.work);
    put_named(variables, "TMPDIR", attempt->folders.temporary);
    return wm__allocated(wm__append(&variables->buffer, &(char *){NULL}, sizeof(char *)));
}
