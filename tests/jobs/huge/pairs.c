// A pair for each row, under a million keys, and no combine: every pair is stored and sorted.
#include <warpmill/job.h>

WM_PAIRS(uint32_t, wm_none);
WM_OUTPUT(uint32_t, uint64_t);

static void emit_key(wm_task *task, uint64_t row) {
    wm_count(task, "Rows", 1);
    wm_emit(task, (uint32_t)(row % 1000000), WM_NONE);
}

static void count_values(wm_task *task, uint32_t key, wm_values *values) {
    wm_write(task, key, wm_value_count(values));
}

WM_JOB(.generate = emit_key, .reduce = count_values);
