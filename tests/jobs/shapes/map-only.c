// Prints each key and number, in input order.
#include "shape.h"

WM_PAIRS(wm_bytes, int64_t);

static void emit_number(wm_task *task, wm_bytes key, int64_t number) {
    wm_emit(task, key, number);
}

WM_JOB(.map = emit_keys);
