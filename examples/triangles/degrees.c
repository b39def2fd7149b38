// Counts each node's neighbours.
#include <warpmill/job.h>

WM_PAIRS(int64_t, int64_t);

static void count_ends(wm_task *task, int64_t a, int64_t b) {
    wm_emit(task, a, a != b);
    wm_emit(task, b, a != b);
}

static void note_node(wm_task *task, int64_t node, wm_none nothing) {
    wm_emit(task, node, 0);
}

WM_INPUT(edges, count_ends);
WM_INPUT(stated, note_node);
WM_JOB(.combine = wm_sum);
