/* Cuts the keys of all runs into ranges of about equal weight, from samples. */
#ifndef WM_ENGINE_STAGES_RANGES_H
#define WM_ENGINE_STAGES_RANGES_H

#include "engine/batch/key_search.h"
#include "engine/batch/sample.h"
#include "engine/batch/sorted_runs.h"
#include "engine/output/parts.h"

typedef struct {
    const wm__sample *from, *to; /* NULL at the start or the end of the part. */
    uint32_t part, series;
    uint64_t turn;
} wm__range;

/* Where a range has been found to end in each run, which spares the next one a search. */
typedef struct {
    const wm__sample *cut;
    wm__position *positions;
} wm__found_end;

typedef struct {
    const wm__sorted_runs *runs;
    const wm__run_output *output;
    uint64_t sample_bytes; /* What the budget allows. */
    wm__batch_set set;
    wm__samples given_cuts; /* Cuts that the plan must have, in any order. */
    wm__samples cuts;
    WM__ARRAY(wm__range) ranges; /* In the order in which to take them. */
    wm__found_end ends[64];      /* The latest, under the execution's lock. */
    uint64_t ends_found;
} wm__plan;

/* For one worker. The context is the plan. */
void wm__plan_ranges(wm__worker *worker, void *context);
void wm__plan_free(wm__plan *plan);

void wm__edges_of_range(const wm__exec *exec, const wm__range *range, wm__sample *from,
                        wm__sample *to);
/* Where the range starts and ends in each run. The caller frees both. */
void wm__bound_range(wm__lane *lane, wm__plan *plan, const wm__range *range,
                     const wm__position *near, wm__position **from, wm__position **to);

#endif
