/* Where a run's time went: its shares for the summary, and the files of --trace and --report. A
 * flow's steps use the outermost run's. */
#ifndef WM_ENGINE_PROFILE_TIMELINE_H
#define WM_ENGINE_PROFILE_TIMELINE_H

#include "engine/core/options.h"
#include "engine/exec/gauges.h"

/* The track of the thread that runs the job, after those of the workers. */
enum { WM__CALLER = WM__MOST_WORKERS };

typedef struct {
    wm__track *tracks;
    uint64_t start;
    wm__time_share shares[WM__ACTIVITIES]; /* The largest first. */
    wm__gauges gauges;
    wm__buffer large_keys;
} wm__timeline;

/* NULL if the run has no timeline. */
wm__track *wm__track_of(wm_run *run, unsigned worker);

wm_status wm__open_timeline(wm_run *run);
/* On all ranks, while no worker is at work. */
wm_status wm__finish_timeline(wm_run *run);
/* Keeps the shares. */
void wm__close_timeline(wm__timeline *timeline);

#endif
