// Obeys each record, which is a command and its argument.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, wm_bytes);

static void obey_in_map(wm_task *task, wm_bytes rest) {
    wm_bytes command;
    wm_next_field(&rest, ' ', &command);
    if (wm_equal(command, "fail"))
        wm_fail(task, "told to by %s", rest);
    else if (wm_equal(command, "log"))
        wm_log(task, "%s", rest);
    else if (wm_equal(command, "count"))
        wm_count(task, rest, wm_param_int(task, "amount", 1));
    else if (wm_equal(command, "need"))
        wm_emit(task, rest, wm_param(task, rest));
    else if (wm_equal(command, "text"))
        wm_emit(task, rest, wm_param(task, rest, "fallback"));
    else if (wm_equal(command, "int"))
        wm_emit(task, rest, wm_format(task, "%d", wm_param_int(task, rest, -1)));
    else if (wm_equal(command, "double"))
        wm_emit(task, rest, wm_format(task, "%s", wm_param_double(task, rest, 0.5)));
    else if (wm_equal(command, "scratch"))
        *wm_scratch(task, int64_t, (size_t)wm_param_int(task, "count", 1)) = 1;
    else if (wm_equal(command, "print"))
        wm_printf(task, "from map\n");
    else
        wm_emit(task, rest, command);
}

static void obey_in_reduce(wm_task *task, wm_bytes key, wm_values *values) {
    for (wm_bytes value; wm_next_value(values, &value);) {
        if (wm_equal(value, "fail-later"))
            wm_fail(task, "told to by %s", key);
        else if (wm_equal(value, "emit-later"))
            wm_emit(task, key, value);
        else if (wm_equal(value, "offset-later"))
            wm_printf(task, "%d\n", wm_offset(task));
        else
            wm_printf(task, "%s=%s\n", key, value);
    }
}

WM_JOB(.map = obey_in_map, .reduce = obey_in_reduce);
