// Prints the lines that contain -D text=..., in input order.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, wm_none);

static void match_line(wm_task *task, wm_bytes line) {
    if (wm_contains(line, wm_param(task, "text")))
        wm_emit(task, line, WM_NONE);
}

WM_JOB(.map = match_line);
