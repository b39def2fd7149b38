#include "hadoop/plan.h"

#include "engine/core/hadoop_options.h"
#include "engine/core/parameters.h"
#include "hadoop/key_fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Hadoop's rules: a quote also ends a word, and nothing is escaped.
static wm_status split_words(const char *text, wm__strings *words) {
    for (char quote = 0; *text; text += *text != '\0') {
        size_t size = strcspn(text, quote ? (char[]){quote, 0} : " '\"");
        char *word = size ? strndup(text, size) : NULL;
        if (size && (!word || !WM__PUSH(*words, word))) {
            free(word);
            return wm__fail_memory();
        }
        text += size;
        quote = (char)(quote || *text == ' ' ? 0 : *text);
    }
    return WM_OK;
}

static wm_status choose_kind(wm__command *command, const char *identity) {
    WM__TRY(split_words(command->text, &command->words));
    if (!command->words.buffer.size || wm__is_hadoop_class(command->text, identity)) {
        command->kind = WM__IDENTITY;
        return WM_OK;
    }
    const char *first = *command->words.items, *suffix = strrchr(first, '.');
    command->kind = suffix && strcmp(suffix, ".c") == 0 ? WM__C_JOB : WM__PROGRAM;
    return command->kind == WM__C_JOB && WM__SIZE(command->words) > 1
               ? wm__fail(WM_EARGUMENT, "%s %s: a C job takes no arguments; give it -D NAME=VALUE",
                          command->flag, command->text)
               : WM_OK;
}

static const char *name_of(const char *format, const char *side, char name[64]) {
    snprintf(name, 64, format, side);
    return name;
}

// `side` is map or reduce.
static wm_status read_streams(const wm__run_settings *settings, const char *side, bool is_last,
                              wm__command *command) {
    char name[64];
    command->input_separator = "\t";
    command->output = (wm__cut){"\t", 1, false};
    command->most_attempts = 4;
    WM__TRY(wm__separator_setting(settings, name_of("stream.%s.input.field.separator", side, name),
                                  &command->input_separator));
    WM__TRY(wm__separator_setting(settings, name_of("stream.%s.output.field.separator", side, name),
                                  &command->output.separator));
    WM__TRY(wm__number_setting(settings, name_of("stream.num.%s.output.key.fields", side, name), 1,
                               &command->output.key_fields));
    WM__TRY(wm__number_setting(settings, name_of("mapreduce.%s.maxattempts", side, name), 1,
                               &command->most_attempts));
    for (int is_output = 0; is_output < 2; is_output++) {
        name_of(is_output ? "stream.%s.output" : "stream.%s.input", side, name);
        const char *encoding = wm__hadoop_setting(settings, name, "text");
        bool is_key_only = strcasecmp(encoding, "keyonlytext") == 0;
        command->output.is_key_only =
            is_key_only && is_output && is_last && !wm__writes_sequence(settings);
        if (is_key_only != command->output.is_key_only || strcasecmp(encoding, "rawbytes") == 0 ||
            strcasecmp(encoding, "typedbytes") == 0)
            return wm__fail(WM_EARGUMENT,
                            "cannot honour %s=%s: programs read and write text, and the last may "
                            "write keyonlytext into text files",
                            name, encoding);
    }
    return WM_OK;
}

static wm_status read_commands(wm__run_settings *settings, wm__streaming_plan *plan) {
    wm__command *mapper = &plan->mapper, *combiner = &plan->combiner, *reducer = &plan->reducer;
    mapper->flag = "-mapper";
    combiner->flag = "-combiner";
    reducer->flag = "-reducer";
    combiner->text = reducer->text = "";
    mapper->text = wm__hadoop_setting(settings, "stream.map.streamprocessor", "");
    const char *reduces = wm__hadoop_setting(settings, "stream.reduce.streamprocessor", "");
    settings->reducers = strcmp(reduces, "NONE") == 0      ? 0
                         : settings->reducers == WM__UNSET ? 1
                                                           : settings->reducers;
    WM__TRY(choose_kind(mapper, "IdentityMapper"));
    WM__TRY(read_streams(settings, "map", !settings->reducers, mapper));
    if (!settings->reducers)
        return WM_OK;
    WM__TRY(read_streams(settings, "reduce", true, reducer));
    if (strcasecmp(reduces, "aggregate") == 0 ||
        wm__is_hadoop_class(reduces, "ValueAggregatorReducer")) {
        reducer->kind = WM__AGGREGATE;
        return WM_OK;
    }
    reducer->text = reduces;
    combiner->text = wm__hadoop_setting(settings, "stream.combine.streamprocessor", "");
    WM__TRY(choose_kind(reducer, "IdentityReducer"));
    WM__TRY(choose_kind(combiner, "IdentityReducer"));
    return read_streams(settings, "reduce", true, combiner);
}

static wm_status read_input_format(const wm__run_settings *settings, wm__streaming_plan *plan) {
    static const char *const classes[] = {"TextInputFormat", "KeyValueTextInputFormat",
                                          "SequenceFileInputFormat",
                                          "SequenceFileAsTextInputFormat"};
    const char *given = wm__hadoop_setting(settings, "mapreduce.job.inputformat.class", *classes);
    const char *separator = "\t";
    size_t index = 0;
    plan->lines_per_map = wm__is_hadoop_class(given, "NLineInputFormat");
    if (plan->lines_per_map)
        WM__TRY(wm__number_setting(settings, "mapreduce.input.lineinputformat.linespermap", 1,
                                   &plan->lines_per_map));
    while (!plan->lines_per_map && !wm__is_hadoop_class(given, classes[index]))
        if (++index == WM__COUNT(classes))
            return wm__fail(WM_EARGUMENT,
                            "warpmill does not have the input format %s; it has %s, %s, "
                            "NLineInputFormat, %s and %s",
                            given, classes[0], classes[1], classes[2], classes[3]);
    plan->input_format = (wm__input_format)index;
    WM__TRY(wm__separator_setting(
        settings, "mapreduce.input.keyvaluelinerecordreader.key.value.separator", &separator));
    *plan->key_value_separator = *separator;
    bool ignores_keys = plan->input_format == WM__LINES && !plan->lines_per_map;
    WM__TRY(wm__switch_setting(settings, "stream.map.input.ignoreKey", &ignores_keys));
    plan->gives_keys = !ignores_keys || plan->mapper.kind == WM__IDENTITY;
    return WM_OK;
}

