// Writes each key's greatest number, and how many values reached reduce.
#include "shape.h"

WM_PAIRS(wm_bytes, int64_t);

static void emit_number(wm_task *task, wm_bytes key, int64_t number) {
    wm_emit(task, key, number);
}

typedef struct {
    int64_t greatest;
    uint64_t values;
} outcome;

WM_OUTPUT(wm_bytes, outcome);

static void write_greatest(wm_task *task, wm_bytes key, wm_values *numbers) {
    outcome found = {0, wm_value_count(numbers)};
    wm_next_value(numbers, &found.greatest);
    wm_write(task, key, found);
}

WM_JOB(.map = emit_keys, .combine = wm_max, .reduce = write_greatest);
