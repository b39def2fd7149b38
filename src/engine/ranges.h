/* Cuts the keys of all runs into ranges of about equal bytes, from samples. */
#ifndef WM_ENGINE_RANGES_H
#define WM_ENGINE_RANGES_H

#include "engine/lane.h"

#include <stdatomic.h>

typedef struct {
    wm__cut from, to;
    uint32_t chain;
    uint64_t turn;
} wm__range;

typedef struct {
    wm__block views; /* A wm__run_view for each run, in input order. */
    uint64_t nruns, bytes;
    wm__buffer ranges; /* In the order in which to take them. */
    atomic_uint_fast64_t taken;
} wm__plan;

void wm__plan_ranges(wm__worker *worker);
void wm__plan_free(wm__plan *plan);

#endif
