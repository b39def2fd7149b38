// Each node that both ends of an arc point at closes a triangle.
#include <warpmill/job.h>

WM_SIDE(arcs, int64_t, int64_t);
WM_PAIRS(int64_t, int64_t);

// False past the node's last arc.
static bool target_at(wm_task *task, int64_t node, int64_t index, int64_t *target) {
    int64_t from;
    return wm_side_at(task, arcs, index, &from, target) && from == node;
}

static void close_triangles(wm_task *task, int64_t a, int64_t b) {
    int64_t at_a = wm_side_find(task, arcs, a), at_b = wm_side_find(task, arcs, b), found = 0;
    for (int64_t x, y; target_at(task, a, at_a, &x) && target_at(task, b, at_b, &y);) {
        if (x == y)
            wm_emit(task, x, 1);
        found += x == y;
        at_a += x <= y;
        at_b += y <= x;
    }
    wm_emit(task, a, found);
    wm_emit(task, b, found);
    wm_count(task, "Triangles", found);
}

static void note_node(wm_task *task, int64_t node, int64_t degree) {
    wm_emit(task, node, 0);
}

WM_INPUT(arcs, close_triangles);
WM_INPUT(degrees, note_node);
WM_JOB(.combine = wm_sum);
