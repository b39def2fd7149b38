// Every line is a value of one key. Reduce prints those at -D steps multiples of -D stride.
#include <warpmill/job.h>

WM_PAIRS(wm_none, wm_bytes);

static void emit_line(wm_task *task, wm_bytes line) {
    wm_emit(task, WM_NONE, line);
}

static void jump_about(wm_task *task, wm_none none, wm_values *values) {
    int64_t steps = wm_param_int(task, "steps", 1000), stride = wm_param_int(task, "stride", 7919);
    wm_bytes line;
    for (int64_t step = 0; step < steps; step++) {
        wm_seek_value(values, (uint64_t)(step * stride) % wm_value_count(values));
        wm_next_value(values, &line);
        wm_printf(task, "%s\n", line);
    }
}

WM_JOB(.map = emit_line, .reduce = jump_about);
