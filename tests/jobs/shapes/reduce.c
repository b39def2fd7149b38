// Lists each key's numbers in the order that they arrive.
#include "shape.h"

WM_PAIRS(wm_bytes, int64_t);

static void emit_number(wm_task *task, wm_bytes key, int64_t number) {
    wm_emit(task, key, number);
}

static void list_numbers(wm_task *task, wm_bytes key, wm_values *numbers) {
    wm_count(task, "Groups", 1);
    if (wm_starts_with(key, "log"))
        wm_log(task, "reduce %d", key.size);
    wm_printf(task, "%s", key);
    for (int64_t number; wm_next_value(numbers, &number);)
        wm_printf(task, " %d", number);
    wm_printf(task, "\n");
}

WM_JOB(.map = emit_keys, .reduce = list_numbers);
