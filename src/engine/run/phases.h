/* Takes the workers through map, the merge passes and reduce. */
#ifndef WM_ENGINE_RUN_PHASES_H
#define WM_ENGINE_RUN_PHASES_H

#include "base/error.h"

wm_status wm__run_phases(wm_run *run);

#endif
