/* Any step of a flow may read an input, and any rank; but a pipe can be read only once. */
#ifndef WM_ENGINE_RUN_SPOOL_H
#define WM_ENGINE_RUN_SPOOL_H

#include "base/error.h"

/* Puts a temporary copy in the place of each input that is a pipe. */
wm_status wm__save_pipes(wm_run *run);

#endif
