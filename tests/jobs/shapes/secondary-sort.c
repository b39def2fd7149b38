// Lists each key's numbers by their remainder after dividing by 7, largest first.
#include "shape.h"

typedef struct {
    wm_bytes text;
    int16_t remainder;
} ranked;

WM_PAIRS(ranked, int64_t);

static void emit_number(wm_task *task, wm_bytes text, int64_t number) {
    ranked key = {text, (int16_t)(number % 7)};
    wm_emit(task, key, number);
}

static void list_numbers(wm_task *task, ranked key, wm_values *numbers) {
    wm_printf(task, "%s", key.text);
    for (int64_t number; wm_next_pair(numbers, &key, &number);)
        wm_printf(task, " %d:%d", key.remainder, number);
    wm_printf(task, "\n");
}

WM_JOB(.map = emit_keys, .reduce = list_numbers, .group_fields = 1, .descending = WM_FIELD(2));
