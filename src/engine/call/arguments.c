/* What a job's calls are given beside their records: parameters, patterns and side data. */
#include "engine/core/parameters.h"
#include "engine/run/run.h"

#include <string.h>

static wm__span add_text(wm__buffer *block, const char *text, size_t size) {
    wm__span span = {(uint32_t)block->size, (uint32_t)size};
    wm__append(block, text, size);
    return span;
}

// A job takes the first parameter with a name, so the last one given goes first.
wm_status wm__pack_settings(wm_run *run) {
    wm__buffer *block = &run->packed_settings;
    char *const *strings = (char *const *)run->settings.parameters.data;
    size_t count = run->nparameters = (uint32_t)(WM__LENGTH(run->settings.parameters, char *) / 2);
    if (!wm__reserve(block, count * sizeof(wm__parameter)))
        return wm__fail_memory();
    wm__resize(block, count * sizeof(wm__parameter));
    for (size_t i = 0; i < count; i++) {
        wm__parameter parameter;
        parameter.name = add_text(block, strings[2 * i], strlen(strings[2 * i]));
        parameter.value = add_text(block, strings[2 * i + 1], strlen(strings[2 * i + 1]));
        ((wm__parameter *)block->data)[count - 1 - i] = parameter;
    }
    run->separator = add_text(block, run->settings.separator.data, run->settings.separator.size);
    for (size_t i = 0; run->info.regexes[i].name; i++) {
        wm__append(block, &(uint64_t){0}, wm__round_up(block->size, 8) - block->size);
        run->regex_spans[i] =
            add_text(block, run->regexes[i].program.data, run->regexes[i].program.size);
    }
    return wm__buffer_status(block);
}

wm_status wm__compile_regexes(wm_run *run) {
    for (size_t i = 0; run->info.regexes[i].name; i++) {
        const char *name = run->info.regexes[i].name,
                   *given = wm__find_parameter(&run->settings, name);
        if (!given && !run->info.regexes[i].pattern)
            return wm__fail(WM_EARGUMENT, "%s needs a regular expression; add -D %s=PATTERN",
                            run->job->name, name);
        WM__TRY(wm__compile_regex(name, given ? given : run->info.regexes[i].pattern,
                                  &run->regexes[i]));
    }
    return WM_OK;
}

void wm__give_settings(wm__lane *lane, wm__attempt_args *args) {
    wm_run *run = lane->worker->run;
    wm__side *side = lane->side;
    if (!side->has_settings) {
        pthread_mutex_lock(&run->settings_lock);
        if (!side->has_settings && wm__ok(lane)) {
            wm__give_back(&side->settings);
            side->settings = wm__own_memory(lane, run->packed_settings.size);
            wm__upload(lane, side->settings.at, run->packed_settings.data,
                       run->packed_settings.size);
            wm__fill_lookups(lane, side->lookups);
            side->has_settings = wm__ok(lane);
        }
        pthread_mutex_unlock(&run->settings_lock);
    }
    if (!wm__ok(lane))
        return;
    args->settings = side->settings.at, args->nparameters = run->nparameters;
    args->separator = run->separator, args->parts = run->reducers;
    args->task_parts = (uint32_t)run->settings.task_parts;
    memcpy(args->regexes, run->regex_spans, sizeof args->regexes);
    memcpy(args->lookups, side->lookups, sizeof args->lookups);
}
