/* The summary, for scripts. */
#include "cli/cli.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

// JSON cannot hold bytes that are not UTF-8, so a text with any keeps only its ASCII.
static json_t *text_of(const char *bytes) {
    json_t *text = json_string(bytes);
    char *plain = text ? NULL : strdup(bytes);
    for (char *at = plain; at && *at; at++)
        *at = (unsigned char)*at < 128 ? *at : '?';
    if (plain)
        text = json_string(plain);
    free(plain);
    return text;
}

static json_t *list_counters(const wm_run *run) {
    json_t *list = json_array();
    const char *group, *name;
    int64_t value;
    for (size_t i = 0; list && wm_run_counter_at(run, i, &group, &name, &value); i++) {
        if (json_array_append_new(list, json_pack("{sososI}", "group", text_of(group), "name",
                                                  text_of(name), "value", (json_int_t)value)) !=
            0) {
            json_decref(list);
            list = NULL;
        }
    }
    return list;
}

static json_t *list_times(const wm_run *run) {
    json_t *times = json_object();
    const char *activity;
    double seconds;
    for (size_t i = 0; times && wm_run_time_at(run, i, &activity, &seconds); i++) {
        if (json_object_set_new(times, activity, json_real(seconds)) != 0) {
            json_decref(times);
            times = NULL;
        }
    }
    return times;
}

int print_json(const wm_run *run, const char *output, double seconds) {
    FILE *to = strcmp(output, "-") == 0 ? stderr : stdout;
    const char *limit = NULL;
    wm_run_time_at(run, 0, &limit, &(double){0});
    json_t *summary = json_pack("{sisososfss?soso}", "version", 1, "output", text_of(output),
                                "device", text_of(wm_run_device(run)), "seconds", seconds, "limit",
                                limit, "times", list_times(run), "counters", list_counters(run));
    const bool is_printed = summary && json_dumpf(summary, to, JSON_REAL_PRECISION(6)) == 0 &&
                            fputc('\n', to) != EOF && fflush(to) == 0;
    json_decref(summary);
    return is_printed
               ? 0
               : complain(EXIT_FAILED, "the job has succeeded, but its summary cannot be printed");
}
