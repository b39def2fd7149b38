#include "engine/call/arguments.h"

#include "compile/embedded.h"
#include "engine/core/parameters.h"
#include "engine/data/side_table.h"
#include "engine/exec/exec.h"
#include "job/texts/tables.h"

#include <string.h>

static wm__span add_text(wm__buffer *block, const char *text, size_t size) {
    wm__span span = {(uint32_t)block->size, (uint32_t)size};
    wm__append(block, text, size);
    return span;
}

static wm__span add_words(wm__buffer *block, const wm__buffer *words) {
    wm__append(block, &(uint64_t){0}, wm__round_up(block->size, 8) - block->size);
    return add_text(block, words->data, words->size);
}

// A job takes the first parameter with a name, so the last one given goes first.
wm_status wm__pack_settings(wm__call_inputs *inputs) {
    wm__buffer *block = &inputs->packed_settings;
    const wm__definitions *given = &inputs->exec->settings.parameters;
    const size_t count = WM__SIZE(*given);
    inputs->nparameters = (uint32_t)count;
    if (!wm__reserve(block, count * sizeof(wm__parameter)))
        return wm__fail_memory();
    wm__resize(block, count * sizeof(wm__parameter));
    for (size_t i = 0; i < count; i++) {
        wm__parameter parameter;
        parameter.name = add_text(block, given->items[i].name, strlen(given->items[i].name));
        parameter.value = add_text(block, given->items[i].value, strlen(given->items[i].value));
        ((wm__parameter *)block->data)[count - 1 - i] = parameter;
    }
    inputs->separator = add_text(block, inputs->exec->settings.separator.data,
                                 inputs->exec->settings.separator.size);
    inputs->column_names = add_text(block, wm__buffer_text(&inputs->exec->settings.columns),
                                    inputs->exec->settings.columns.size);
    inputs->label_span = add_words(block, inputs->labels);
    for (size_t i = 0; inputs->exec->info.regexes[i].name; i++)
        inputs->regex_spans[i] = add_words(block, &inputs->regexes[i].program);
    const wm__buffer tables = {.data = (char *)wm__unicode_words,
                               .size = ((const wm__unicode_tables *)wm__unicode_words)->bytes};
    if (inputs->exec->info.uses_unicode)
        inputs->unicode = add_words(block, &tables);
    if (inputs->exec->job->python)
        inputs->python_constants =
            add_words(block, &inputs->exec->job->python->translation.constants);
    return wm__buffer_status(block);
}

wm_status wm__compile_regexes(wm__call_inputs *inputs) {
    for (size_t i = 0; inputs->exec->info.regexes[i].name; i++) {
        const char *name = inputs->exec->info.regexes[i].name,
                   *given = wm__find_parameter(&inputs->exec->settings, name);
        if (!given && !inputs->exec->info.regexes[i].pattern)
            return wm__fail(WM_EARGUMENT, "%s needs a regular expression; add -D %s=PATTERN",
                            inputs->exec->job->name, name);
        WM__TRY(wm__compile_regex(name, given ? given : inputs->exec->info.regexes[i].pattern,
                                  &inputs->regexes[i]));
    }
    return WM_OK;
}

void wm__give_settings(wm__call_inputs *inputs, wm__lane *lane, wm__attempt_args *args) {
    wm__device_inputs *own = &inputs->on_device[lane->executor - inputs->exec->executors];
    if (!own->has_settings) {
        pthread_mutex_lock(&inputs->settings_lock);
        if (!own->has_settings && wm__ok(lane)) {
            wm__give_back(&own->settings);
            own->settings = wm__own_memory(lane, inputs->packed_settings.size);
            wm__upload(lane, own->settings.at, inputs->packed_settings.data,
                       inputs->packed_settings.size);
            wm__fill_lookups(lane, &inputs->side_data, own->lookups);
            own->has_settings = wm__ok(lane);
        }
        pthread_mutex_unlock(&inputs->settings_lock);
    }
    if (!wm__ok(lane))
        return;
    args->settings = own->settings.at;
    args->nparameters = inputs->nparameters;
    args->separator = inputs->separator;
    args->column_names = inputs->column_names;
    args->unicode = inputs->unicode;
    args->python_constants = own->settings.at + inputs->python_constants.start;
    args->style = inputs->style;
    args->labels = inputs->label_span;
    args->has_rows = inputs->exec->info.uses_row || inputs->exec->info.makes_rows;
    args->parts = inputs->exec->reducers;
    args->task_parts = (uint32_t)inputs->exec->settings.task_parts;
    memcpy(args->regexes, inputs->regex_spans, sizeof args->regexes);
    memcpy(args->lookups, own->lookups, sizeof args->lookups);
}

void wm__call_inputs_free(wm__call_inputs *inputs) {
    wm__buffer_free(&inputs->packed_settings);
    for (size_t i = 0; i < WM__COUNT(inputs->regexes); i++)
        wm__regex_free(&inputs->regexes[i]);
    for (int role = 0; role < WM__ROLES; role++)
        wm__give_back(&inputs->on_device[role].settings);
    wm__release_all(&inputs->side_data);
}
