// Sorts the pairs into parts by the length of the key.
#include "shape.h"

WM_PAIRS(wm_bytes, int64_t);

static void emit_number(wm_task *task, wm_bytes key, int64_t number) {
    wm_emit(task, key, number);
}

static uint32_t by_length(wm_bytes key, uint32_t parts) {
    return (uint32_t)(key.size % parts);
}

WM_JOB(.map = emit_keys, .sorted = true, .partition = by_length);
