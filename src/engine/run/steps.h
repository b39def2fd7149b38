/* A step is a run inside another. It has the other's settings, and is cancelled with it. */
#ifndef WM_ENGINE_RUN_STEPS_H
#define WM_ENGINE_RUN_STEPS_H

#include "engine/output/kinds.h"

wm_status wm__create_step(wm_run *parent, wm_job *job, wm_run **step);
wm_status wm__execute_step(wm_run *step, const wm__output_kind *kind);
/* Into a folder of the step's own. */
wm_status wm__execute_step_into(wm_run *step, const char *folder);
/* Into the parent's output, or else the parent's `result`. */
wm_status wm__execute_last_step(wm_run *step);
/* What that does before the execution, and after it. */
wm_status wm__make_last_step(wm_run *step);
void wm__hand_result_up(wm_run *step);

#endif