static wm_status fit_identity_mapper(const wm__run_settings *settings, wm__streaming_plan *plan) {
    // Its lines are cut where they were joined, so this is a separator that no key holds.
    plan->mapper.input_separator =
        plan->input_format == WM__KEY_VALUE_LINES ? plan->key_value_separator : "\t";
    plan->mapper.output = (wm__cut){plan->mapper.input_separator, 1, false};
    return plan->input_format == WM__LINES && settings->reducers
               ? wm__fail(WM_EARGUMENT,
                          "without a mapper the keys would be the lines' offsets, but Streaming "
                          "sorts text; add -mapper cat, or -inputformat KeyValueTextInputFormat")
               : WM_OK;
}

static wm_status check_c_jobs(const wm__run_settings *settings, wm__streaming_plan *plan) {
    const wm__command *mapper = &plan->mapper, *combiner = &plan->combiner,
                      *reducer = &plan->reducer;
    bool has_keys = plan->input_format != WM__LINES;
    if (mapper->kind == WM__C_JOB && (plan->gives_keys != has_keys ||
                                      (has_keys && (*plan->key_value_separator != '\t' ||
                                                    strcmp(mapper->input_separator, "\t") != 0))))
        return wm__fail(WM_EARGUMENT,
                        "%s gets each record as `warpmill run` gives it; leave out the settings "
                        "for the mapper's keys and input separator",
                        mapper->text);
    if (combiner->kind == WM__C_JOB && strcmp(combiner->text, mapper->text) != 0 &&
        strcmp(combiner->text, reducer->text) != 0)
        return wm__fail(WM_EARGUMENT,
                        "-combiner %s: a C job combines only as the mapper or the reducer; make it "
                        "one of those too",
                        combiner->text);
    if (reducer->kind == WM__C_JOB &&
        strcmp(reducer->input_separator, reducer->output.separator) != 0)
        return wm__fail(WM_EARGUMENT,
                        "%s reads and prints with one separator; give "
                        "stream.reduce.input.field.separator and .output.field.separator the same",
                        reducer->text);
    if (mapper->kind != WM__C_JOB && (settings->limit != WM__UNSET || settings->lines_per_record ||
                                      settings->most_bad_records || settings->skip_bad_files))
        return wm__fail(WM_EARGUMENT, "--limit, --lines-per-record, --skip-bad and "
                                      "--skip-bad-files need a mapper in C; leave them out");
    return WM_OK;
}

// Hadoop puts one setting's value in the place of ${its.name} in another.
static wm_status refuse_references(const wm__run_settings *settings) {
    WM__FOR (each, settings->parameters) {
        bool is_for_shell = strstr(each->name, "streamprocessor") || strstr(each->name, "cmdenv");
        for (const char *at = each->value; !is_for_shell && (at = strstr(at, "${")); at++) {
            char name[256];
            snprintf(name, sizeof name, "%.*s", (int)strcspn(at + 2, "}"), at + 2);
            if (wm__find_parameter(settings, name))
                return wm__fail(WM_EARGUMENT, "-D %s refers to ${%s}; write that value out",
                                each->name, name);
        }
    }
    return WM_OK;
}

wm_status wm__plan_streaming(wm__exec *exec, wm__streaming_plan *plan) {
    wm__run_settings *settings = &exec->settings;
    *plan = (wm__streaming_plan){.timeout_ms = 600000, .exit_is_failure = true};
    WM__TRY(refuse_references(settings));
    WM__TRY(read_commands(settings, plan));
    WM__TRY(read_input_format(settings, plan));
    if (plan->mapper.kind == WM__IDENTITY)
        WM__TRY(fit_identity_mapper(settings, plan));
    WM__TRY(check_c_jobs(settings, plan));
    WM__TRY(wm__number_setting(settings, "mapreduce.job.maps", 0, &plan->maps));
    WM__TRY(wm__number_setting(settings, "mapreduce.input.fileinputformat.split.minsize", 0,
                               &plan->least_split_bytes));
    WM__TRY(wm__number_setting(settings, "mapreduce.task.timeout", 0, &plan->timeout_ms));
    WM__TRY(
        wm__switch_setting(settings, "stream.non.zero.exit.is.failure", &plan->exit_is_failure));
    plan->may_leave_input =
        strcmp(wm__hadoop_setting(settings, "stream.minRecWrittenToEnableSkip_", ""), "0") == 0;
    plan->reporter_prefix =
        wm__hadoop_setting(settings, "stream.stderr.reporter.prefix", "reporter:");
    return settings->reducers ? wm__describe_keys(exec, plan->mapper.output, &plan->shuffle_macros)
                              : WM_OK;
}

void wm__streaming_plan_free(wm__streaming_plan *plan) {
    wm__strings_free(&plan->mapper.words);
    wm__strings_free(&plan->combiner.words);
    wm__strings_free(&plan->reducer.words);
    wm__strings_free(&plan->shuffle_macros);
}
