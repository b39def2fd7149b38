// Prints the least id of each distinct text.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, int64_t);

static void by_text(wm_task *task, wm_bytes row) {
    wm_bytes text;
    int64_t id;
    if (wm_field(task, "text", &text) && wm_field_int(task, "id", &id))
        wm_emit(task, text, id);
}

static void print_id(wm_task *task, wm_bytes text, wm_values *ids) {
    for (int64_t id; wm_next_value(ids, &id);)
        wm_printf(task, "%d\n", id);
}

WM_JOB(.table = true, .map = by_text, .combine = wm_min, .reduce = print_id);
