// Doubles `id`, drops `secret`, and adds fields of each kind. Only every third row gets `rare`.
#include <warpmill/job.h>

static void change(wm_task *task, wm_bytes row) {
    int64_t id = 0;
    wm_field_int(task, "id", &id);
    row = wm_without_field(task, wm_with_field(task, row, "id", 2 * id), "secret");
    row = wm_with_field(task, row, "half", (double)id / 2);
    row = wm_with_field(task, row, "odd", id % 2 == 1);
    row = wm_with_field(task, row, "a \"note\"", "tab\tand\\\n\xc3\xa9");
    row = wm_with_json(task, row, "tags", wm_format(task, " [%d, null]", id));
    wm_printf(task, "%s\n", id % 3 ? row : wm_with_field(task, row, "rare", WM_NONE));
}

WM_JOB(.table = true, .map = change);
