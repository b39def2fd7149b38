/* What each rank did in each step, and the time that was lost because some did more. */
#ifndef WM_ENGINE_EXEC_SHARES_H
#define WM_ENGINE_EXEC_SHARES_H

#include "engine/exec/exec.h"

/* The workers' totals when a phase began. */
typedef struct {
    uint64_t time, busy_ns, waiting_ns;
} wm__stopwatch;

/* Both while no worker is at work. The second leaves out the waits for other ranks. */
wm__stopwatch wm__start_stopwatch(wm__exec *exec);
double wm__seconds_worked(wm__exec *exec, wm__stopwatch start);

/* All that this rank has sent, in all steps. */
uint64_t wm__bytes_sent(wm__exec *exec);
/* This rank's, once its pairs are reduced. */
wm__rank_share wm__own_share(wm__exec *exec);
/* Gives the outermost run a finished step, with a share for each rank. */
wm_status wm__note_step(wm__exec *exec, const wm__rank_share *shares);

void wm__step_log_free(wm__step_log *shares);

#endif
