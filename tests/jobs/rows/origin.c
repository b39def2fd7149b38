// Prints each row's file, its number there, and the name that the side data has for its `id`.
#include <warpmill/job.h>

WM_SIDE(names, int64_t, wm_bytes);

static void show(wm_task *task, wm_bytes row) {
    int64_t id = -1;
    wm_bytes name = "?";
    wm_field_int(task, "id", &id);
    wm_lookup(task, names, id, &name);
    wm_printf(task, "%s %d %s\n", wm_file_name(task), wm_offset(task), name);
}

WM_JOB(.table = true, .map = show);
