#include <warpmill/job.h>

WM_REGEX(pattern, NULL);

static void replace(wm_task *task, wm_bytes line) {
    wm_printf(task, "%s\n", wm_replace_all(task, pattern, line, wm_param(task, "with")));
}

WM_JOB(.map = replace);
