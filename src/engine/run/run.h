/* A run: the state of every layer, and what its caller has given it. */
#ifndef WM_ENGINE_RUN_RUN_H
#define WM_ENGINE_RUN_RUN_H

#include "engine/checkpoint/checkpoint.h"
#include "engine/stages/map.h"
#include "engine/stages/reduce.h"

struct wm_run {
    wm__exec exec; /* First, so that wm__run_of can find the run. */
    wm__run_inputs input;
    wm__bad_records skipped; /* Steps use the outermost run's. */
    wm__call_inputs call;
    wm__sorted_runs sorted;
    wm__run_output output;
    wm__shuffle shuffle;
    wm__checkpoint checkpoint;
    struct wm__replay *replay; /* While a flow with a checkpoint runs. Steps share it. */
    wm__key_sample hot_keys;
    wm__map_stage map;
    wm__reduce_stage reduce;

    wm__data_list sources;
    WM__ARRAY(bool) unlimited;     /* In a step: for each source, whether --limit spares it. */
    wm__data_list side_sources;    /* The data for each of the side names. */
    wm__buffer output_url;         /* If a bare path has been made one. */
    size_t given_parameters;       /* Later parameters are a flow's own. */
    wm__name_set known_parameters; /* Steps use the outermost run's. */
    bool executed;
    /* Called, if set, once the inputs are no longer needed. */
    struct {
        wm_status (*call)(void *context);
        void *context;
    } after_map;
    /* Under the execution's lock. */
    struct {
        void (*call)(void *context);
        void *context;
    } on_abandon;
};

static inline wm_run *wm__run_of(wm__exec *exec) {
    return (wm_run *)exec;
}

wm__variant wm__choose_variant(const wm__run_settings *settings, const wm__output_kind *kind,
                               bool only_pairs, bool reads_columns);
wm_status wm__check_stage(const wm_job *job, wm__stage stage, const wm__job_info *info);
/* Takes the run's keys, starts its engine, and chooses its temporary folders. */
wm_status wm__prepare_run(wm_run *run);
/* `output` is NULL for a result, and for a step that has no folder of its own. */
wm_status wm__execute(wm_run *run, const wm__output_kind *kind, const char *output);

#endif
