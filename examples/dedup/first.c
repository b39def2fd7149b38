// The number of the first record with each text. The key is all of the text, so no hash can err.
#include "../corpus-headers/document.h"

WM_PAIRS(wm_bytes, int64_t);
WM_OUTPUT(int64_t, wm_none);

static void offer(wm_task *task, wm_bytes row) {
    wm_bytes text;
    if (read_text(task, &text))
        wm_emit(task, text, wm_record_number(task));
}

static void choose(wm_task *task, wm_bytes text, wm_values *numbers) {
    for (int64_t first; wm_next_value(numbers, &first);)
        wm_write(task, first, WM_NONE);
}

WM_JOB(.table = true, .needs_fields = true, .map = offer, .combine = wm_min, .reduce = choose);
