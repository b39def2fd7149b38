// Prints each record's file, offset and bytes, the last in hex.
#include <warpmill/job.h>

static void show(wm_task *task, wm_bytes record) {
    wm_printf(task, "%s\t%d\t%x\n", wm_file_name(task), wm_offset(task), record);
}

WM_JOB(.map = show);
