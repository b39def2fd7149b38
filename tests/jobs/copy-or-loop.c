// Copies its lines, but never gets past "map loop".
#include <warpmill/job.h>

static void copy(wm_task *task, wm_bytes line) {
    volatile bool is_stuck = wm_equal(line, "map loop");
    while (is_stuck) {
    }
    wm_printf(task, "%s\n", line);
}

WM_JOB(.map = copy);
