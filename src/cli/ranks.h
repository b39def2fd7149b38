#ifndef WM_CLI_RANKS_H
#define WM_CLI_RANKS_H

#include "cli/call.h"

/* What each rank does. */
typedef struct {
    const char *output;
    wm_status (*create_job)(void *context, wm_engine *engine, wm_job **job);
    wm_status (*describe)(void *context, wm_run *run);
    int (*exit_status_for)(void *context, wm_status status); /* NULL for the usual one. */
    void *context;
} work;

/* Returns the exit status, or ends the process with it. */
int run_on_ranks(call *given, const work *what);

/* ---- inject.c ---- */

/* Once the engine has joined the others. Returns 0 or an exit status. */
int inject_faults(const call *given, wm_engine *engine);

#endif
