/* The functions of warpmill/flow.h, but for those of builtin_steps.c. */
#include "engine/run/flows/flow.h"

#include "base/hash.h"
#include "engine/core/parameters.h"
#include "engine/exec/failure.h"
#include "engine/output/standard_output.h"
#include "engine/run/conversions.h"
#include "engine/run/flows/main_calls.h"
#include "engine/run/flows/outputs.h"
#include "engine/run/flows/replay.h"
#include "engine/run/inputs.h"
#include "engine/run/misspellings.h"
#include "engine/run/run.h"
#include "engine/run/spool.h"
#include "engine/run/steps.h"
#include "engine/run/summary.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool wm__keep_in_flow(wm_flow *flow, wm_status status) {
    if (flow->status == WM_OK && (flow->status = status) != WM_OK)
        strcpy(flow->error, wm_last_error());
    return flow->status == WM_OK;
}

wm_status wm__flow_status(const wm_flow *flow) {
    return flow->status == WM_OK ? WM_OK : wm__fail(flow->status, "%s", flow->error);
}

// Makes a call if all is well so far, and keeps its status.
#define DO(flow, call)                                                                             \
    (wm__keep_in_flow(flow, wm__run_status(&(flow)->run->exec)) && wm__keep_in_flow(flow, call))

// ---- Datasets by name ----

static wm_data **find_dataset(const wm_flow *flow, const char *name) {
    WM__FOR (data, flow->datasets)
        if (strcmp((*data)->name, name) == 0)
            return data;
    return NULL;
}

wm_data *wm__need_dataset(wm_flow *flow, const char *name) {
    wm_data **found = find_dataset(flow, name);
    if (!found)
        wm__keep_in_flow(flow,
                         wm__fail(WM_EJOB,
                                  "%s has no dataset called %s; make it the result of an earlier "
                                  "step, or for a file that a step reads, add --side %s=PATH",
                                  flow->run->exec.job->name, name, name));
    return DO(flow, WM_OK) && found ? *found : NULL;
}

static void drop(wm_flow *flow, const char *name) {
    wm_data **found = find_dataset(flow, name);
    if (!found)
        return;
    wm_data_destroy(*found);
    *found = WM__POP(flow->datasets);
}

bool wm__names_input(const char *name, unsigned long *number) {
    char *end;
    if (!wm__starts_with(name, WM__INPUT_NAME))
        return false;
    name += strlen(WM__INPUT_NAME);
    *number = strtoul(name, &end, 10);
    return !*name || (isdigit((unsigned char)*name) && !*end && *number);
}

wm_status wm__store_dataset(wm_flow *flow, const char *name, wm_data *data) {
    if (wm__names_input(name, &(unsigned long){0}) || wm__names_output(name) ||
        strlen(name) >= PATH_MAX)
        return wm__fail(WM_EJOB, "%s cannot call a dataset %.100s; choose another name",
                        flow->run->exec.job->name, name);
    WM__TRY(wm__rename_data(data, name));
    drop(flow, name);
    return wm__hold_data(&flow->datasets, data);
}

// ---- Steps ----

static wm_status add_source(wm_run *step, wm_data *data, bool is_unlimited) {
    WM__TRY(wm__allocated(WM__PUSH(step->unlimited, is_unlimited)));
    return wm_run_add_data(step, data);
}

wm_status wm__check_input_count(const wm_flow *flow, unsigned long least) {
    return least <= wm_flow_input_count(flow)
               ? WM_OK
               : wm__fail(WM_EARGUMENT,
                          "%s needs at least %lu inputs and an output, but was given %zu inputs",
                          flow->run->exec.job->name, least, wm_flow_input_count(flow));
}

static wm_status add_input(wm_flow *flow, wm_run *step, const char *name) {
    const wm_run *parent = flow->run;
    size_t count = wm_flow_input_count(flow);
    unsigned long number;
    if (!wm__names_input(name, &number)) {
        wm_data *side = find_dataset(flow, name) ? NULL : wm__side_source(parent, name);
        if (side)
            side->is_read_by_step = true;
        wm_data *data = side ? side : wm__need_dataset(flow, name);
        // --limit is for the run's inputs.
        return data ? add_source(step, data, flow->next_limit == WM__UNSET) : flow->status;
    }
    WM__TRY(wm__check_input_count(flow, number));
    for (size_t i = number ? number - 1 : 0; i < (number ? number : count); i++)
        WM__TRY(add_source(step, parent->sources.items[i], false));
    return wm__inherit(&step->exec.settings, &parent->exec.settings, WM__READING_STEPS);
}

