/* How far a run has come, for the caller's callback and for the other ranks. */
#ifndef WM_ENGINE_EXEC_PROGRESS_H
#define WM_ENGINE_EXEC_PROGRESS_H

#include "engine/exec/exec.h"

void wm__begin_phase(wm__exec *exec, wm_phase phase, uint64_t total_bytes);
/* As wm_run_progress. */
wm_phase wm__read_progress(const wm__exec *exec, uint64_t *done_bytes, uint64_t *total_bytes);
/* Calls the outermost run's callback. */
void wm__report_progress(wm__exec *exec);
/* A wm__watcher's tick, whose context is the wm__exec. */
void wm__trade_progress(void *context);

#endif
