// Points each edge at its end of higher degree, and sorts the arcs by both ends.
#include "edge.h"

WM_SIDE(degrees, int64_t, int64_t);

static void orient(wm_task *task, int64_t lesser, int64_t greater) {
    int64_t of_lesser = 0, of_greater = 0;
    wm_lookup(task, degrees, lesser, &of_lesser);
    wm_lookup(task, degrees, greater, &of_greater);
    edge up = {lesser, greater}, down = {greater, lesser};
    if (lesser != greater)
        wm_emit(task, of_lesser <= of_greater ? up : down, WM_NONE);
}

WM_INPUT(edges, orient);
WM_JOB(.reduce = write_once);
