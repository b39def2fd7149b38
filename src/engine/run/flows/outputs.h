/* Where a flow's steps write: to its output, or to named folders in that. */
#ifndef WM_ENGINE_RUN_FLOWS_OUTPUTS_H
#define WM_ENGINE_RUN_FLOWS_OUTPUTS_H

#include "engine/run/flows/flow.h"

/* Whether a step's result is "output" or "output/NAME". */
bool wm__names_output(const char *result);
/* Before such a step, and after it. */
wm_status wm__begin_flow_output(wm_flow *flow, wm_run *step, const char *result);
wm_status wm__end_flow_output(wm_flow *flow, wm_run *step, const char *result);

#endif
