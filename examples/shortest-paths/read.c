// Lists the edges with their weights, which are 1 if the file has none.
#include "../formats/numbers.h"
#include "arc.h"

WM_PAIRS(int64_t, arc);

static void list_arcs(wm_task *task, wm_bytes line) {
    edge found[2];
    for (int i = 0, count = read_edges(task, line, 0, found); i < count; i++) {
        arc out = {found[i].to, found[i].weight};
        wm_emit(task, found[i].from, out);
    }
}

WM_JOB(.map = list_arcs);
