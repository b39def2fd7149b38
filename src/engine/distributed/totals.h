/* Adds up what the ranks have counted. */
#ifndef WM_ENGINE_DISTRIBUTED_TOTALS_H
#define WM_ENGINE_DISTRIBUTED_TOTALS_H

#include "engine/input/bad_records.h"

/* Appends this rank's totals, its counters and what it has skipped. */
void wm__give_tally(wm__exec *exec, wm__buffer *skipped, wm__buffer *gift);
/* Makes the run's those of all ranks together. Each rank's gift starts with its tally. */
wm_status wm__take_tallies(wm__exec *exec, wm__skipped *skipped, const wm__gathering *all);
/* What follows the tally in a rank's gift. */
wm__gift wm__after_tally(wm__gift gift);

#endif
