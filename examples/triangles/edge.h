#include <warpmill/job.h>

typedef struct {
    int64_t from, to;
} edge;

WM_PAIRS(edge, wm_none);
WM_OUTPUT(int64_t, int64_t);

static void write_once(wm_task *task, edge each, wm_values *copies) {
    wm_write(task, each.from, each.to);
}
