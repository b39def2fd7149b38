#include "cli/call.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { FOR_ENGINE, FOR_RUN, FOR_COMMAND, DEFINITION, SIDE } option_owner;

typedef struct option {
    const char *name;
    option_owner owner;
    bool takes_value;
} option;

static const option options[] = {
    {"--backend", FOR_ENGINE, true},
    {"--threads", FOR_ENGINE, true},
    {"--memory", FOR_ENGINE, true},
    {"--gpu-memory", FOR_ENGINE, true},
    {"--debug", FOR_ENGINE, false},
    {"--reducers", FOR_RUN, true},
    {"--limit", FOR_RUN, true},
    {"--split-size", FOR_RUN, true},
    {"--max-record", FOR_RUN, true},
    {"--delimiter", FOR_RUN, true},
    {"--separator", FOR_RUN, true},
    {"--recursive", FOR_RUN, false},
    {"--overwrite", FOR_RUN, false},
    {"--quiet", FOR_COMMAND, false},
    {"--verbose", FOR_COMMAND, false},
    {"-D", DEFINITION, true},
    {"--sync", FOR_RUN, false},
    {"--no-sync", FOR_RUN, false},
    {"--temp-dir", FOR_RUN, true},
    {"--checkpoint", FOR_RUN, true},
    {"--side", SIDE, true},
    {"--compress", FOR_RUN, true},
    {"--format", FOR_RUN, true},
    {"--lazy-output", FOR_RUN, false},
    {"--lines-per-record", FOR_RUN, true},
    {"--csv-separator", FOR_RUN, true},
    {"--decimal-mark", FOR_RUN, true},
    {"--header-line", FOR_RUN, true},
    {"--csv-quotes", FOR_RUN, true},
    {"--csv-blanks", FOR_RUN, true},
    {"--repeated-header", FOR_RUN, true},
    {"--row-names", FOR_RUN, false},
    {"--trailing-separator", FOR_RUN, false},
    {"--fill-rows", FOR_RUN, false},
    {"--missing", FOR_RUN, true},
    {"--json-records", FOR_RUN, true},
    {"--side-columns", FOR_RUN, true},
    {"--skip-bad", FOR_RUN, true},
    {"--skip-bad-files", FOR_RUN, false},
    {"--check", FOR_RUN, false},
    {"--devices", FOR_ENGINE, true},
    {"--exchange", FOR_ENGINE, true},
    {"--policy", FOR_ENGINE, true},
    {"--inject", FOR_COMMAND, true},
    {"--timeout", FOR_RUN, true},
    {"--traffic", FOR_RUN, true},
    {"--trace", FOR_RUN, true},
    {"--report", FOR_RUN, true},
    {"--json", FOR_COMMAND, false},
    {"--identity", FOR_RUN, true},
    {"--recipient", FOR_RUN, true},
    {"--columns", FOR_RUN, true},
    {"--merge-columns", FOR_RUN, false},
    {"--parquet-input", FOR_RUN, false},
};

// Takes "--name value", "--name=value", "-D value" or "-Dvalue". `*at` ends on what was used last.
static int read_option(int count, char **args, int *at, setting *read) {
    const char *arg = args[*at];
    bool is_definition = strncmp(arg, "-D", 2) == 0;
    size_t size = is_definition ? 2 : strcspn(arg, "=");
    for (const option *which = options; which < options + sizeof options / sizeof *options;
         which++) {
        if (strlen(which->name) != size || strncmp(which->name, arg, size) != 0)
            continue;
        if (!which->takes_value && arg[size])
            return complain(EXIT_WRONG_CALL, "%s takes no value", which->name);
        if (which->takes_value && !arg[size] && *at + 1 == count)
            return complain(EXIT_WRONG_CALL, "%s needs a value; see `warpmill --help`", arg);
        *read = (setting){which, !which->takes_value ? "true"
                                 : arg[size]         ? arg + size + !is_definition
                                                     : args[++*at]};
        if (which->owner >= DEFINITION && (*read->value == '=' || !strchr(read->value, '=')))
            return complain(EXIT_WRONG_CALL, "%s takes NAME=%s, not \"%s\"", which->name,
                            is_definition ? "VALUE" : "PATH", read->value);
        return 0;
    }
    return complain(EXIT_WRONG_CALL, "there is no option %s; see `warpmill --help`", arg);
}

