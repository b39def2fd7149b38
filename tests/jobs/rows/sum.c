// Sums the field `v` for each `k`. With PRINTS it prints them itself.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, int64_t);

static void add(wm_task *task, wm_bytes row) {
    wm_bytes key;
    int64_t value;
    if (wm_field(task, "k", &key) && wm_field_int(task, "v", &value))
        wm_emit(task, key, value);
}

#ifdef PRINTS
static void print(wm_task *task, wm_bytes key, wm_values *sums) {
    for (int64_t sum; wm_next_value(sums, &sum);)
        wm_printf(task, "%s\t%d\n", key, sum);
}

WM_JOB(.table = true, .map = add, .combine = wm_sum, .reduce = print, .multiline = PRINTS == 2);
#else
WM_JOB(.table = true, .map = add, .combine = wm_sum, .columns = "name,total");
#endif