static wm_status offer_side_data(const wm_flow *flow, wm_run *step) {
    WM__TRY(wm__offer_sides(step));
    WM__FOR (data, flow->datasets)
        WM__TRY(wm_run_set_side_data(step, (*data)->name, *data));
    return WM_OK;
}

// `hash` is of the step's inputs. The steps of a flow are each replayed by themselves.
static wm_status execute(wm_flow *flow, wm_run *step, uint64_t hash, const wm__output_kind *kind) {
    const bool had_table = wm__run_of(wm__outermost(&step->exec))->input.rows.kind;
    const bool is_flow = wm__has_steps(step->exec.job);
    if (!is_flow && wm__replays_step(flow, step, hash, kind)) {
        wm__release_all(&step->sources);
        wm__release_all(&step->side_sources);
    } else if (flow->status == WM_OK) {
        WM__TRY(wm__execute_step(step, kind));
        flow->run->exec.executors[WM__PRIMARY].device = step->exec.executors[WM__PRIMARY].device;
    }
    return is_flow ? wm__flow_status(flow) : wm__answer_step(flow, step, had_table);
}

// `words` are the inputs, and then the result.
static wm_status take_step(wm_flow *flow, wm_run *step, const char *const *words,
                           const wm__output_kind *kind) {
    wm_run *parent = flow->run;
    uint64_t hash = 0;
    for (; words[1]; words++) {
        WM__TRY(add_input(flow, step, *words));
        wm__mix_text(&hash, *words);
    }
    wm__mix_text(&hash, *words);
    step->exec.settings.limit = wm__min(step->exec.settings.limit, flow->next_limit);
    flow->next_limit = WM__UNSET;
    WM__TRY(offer_side_data(flow, step));
    if (!wm__names_output(*words)) {
        step->output.is_for_step = true;
        WM__TRY(execute(flow, step, hash, kind));
        WM__TRY(wm__store_dataset(flow, *words, step->output.result));
        wm_data_destroy(step->output.result);
        step->output.result = NULL;
    } else {
        WM__TRY(wm__begin_flow_output(flow, step, *words));
        WM__TRY(execute(flow, step, hash, parent->output.kind));
        WM__TRY(wm__end_flow_output(flow, step, *words));
    }
    wm__note_counters(step, flow->known_counters);
    return wm__add_to_summary(parent, step);
}

bool wm__run_step(wm_flow *flow, wm_job *job, const char *const *words,
                  const wm__output_kind *kind) {
    wm_run_destroy(flow->latest_step);
    flow->latest_step = NULL;
    return DO(flow, wm__create_step(flow->run, job, &flow->latest_step)) &&
           DO(flow, take_step(flow, flow->latest_step, words, kind)) &&
           (wm__has_steps(job) || wm__after_step(flow));
}

static void repeat_step(wm_flow *flow, const wm__main_call *call) {
    wm_flow_step(flow, call->words);
}

bool wm_flow_step(wm_flow *flow, const char *const *words) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_step, .words = words);
    wm_job *job;
    if (!words[0] || !words[1])
        return wm_flow_fail(flow, "a step needs a job and a result, as in wm_step(flow, \"job.c\", "
                                  "\"input\", \"output\")");
    return DO(flow, wm__step_job(flow->run->exec.job, words[0], &flow->macros, &job)) &&
           wm__run_step(flow, job, words + 1, &wm__to_pairs);
}

static void repeat_drop(wm_flow *flow, const wm__main_call *call) {
    wm_flow_drop(flow, call->texts[0]);
}

void wm_flow_drop(wm_flow *flow, const char *dataset) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_drop, .texts = {dataset});
    if (wm__need_dataset(flow, dataset))
        drop(flow, dataset);
}

// ---- Results and settings ----

int64_t wm_flow_counter(const wm_flow *flow, const char *name) {
    if (flow->status != WM_OK)
        return 0;
    wm__add_name(flow->asked_counters, name);
    return flow->latest_step ? wm_run_counter(flow->latest_step, name) : 0;
}

