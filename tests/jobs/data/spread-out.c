// Numbers the occurrences of each number.
#include <warpmill/job.h>

WM_PAIRS(uint64_t, wm_none);
WM_OUTPUT(uint64_t, double);

static void keep(wm_task *task, uint64_t number, wm_none nothing) {
    wm_emit(task, number, nothing);
}

static void count_up(wm_task *task, uint64_t number, wm_values *all) {
    for (uint64_t i = 0; i < wm_value_count(all); i++)
        wm_write(task, number, (double)i);
}

WM_INPUT(numbers, keep);
WM_JOB(.reduce = count_up);
