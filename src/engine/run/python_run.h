/* What a run gives a job in Python. */
#ifndef WM_ENGINE_RUN_PYTHON_RUN_H
#define WM_ENGINE_RUN_PYTHON_RUN_H

#include "engine/core/python_job.h"

/* `job` is the run's, or a link of its chain. Does nothing for a job in C. */
wm_status wm__translate_for(wm_run *run, wm_job *job);
/* Whether the run's job is in Python, and has read side data of that name. */
bool wm__is_python_side(const wm_run *run, const char *name);

#endif
