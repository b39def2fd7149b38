// Adds up a double from each record, under no key at all.
#include "../arguments.h"

WM_PAIRS(wm_none, double);

static void read_number(wm_task *task, wm_bytes rest) {
    wm_emit(task, WM_NONE, take_double(task, &rest));
}

WM_JOB(.map = read_number, .combine = wm_sum);
