/* A run whose job is a series of steps: a flow or a chain. */
#ifndef WM_ENGINE_RUN_FLOWS_FLOW_H
#define WM_ENGINE_RUN_FLOWS_FLOW_H

#include "engine/output/kinds.h"

#define WM__INPUT_NAME "input"
#define WM__OUTPUT_NAME "output"

typedef struct wm__replay wm__replay;

struct wm_flow {
    wm_run *run;
    wm__data_list datasets;  /* Data, each under its own name. */
    wm__data_list twin_data; /* See main_calls.h. */
    wm__strings macros;
    wm_run *latest_step;
    wm__name_set *asked_counters, *known_counters;
    uint64_t next_limit;
    wm__strings outputs;      /* The results that it has written there. */
    bool has_arrays;          /* In the output. */
    bool has_folders_of_step; /* The step that wrote "output" has named its own. */
    struct wm_queue *queue;
    void (*close_queue)(wm_flow *flow);
    wm_status status;
    char error[WM__ERROR_BYTES];
};

/* Keeps the first failure. True if there is none. */
bool wm__keep_in_flow(wm_flow *flow, wm_status status);
/* The failure that it has kept, described again. */
wm_status wm__flow_status(const wm_flow *flow);
/* NULL after a failure. */
wm_data *wm__need_dataset(wm_flow *flow, const char *name);
wm_status wm__store_dataset(wm_flow *flow, const char *name, wm_data *data);
/* `*number` is 0 for all of them. */
bool wm__names_input(const char *name, unsigned long *number);
wm_status wm__check_input_count(const wm_flow *flow, unsigned long least);

/* `words` are the inputs, the result and NULL. A failure sticks to the flow. */
bool wm__run_step(wm_flow *flow, wm_job *job, const char *const *words,
                  const wm__output_kind *kind);
/* Runs a flow's or a chain's steps. */
wm_status wm__run_steps(wm_run *run);
wm_status wm__run_chain(wm_flow *flow);
#endif
