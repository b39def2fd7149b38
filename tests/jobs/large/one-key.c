// Every line is a value of one key. Reduce measures them, and then prints them.
#include <warpmill/job.h>

WM_PAIRS(wm_none, wm_bytes);

static void emit_line(wm_task *task, wm_bytes line) {
    wm_emit(task, WM_NONE, line);
}

static void walk_twice(wm_task *task, wm_none none, wm_values *values) {
    wm_bytes first, line;
    wm_next_value(values, &first);
    uint64_t bytes = first.size;
    while (wm_next_value(values, &line))
        bytes += line.size;
    wm_printf(task, "%d %d\n", wm_value_count(values), bytes);
    for (wm_seek_value(values, 0); wm_next_value(values, &line);)
        wm_printf(task, "%s\n", line);
    wm_printf(task, "%s\n", first);
}

WM_JOB(.map = emit_line, .reduce = walk_twice);
