// Sends the rows through the shuffle, and writes the last first.
#include <warpmill/job.h>

WM_PAIRS(int64_t, wm_bytes);
WM_OUTPUT(wm_bytes, wm_none);

static void number(wm_task *task, wm_bytes row) {
    wm_emit(task, -(int64_t)wm_offset(task), row);
}

static void write_rows(wm_task *task, int64_t number, wm_values *rows) {
    for (wm_bytes row; wm_next_value(rows, &row);)
        wm_write(task, row, WM_NONE);
}

WM_JOB(.table = true, .map = number, .reduce = write_rows);