uint64_t wm_flow_count(wm_flow *flow, const char *dataset) {
    const wm_data *data = wm__need_dataset(flow, dataset);
    return data ? data->count : 0;
}

static void repeat_get_values(wm_flow *flow, const wm__main_call *call) {
    void *values = wm__allocate_result(flow, call->numbers[0], call->numbers[1]);
    if (values)
        wm_flow_get_values(flow, call->texts[0], values, call->numbers[0], call->numbers[1]);
    free(values);
}

bool wm_flow_get_values(wm_flow *flow, const char *dataset, void *values, size_t size,
                        uint64_t count) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_get_values, .texts = {dataset},
                  .numbers = {size, count});
    const wm_data *data = wm__need_dataset(flow, dataset);
    return data && DO(flow, wm__get_flow_values(flow, data, values, size, count));
}

static void repeat_put_values(wm_flow *flow, const wm__main_call *call) {
    wm_flow_put_values(flow, call->texts[0], call->bytes, call->numbers[0], call->numbers[1]);
}

bool wm_flow_put_values(wm_flow *flow, const char *dataset, const void *values, size_t size,
                        uint64_t count) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_put_values, .texts = {dataset},
                  .numbers = {size, count}, .bytes = values,
                  .size = size && size <= WM__MIB && count <= SIZE_MAX / size ? size * count : 0);
    wm_data *data = NULL;
    const bool is_replayed =
        flow->run->replay && wm__replays(flow, __func__, wm__hash_call(call_scope.call), NULL);
    bool done = (is_replayed || DO(flow, wm_data_from_values(flow->run->exec.job->engine, values,
                                                             size, count, &data))) &&
                wm__answer_data(flow, &data) && DO(flow, wm__store_dataset(flow, dataset, data));
    wm_data_destroy(data);
    return done;
}

size_t wm_flow_input_count(const wm_flow *flow) {
    return WM__SIZE(flow->run->sources);
}

const char *wm_flow_param(const wm_flow *flow, const char *name, const char *fallback) {
    const char *text = wm__find_parameter(&flow->run->exec.settings, name);
    return text ? text : fallback;
}

double wm_flow_param_double(wm_flow *flow, const char *name, double fallback, double least,
                            double most) {
    const char *text = wm_flow_param(flow, name, NULL);
    char *end = NULL;
    // The calling program's locale may have a decimal comma.
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    double value = wm__keep_in_flow(flow, wm__allocated(plain)) && text
                       ? strtod_l(text, &end, plain)
                       : fallback;
    if (end && (end == text || *end || !(value >= least && value <= most)))
        wm__keep_in_flow(flow,
                         wm__fail(WM_EARGUMENT, "-D %s takes a number from %g to %g, not \"%s\"",
                                  name, least, most, text));
    if (plain)
        freelocale(plain);
    return flow->status == WM_OK ? value : 0;
}

int64_t wm_flow_param_int(wm_flow *flow, const char *name, int64_t fallback, int64_t least,
                          int64_t most) {
    const char *text = wm__find_parameter(&flow->run->exec.settings, name);
    char *end = NULL;
    errno = 0;
    int64_t value = text ? strtoll(text, &end, 10) : fallback;
    if (text && (errno || end == text || *end || value < least || value > most))
        wm__keep_in_flow(flow, wm__fail(WM_EARGUMENT,
                                        "-D %s takes a whole number from %" PRId64 " to %" PRId64
                                        ", not \"%s\"",
                                        name, least, most, text));
    return flow->status == WM_OK ? value : 0;
}

// A loop may define a name any number of times, so this replaces its value.
static wm_status define(wm__run_settings *settings, const char *name, const char *value) {
    for (size_t i = WM__SIZE(settings->parameters); i--;) {
        wm__definition *known = &settings->parameters.items[i];
        if (strcmp(known->name, name) != 0)
            continue;
        char *copy = strdup(value);
        WM__TRY(wm__allocated(copy));
        free(known->value);
        known->value = copy;
        return WM_OK;
    }
    return wm__add_parameter(settings, name, value);
}

static void repeat_define(wm_flow *flow, const wm__main_call *call) {
    wm_flow_define(flow, call->texts[0], "%s", call->texts[1]);
}

