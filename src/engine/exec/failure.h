/* Settles which of the workers' failures a run reports: that of the earliest unit. */
#ifndef WM_ENGINE_EXEC_FAILURE_H
#define WM_ENGINE_EXEC_FAILURE_H

#include "engine/exec/exec.h"

/* WM_ESTOPPED if an earlier unit has failed. */
wm_status wm__check_unit_wanted(const wm__exec *exec, uint64_t unit);
wm_status wm__check_wanted(const wm__worker *worker);
void wm__record_failure(wm__exec *exec, uint64_t unit, wm_status status);
/* The run's status, whose description becomes this thread's. */
wm_status wm__run_status(wm__exec *exec);

#endif
