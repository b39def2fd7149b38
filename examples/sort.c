// Sorts lines by their bytes, as LC_ALL=C sort does.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, wm_none);

static void emit_line(wm_task *task, wm_bytes line) {
    wm_emit(task, line, WM_NONE);
}

WM_JOB(.map = emit_line, .sorted = true);
