// Sends each row to the folder of its field `key`.
#include <warpmill/job.h>

static void file(wm_task *task, wm_bytes row) {
    wm_bytes key = "none";
    wm_field(task, "key", &key);
    wm_output_to(task, wm_format(task, "folder=%s", key));
    wm_printf(task, "%s\n", row);
}

WM_JOB(.table = true, .named_outputs = true, .map = file);
