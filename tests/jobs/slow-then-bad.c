// Each line is a number of millions of rounds to spin for. Any other line stops the job.
#include <warpmill/job.h>

static void spin(wm_task *task, wm_bytes line) {
    int64_t millions;
    uint64_t hash = 0;
    if (!wm_parse_int(line, &millions))
        wm_fail(task, "no number");
    for (int64_t i = 0; i < millions * 1000000; i++)
        hash = wm_hash(line, hash);
    wm_printf(task, "%d\n", hash);
}

WM_JOB(.map = spin);
