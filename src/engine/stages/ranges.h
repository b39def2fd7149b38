/* Cuts the keys of all runs into ranges of about equal weight, from samples. */
#ifndef WM_ENGINE_STAGES_RANGES_H
#define WM_ENGINE_STAGES_RANGES_H

#include "engine/batch/key_search.h"

typedef struct {
    const wm__sample *from, *to; /* NULL at the start or the end of the part. */
    uint32_t part, chain;
    uint64_t turn;
} wm__range;

typedef struct {
    wm__run_set set;
    wm__buffer cuts;   /* Of wm__sample. */
    wm__buffer ranges; /* In the order in which to take them. */
} wm__plan;

uint64_t wm__weigh_runs(const wm__buffer *runs);
/* Outside a step: `count` samples, one from each `step` of the runs' weight. */
void wm__take_samples(wm__lane *lane, const wm__run_set *set, uint64_t step, uint64_t count,
                      wm__buffer *samples);
int wm__compare_samples(const void *a, const void *b);

void wm__plan_ranges(wm__worker *worker);
void wm__plan_free(wm__plan *plan);

/* Where the range starts, or ends, in each run. The caller frees the positions. */
wm__position *wm__bound_range(wm__lane *lane, const wm__range *range, bool at_end,
                              const wm__position *near);

#endif
