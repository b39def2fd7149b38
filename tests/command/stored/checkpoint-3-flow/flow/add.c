#include <warpmill/job.h>

WM_PAIRS(int64_t, int64_t);

static void add(wm_task *task, int64_t key, int64_t value) {
    wm_count(task, "Odd", value % 2);
    wm_emit(task, key, (3 * value + wm_param_int(task, "amount", 1)) % 1000003);
}

WM_INPUT(x, add);
WM_JOB(.combine = wm_sum);
