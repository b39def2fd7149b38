/* Adds up what the ranks have counted. */
#ifndef WM_ENGINE_DISTRIBUTED_TOTALS_H
#define WM_ENGINE_DISTRIBUTED_TOTALS_H

#include "engine/input/bad_records.h"

/* Appends this rank's totals, its counters and what it has skipped. */
void wm__add_rank_totals(wm__exec *exec, wm__buffer *skipped, wm__buffer *payload);
/* Makes the run's those of all ranks together. Each rank's payload starts with its totals. */
wm_status wm__take_rank_totals(wm__exec *exec, wm__bad_records *skipped, const wm__gathered *all);
/* What follows the totals in a rank's payload. */
wm__payload wm__after_rank_totals(wm__payload payload);

#endif
