// Copies each record through scratch memory, and prints it in two pieces. Its first word may make
// it log, reject or fail. It takes -D scratch times the memory that it needs.
#include <string.h>
#include <warpmill/job.h>

static void echo(wm_task *task, wm_bytes record) {
    char *copy = wm_scratch(task, char, record.size *wm_param_int(task, "scratch", 1));
    memcpy(copy, record.data, record.size);
    wm_bytes text = {copy, record.size};
    wm_count(task, "Calls", 1);
    wm_printf(task, "%d ", wm_offset(task));
    if (wm_starts_with(record, "log"))
        wm_log(task, "at %d", wm_offset(task));
    if (wm_starts_with(record, "bad"))
        wm_reject(task, "bad at %d", wm_offset(task));
    if (wm_starts_with(record, "fatal"))
        wm_fail(task, "fatal at %d", wm_offset(task));
    wm_printf(task, "%s\n", text);
}

WM_JOB(.map = echo);
