/* A job in Python is imported and translated for each run, since its module may read the run's
 * parameters and side data. To the rest of the engine it is then an ordinary job. */
#ifndef WM_ENGINE_CORE_PYTHON_JOB_H
#define WM_ENGINE_CORE_PYTHON_JOB_H

#include "engine/core/job.h"

bool wm__is_python(const wm_job *job);
/* Does nothing for another job, or if it is translated. `settings` are as for wm__python_open. */
wm_status wm__translate(wm_job *job, const wm__buffer *settings, wm__patience patience);
/* The same for a check of the job, with no parameters. */
wm_status wm__translate_without_run(wm_job *job);
/* Why a translated job cannot run on a GPU, or NULL. */
const char *wm__why_host_only(const wm_job *job);
/* Ends the processes of the job and its steps. */
void wm__end_python(wm_job *job);

#endif
