/* Where a run's time went: its shares for the summary, and the files of --trace and --report. A
 * flow's steps use the outermost run's. */
#ifndef WM_ENGINE_PROFILE_TIMELINE_H
#define WM_ENGINE_PROFILE_TIMELINE_H

#include "engine/core/options.h"
#include "engine/exec/exec.h"
#include "engine/exec/gauges.h"

wm_status wm__open_timeline(wm__exec *exec);
/* On all ranks, while no worker is at work. */
wm_status wm__finish_timeline(wm__exec *exec, const wm__input_list *inputs);
/* Keeps the shares. */
void wm__close_timeline(wm__timeline *timeline);

#endif
