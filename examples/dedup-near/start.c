// A document's first parent is the earliest that it is linked to, or itself.
#include <warpmill/job.h>

WM_PAIRS(int64_t, int64_t);

static void offer_ends(wm_task *task, int64_t later, int64_t first) {
    wm_emit(task, later, first);
    wm_emit(task, first, first);
}

WM_INPUT(edges, offer_ends);
WM_JOB(.combine = wm_min);
