// Prints the rows, or with -D column=NAME those that have a value there.
#include <warpmill/job.h>

static void keep(wm_task *task, wm_bytes row) {
    wm_bytes column = wm_param(task, "column", {}), text;
    if (!column.data || wm_field(task, column, &text))
        wm_printf(task, "%s\n", row);
}

WM_JOB(.table = true, .map = keep);
