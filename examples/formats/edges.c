// Lists a graph's edges, without their weights.
#include "numbers.h"

WM_PAIRS(int64_t, int64_t);

static void list_edges(wm_task *task, wm_bytes line) {
    edge found[2];
    for (int i = 0, count = parse_edges(task, line, 0, false, found); i < count; i++)
        wm_emit(task, found[i].from, found[i].to);
}

WM_JOB(.map = list_edges);