int begin_call(int count, call *given) {
    *given = (call){.settings = calloc((size_t)count + 1, sizeof *given->settings),
                    .names = calloc((size_t)count + 1, sizeof *given->names)};
    return given->settings && given->names ? 0 : complain(EXIT_FAILED, NO_MEMORY);
}

void end_call(call *given) {
    free(given->settings);
    free(given->names);
}

int take_option(int count, char **args, int *at, call *given) {
    setting *read = &given->settings[given->nsettings++];
    if (read_option(count, args, at, read) != 0 || !read->which)
        return EXIT_WRONG_CALL;
    given->quiet |= strcmp(read->which->name, "--quiet") == 0;
    given->verbose |= strcmp(read->which->name, "--verbose") == 0;
    given->is_json |= strcmp(read->which->name, "--json") == 0;
    given->debug |= strcmp(read->which->name, "--debug") == 0;
    return 0;
}

int read_call(int count, char **args, call *given) {
    bool options_over = false;
    int status = begin_call(count, given);
    for (int at = 0; status == 0 && at < count; at++) {
        if (options_over || args[at][0] != '-' || !args[at][1])
            given->names[given->nnames++] = args[at];
        else if (!(options_over = strcmp(args[at], "--") == 0))
            status = take_option(count, args, &at, given);
    }
    return status;
}

const char *option_name(setting given) {
    return given.which->name;
}

const char *remove_option(call *given, const char *name) {
    const char *value = NULL;
    int kept = 0;
    for (int i = 0; i < given->nsettings; i++)
        if (strcmp(given->settings[i].which->name, name) == 0)
            value = given->settings[i].value;
        else
            given->settings[kept++] = given->settings[i];
    given->nsettings = kept;
    return value;
}

wm_status set_named(wm_status (*set)(wm_run *, const char *, const char *), wm_run *run,
                    const char *text) {
    size_t size = strcspn(text, "=");
    char name[size + 1];
    snprintf(name, sizeof name, "%s", text);
    return set(run, name, text + size + 1);
}

static wm_status apply(setting given, wm_engine *engine, wm_run *run) {
    if (given.which->owner == FOR_ENGINE)
        return wm_engine_set(engine, given.which->name + 2, given.value);
    if (given.which->owner == FOR_RUN)
        return wm_run_set(run, given.which->name + 2, given.value);
    if (given.which->owner == FOR_COMMAND)
        return WM_OK;
    return set_named(given.which->owner == SIDE ? wm_run_set_side : wm_run_define, run,
                     given.value);
}

static void print_unless_quiet(void *context, wm_message_kind kind, const char *text) {
    if (kind == WM_LOG || kind == WM_FATAL)
        print_message(context, kind, text);
}

static void print_unless_notice(void *context, wm_message_kind kind, const char *text) {
    if (kind != WM_NOTICE)
        print_message(context, kind, text);
}

void hide_notices(const call *given, wm_engine *engine) {
    wm_engine_on_message(engine, given->quiet ? print_unless_quiet : print_unless_notice, NULL);
}

wm_status apply_options(const call *given, wm_engine *engine, wm_run *run) {
    wm_status status = WM_OK;
    wm_engine_on_message(engine, given->quiet ? print_unless_quiet : print_message, NULL);
    for (int i = 0; status == WM_OK && i < given->nsettings; i++)
        status = apply(given->settings[i], engine, run);
    return status;
}

int watch_call(const call *given, wm_run *run, const char *output, void (*on_abandon)(void)) {
    return start_watching(run, !given->quiet, strcmp(output, "-") == 0, given->debug, on_abandon);
}

int conclude_call(const call *given, const wm_run *run, const char *output, double start,
                  wm_status status) {
    stop_watching();
    if (status == WM_EPIPE)
        die_of(SIGPIPE);
    if (status != WM_OK)
        return given->is_silent ? exit_status_for(status) : report_failure(status);
    const char *group, *name;
    int64_t value;
    if (given->is_json && !given->is_silent)
        return print_json(run, output, seconds_now() - start);
    if (!given->quiet && !given->is_silent && wm_run_counter_at(run, 0, &group, &name, &value))
        print_summary(run, output, seconds_now() - start, given->verbose);
    return 0;
}

int finish(int exit_status, wm_engine *engine, wm_job *job, wm_run *run) {
    // The system takes back a GPU's memory much faster than CUDA does. Leak checkers want it freed.
    if (!getenv("WARPMILL_EXACT_ALLOCATIONS"))
        _exit(flush_output(exit_status));
    wm_run_destroy(run);
    wm_job_destroy(job);
    wm_engine_destroy(engine);
    return exit_status;
}
