/* A pass: the run's workers each call one function, and take numbered units of work. */
#ifndef WM_ENGINE_EXEC_WORKER_H
#define WM_ENGINE_EXEC_WORKER_H

#include "engine/exec/exec.h"

enum { WM__WORK_TEXT_BYTES = 2048 };

typedef void wm__worker_function(wm__worker *worker, void *context);

wm_status wm__make_workers(wm__exec *exec);
void wm__free_workers(wm__exec *exec);

/* Returns when all workers have, with the run's status. */
wm_status wm__run_workers(wm__exec *exec, wm__worker_function *work, void *context, uint64_t units);
/* Makes the next of a pass's units the worker's. False after the last, or after a failure. */
bool wm__take_unit(wm__worker *worker, uint64_t units);
/* Frees the unit's memory, and tells the run if the worker has failed. */
void wm__end_unit(wm__worker *worker);

#endif
