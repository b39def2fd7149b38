#include "engine/run/misspellings.h"

#include "compile/tokens.h"
#include "engine/core/hadoop_options.h"
#include "engine/run/run.h"

#include <stdio.h>

// Hadoop has hundreds of settings that mean nothing here, and a script may read any name.
enum { MOST_EDITS_OF_A_SETTING = 2 };

void wm__watch_parameters(wm_run *run) {
    run->given_parameters = WM__SIZE(run->exec.settings.parameters);
    if (run->given_parameters)
        run->exec.settings.known_parameters = &run->known_parameters;
}

// The last one given comes first on the device. One that has no bit may have been read.
void wm__note_parameters_read(wm_run *run) {
    wm__name_set *known = run->exec.settings.known_parameters;
    const size_t count = WM__SIZE(run->exec.settings.parameters);
    if (!known)
        return;
    for (size_t i = 0; i < count; i++)
        if (i >= WM__WATCHED_PARAMETERS || run->exec.parameters_read >> i & 1)
            wm__add_name(known, run->exec.settings.parameters.items[count - 1 - i].name);
}

// A call that this input never led to is no mistake.
static void add_names_in_source(const wm_job *job, const char *function, wm__name_set *known) {
    wm__list_string_arguments(wm__buffer_text(&job->source.own_text), function, known);
    WM__FOR (step, job->steps)
        add_names_in_source(*step, function, known);
}

static void tell(const wm_run *run, const char *subject, const char *name, const char *nearest) {
    wm__engine_say(run->exec.job->engine, WM_NOTICE, "%s%.200s%s%.200s", subject, name,
                   nearest ? "; the nearest name is " : "", nearest ? nearest : "");
}

void wm__tell_of_unread_parameters(wm_run *run) {
    wm__name_set *known = run->exec.settings.known_parameters;
    const wm__definition *given = run->exec.settings.parameters.items;
    wm__name_set options = WM__NAME_SET_INITIALIZER;
    // A task gets all of its Hadoop job's settings.
    if (!known || run->exec.settings.stage || run->exec.job->is_packed)
        return;
    add_names_in_source(run->exec.job, "wm_param", known);
    wm__note_option_names(&options);
    wm__note_hadoop_names(&options);
    for (size_t i = 0; i < run->given_parameters; i++) {
        const char *name = given[i].name;
        size_t edits;
        if (wm__has_name(known, wm__modern_name(name)) || wm__has_name(known, name) ||
            wm__has_name(&options, name))
            continue;
        const char *nearest = wm__nearest_name(&options, name, &edits);
        if (edits > MOST_EDITS_OF_A_SETTING)
            nearest = wm__nearest_name(known, name, &edits);
        const bool is_near = edits <= MOST_EDITS_OF_A_SETTING;
        const bool is_setting = nearest && strchr(nearest, '.') && edits > strlen(name) / 2;
        if (is_near || !(run->exec.job->run_streaming || wm__starts_with(name, "mapred")))
            tell(run, "nothing read -D ", name, is_setting && !is_near ? NULL : nearest);
    }
    wm__name_set_free(&options);
}

void wm__note_counters(const wm_run *step, wm__name_set *known) {
    WM__FOR (row, step->exec.summary)
        wm__add_name(known, row->name);
}

void wm__tell_of_unknown_counters(const wm_run *run, const wm__name_set *asked,
                                  wm__name_set *known) {
    char subject[256];
    if (asked->names.entries.size)
        add_names_in_source(run->exec.job, "wm_count", known);
    snprintf(subject, sizeof subject,
             "%.150s asked for a counter that no step has: ", run->exec.job->name);
    WM__EACH (char **const, name, asked->names.entries)
        if (!wm__has_name(known, **name))
            tell(run, subject, **name, wm__nearest_name(known, **name, &(size_t){0}));
}
