// Sorts teragen's rows by their keys.
#include "tera.h"

// The key comes first, so the whole row sorts by it.
WM_PAIRS(wm_bytes, wm_none);

static void emit_row(wm_task *task, wm_bytes row) {
    wm_emit(task, row, WM_NONE);
}

WM_JOB(.record_bytes = ROW_BYTES, .map = emit_row, .sorted = true, .raw_output = true);
