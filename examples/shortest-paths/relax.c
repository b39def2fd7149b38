// One round: a node keeps the least of its distance and those by way of a neighbour.
#include "arc.h"

WM_SIDE(distances, int64_t, double);
WM_PAIRS(int64_t, double);
WM_OUTPUT(int64_t, double);

static void follow(wm_task *task, int64_t from, arc out) {
    double distance;
    if (wm_lookup(task, distances, from, &distance))
        wm_emit(task, out.to, distance + out.weight);
}

static void settle(wm_task *task, int64_t node, wm_values *offers) {
    double least = 0, before = 0;
    wm_next_value(offers, &least);
    if (!wm_lookup(task, distances, node, &before) || least < before)
        wm_count(task, "Distances changed", 1);
    wm_write(task, node, least);
}

WM_INPUT(arcs, follow);
WM_INPUT(distances);
WM_JOB(.combine = wm_min, .reduce = settle);
