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

// Takes both. NULL if there is no memory.
static json_t *with_item(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *list_counters(const wm_run *run) {
    json_t *list = json_array();
    const char *group, *name;
    int64_t value;
    for (size_t i = 0; list && wm_run_counter_at(run, i, &group, &name, &value); i++)
        list = with_item(list, json_pack("{sososI}", "group", text_of(group), "name", text_of(name),
                                         "value", (json_int_t)value));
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

static json_t *list_ranks(const wm_run *run, size_t step) {
    json_t *list = json_array();
    wm_share share;
    for (unsigned rank = 0; list && wm_run_share_at(run, step, rank, &share); rank++)
        list = with_item(list, json_pack("{sfsfsIsIsI}", "map_seconds", share.map_seconds,
                                         "reduce_seconds", share.reduce_seconds, "map_records",
                                         (json_int_t)share.map_records, "reduce_records",
                                         (json_int_t)share.reduce_records, "bytes_sent",
                                         (json_int_t)share.bytes_sent));
    return list;
}

static json_t *list_steps(const wm_run *run) {
    json_t *list = json_array();
    wm_share share;
    for (size_t step = 0; list && wm_run_share_at(run, step, 0, &share); step++)
        list =
            with_item(list, json_pack("{sosfsfso}", "job", text_of(share.job), "start", share.start,
                                      "seconds", share.seconds, "ranks", list_ranks(run, step)));
    return list;
}

int print_json(const wm_run *run, const char *output, double seconds) {
    FILE *to = strcmp(output, "-") == 0 ? stderr : stdout;
    const char *limit = NULL;
    wm_run_time_at(run, 0, &limit, &(double){0});
    json_t *summary = json_pack("{sisososfss?sosososo}", "version", 1, "output", text_of(output),
                                "device", text_of(wm_run_device(run)), "seconds", seconds, "limit",
                                limit, "times", list_times(run), "counters", list_counters(run),
                                "ranks", list_ranks(run, WM_ALL_STEPS), "steps", list_steps(run));
    const bool is_printed = summary && json_dumpf(summary, to, JSON_REAL_PRECISION(6)) == 0 &&
                            fputc('\n', to) != EOF && fflush(to) == 0;
    json_decref(summary);
    return is_printed
               ? 0
               : complain(EXIT_FAILED, "the job has succeeded, but its summary cannot be printed");
}
