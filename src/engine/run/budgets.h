/* Shares out the budgets: fits each device's tuning to the run.
 *
 * A budget has four parts. Work is the workers' splits, logs and ranges, sized so that all can be
 * busy at once. Oversize is for one long record. Then come a fold's table, and runs take the rest.
 * Before all that, datasets and side data get their share, if the run adds to them.
 */
#ifndef WM_ENGINE_RUN_BUDGETS_H
#define WM_ENGINE_RUN_BUDGETS_H

#include "engine/core/job.h"

/* Chooses the workers and the sizes for this job, input and budget. */
wm_status wm__set_up_executors(wm_run *run, const wm__programs *programs);
/* The budgets for datasets and side data. */
void wm__set_lasting_budgets(wm__device *device);

#endif
