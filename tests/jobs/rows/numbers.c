#include <warpmill/job.h>

static void show(wm_task *task, wm_bytes row) {
    int64_t id;
    if (wm_field_int(task, "id", &id))
        wm_printf(task, "%d %d\n", id, wm_record_number(task));
}

WM_JOB(.table = true, .map = show);