void wm_flow_define(wm_flow *flow, const char *name, const char *format, ...) {
    char *value;
    va_list args;
    va_start(args, format);
    const bool is_made = vasprintf(&value, format, args) >= 0;
    va_end(args);
    if (!is_made) {
        wm__keep_in_flow(flow, wm__fail_memory());
        return;
    }
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_define, .texts = {name, value});
    (void)DO(flow, define(&flow->run->exec.settings, name, value));
    free(value);
}

static void repeat_constant(wm_flow *flow, const wm__main_call *call) {
    wm_flow_constant(flow, call->texts[0], (int64_t)call->numbers[0]);
}

void wm_flow_constant(wm_flow *flow, const char *name, int64_t value) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_constant, .texts = {name},
                  .numbers = {(uint64_t)value});
    (void)DO(flow, wm__set_constant(&flow->macros, name, value));
}

static void repeat_limit(wm_flow *flow, const wm__main_call *call) {
    wm_flow_limit(flow, call->numbers[0]);
}

void wm_flow_limit(wm_flow *flow, uint64_t records) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_limit, .numbers = {records});
    flow->next_limit = records;
}

bool wm_flow_fail(wm_flow *flow, const char *format, ...) {
    char text[WM__ERROR_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return wm__keep_in_flow(flow,
                            wm__fail(WM_EJOB, "%s failed: %s", flow->run->exec.job->name, text));
}

// ---- Running ----

static wm_status run_main(wm_flow *flow) {
    wm_run *run = flow->run;
    WM__TRY(wm__load_flow(run->exec.job));
    WM__TRY(wm__save_pipes(run));
    wm__run_main(flow);
    if (flow->queue)
        flow->close_queue(flow);
    const bool has_output = flow->outputs.buffer.size;
    if (flow->has_arrays && !has_output && flow->status == WM_OK && !run->exec.parent &&
        run->output.kind->is_in_order && !wm__rank_info_of(run->exec.comm).rank)
        return wm__write_standard_output(&run->output, "", 0, true);
    return has_output || flow->has_arrays || flow->status != WM_OK
               ? WM_OK
               : wm__fail(WM_EJOB,
                          "%s ended without an output; call wm_flow_output, or give a step the "
                          "result \"output\"",
                          run->exec.job->name);
}

static void note_unused_sides(const wm_run *run) {
    for (size_t i = 0; !run->exec.parent && i < WM__SIZE(run->side_sources); i++) {
        const wm_data *side = run->side_sources.items[i];
        if (side->kind != WM__PAIRS && !side->parsed && !side->is_read_by_step)
            wm__engine_say(run->exec.job->engine, WM_NOTICE, "no step of %s used the side data %s",
                           run->exec.job->name, run->input.side_names.items[i]);
    }
}

static wm_status run_steps(wm_run *run) {
    wm__name_set asked = WM__NAME_SET_INITIALIZER, known = WM__NAME_SET_INITIALIZER;
    wm_flow flow = {run, .asked_counters = &asked, .known_counters = &known,
                    .next_limit = WM__UNSET};
    if (DO(&flow, wm__add_strings(&flow.macros, &run->exec.job->macros)) &&
        DO(&flow, run->exec.job->place.is_flow ? run_main(&flow) : wm__run_chain(&flow)))
        wm__keep_in_flow(&flow, wm__run_status(&run->exec));
    if (flow.status == WM_OK && !(run->replay && run->replay->has_replayed)) {
        note_unused_sides(run);
        wm__tell_of_unknown_counters(run, &asked, &known);
    }
    wm__name_set_free(&asked);
    wm__name_set_free(&known);
    wm__forget_flow(&flow);
    wm__release_all(&flow.datasets);
    wm__strings_free(&flow.macros);
    wm__strings_free(&flow.outputs);
    wm_run_destroy(flow.latest_step);
    return wm__flow_status(&flow);
}

wm_status wm__run_steps(wm_run *run) {
    wm__replay replay;
    if (!run->exec.settings.checkpoint.size)
        return run_steps(run);
    const wm_status status = wm__begin_replay(run, &replay);
    return wm__end_replay(run, status == WM_OK ? run_steps(run) : status);
}
