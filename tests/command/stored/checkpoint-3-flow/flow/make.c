#include <warpmill/job.h>

WM_PAIRS(int64_t, int64_t);

static void make(wm_task *task, uint64_t row) {
    wm_emit(task, (int64_t)row % 10, (int64_t)row);
}

WM_JOB(.generate = make, .combine = wm_sum);
