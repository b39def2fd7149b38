// Gives the source the distance 0, if the graph has it.
#include "arc.h"

WM_PAIRS(int64_t, double);

static void note_node(wm_task *task, int64_t node, wm_none nothing) {
    if (node == wm_param_int(task, "source", 0))
        wm_emit(task, node, 0.0);
}

static void note_ends(wm_task *task, int64_t from, arc out) {
    note_node(task, from, WM_NONE);
    note_node(task, out.to, WM_NONE);
}

WM_INPUT(arcs, note_ends);
WM_INPUT(stated, note_node);
WM_JOB(.combine = wm_min);
