// Keeps each edge once, whatever its direction.
#include "edge.h"

static void from_the_lesser(wm_task *task, int64_t a, int64_t b) {
    edge each = {a < b ? a : b, a < b ? b : a};
    wm_emit(task, each, WM_NONE);
}

WM_INPUT(edges, from_the_lesser);
WM_JOB(.reduce = write_once);
