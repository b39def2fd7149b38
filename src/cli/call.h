/* What the commands that run a job share: their options, and seeing the run through. A function
 * that returns an int gives 0, or an exit status once it has said why. */
#ifndef WM_CLI_CALL_H
#define WM_CLI_CALL_H

#include "cli/cli.h"

typedef struct {
    const struct option *which;
    const char *value;
} setting;

typedef struct {
    setting *settings;
    const char **names; /* The arguments that are not options. */
    int nsettings, nnames;
    bool quiet, verbose, debug, is_json;
    bool is_silent; /* Another rank speaks for this one. */
} call;

/* Makes room for `count` arguments. End the call even after a failure. */
int begin_call(int count, call *given);
void end_call(call *given);
/* Takes the option at `*at`, which ends on what was used last. */
int take_option(int count, char **args, int *at, call *given);
/* Begins the call, and takes all the arguments. */
int read_call(int count, char **args, call *given);

const char *option_name(setting given);
/* Takes an option such as "--reducers" out of the call. Returns its last value, or NULL. */
const char *remove_option(call *given, const char *name);

/* For a text of NAME=VALUE. */
wm_status set_named(wm_status (*set)(wm_run *, const char *, const char *), wm_run *run,
                    const char *text);
wm_status apply_options(const call *given, wm_engine *engine, wm_run *run);
/* For an engine whose notices another gives. */
void hide_notices(const call *given, wm_engine *engine);
/* Before the run executes, and after: progress, and then the failure or the summary. */
int watch_call(const call *given, wm_run *run, const char *output, void (*on_abandon)(void));
int conclude_call(const call *given, const wm_run *run, const char *output, double start,
                  wm_status status);
/* May end the process. */
int finish(int exit_status, wm_engine *engine, wm_job *job, wm_run *run);

#endif
