// Writes the fields at the paths -D paths=A,B as JSON, from row -D from on.
#include <warpmill/job.h>

static void show(wm_task *task, wm_bytes row) {
    wm_bytes paths = wm_param(task, "paths"), json;
    if ((int64_t)wm_offset(task) < wm_param_int(task, "from", 0))
        paths = wm_param(task, "before", {});
    wm_count(task, "Calls", 1);
    wm_printf(task, "[%d", wm_offset(task));
    for (wm_bytes path; wm_next_field(&paths, ',', &path);)
        wm_printf(task, ",%s", wm_field_json(task, path, &json) ? json : wm_bytes("null"));
    wm_printf(task, "]\n");
}

WM_JOB(.table = true, .map = show);
