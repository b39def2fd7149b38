/* The reduce phase of a job with a checkpoint, which keeps the ranges that it has finished. */
#ifndef WM_ENGINE_RUN_SAVED_REDUCE_H
#define WM_ENGINE_RUN_SAVED_REDUCE_H

#include <warpmill/warpmill.h>

bool wm__saves_reduce(const wm_run *run);
/* On all ranks. Leaves this rank's share of the text as its runs. */
wm_status wm__reduce_and_save(wm_run *run);

#endif
