/* A run's memory over time, and its GPU's energy, for --report. */
#ifndef WM_ENGINE_EXEC_GAUGES_H
#define WM_ENGINE_EXEC_GAUGES_H

#include "report/facts.h"

typedef struct wm__exec wm__exec;

typedef struct {
    WM__ARRAY(wm__gauge_reading) readings;
    uint64_t interval_ns;
    bool has_seen_gpu;
    uint64_t first_millijoules;
} wm__gauges;

/* From any thread of a run or its steps, as work is finished. Does nothing without a report. */
void wm__read_gauges(wm__exec *exec);
/* Takes a last reading. Gives the GPU's energy since the first, or 0. */
uint64_t wm__finish_gauges(wm__exec *exec);

#endif
