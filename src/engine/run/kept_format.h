/* The output's format for a job with .keeps_format. Between steps, its rows are JSON Lines. */
#ifndef WM_ENGINE_RUN_KEPT_FORMAT_H
#define WM_ENGINE_RUN_KEPT_FORMAT_H

#include <warpmill/warpmill.h>

/* Once the job is loaded, and before the encoding is chosen. */
wm_status wm__choose_kept_format(wm_run *run);
/* After a step: the whole run remembers the first table, for the step that writes its output. */
wm_status wm__remember_format(wm_run *step);

#endif
