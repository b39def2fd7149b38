// Sorts the links by their targets, so that a round adds to one page after another. A link's source
// becomes its place among the pages, which every round keeps.
#include "rank.h"

WM_PAIRS(int64_t, uint64_t);

static void reverse(wm_task *task, int64_t from, int64_t to) {
    wm_emit(task, to, wm_side_find(task, pages, from));
}

WM_INPUT(edges, reverse);
WM_JOB(.sorted = true);
