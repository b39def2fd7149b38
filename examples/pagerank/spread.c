// One round: each page shares its rank among its links.
#include "rank.h"

WM_PAIRS(int64_t, double);
WM_OUTPUT(int64_t, page);

static void follow_link(wm_task *task, int64_t to, uint64_t from) {
    page source;
    if (wm_side_at(task, pages, from, NULL, &source))
        wm_emit(task, to, rank_of(task, source) / (double)source.links);
}

static void add_to_total(wm_task *task, int64_t node, page own) {
    wm_emit(task, node, 0.0);
    if (own.links > 0)
        wm_emit(task, ALL_PAGES, rank_of(task, own));
}

static void damp(wm_task *task, int64_t node, wm_values *received) {
    double damping = wm_param_double(task, "damping", 0.85);
    page own = {0};
    wm_lookup(task, pages, node, &own);
    wm_next_value(received, &own.received);
    own.received *= damping;
    wm_write(task, node, own);
}

WM_INPUT(edges, follow_link);
WM_INPUT(pages, add_to_total);
WM_JOB(.combine = wm_sum, .reduce = damp);
