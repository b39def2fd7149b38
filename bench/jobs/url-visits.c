// For each URL: its visits, and the sum and the greatest of their numbers. It has no combiner, so
// reduce walks every value.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, int64_t);

static void by_url(wm_task *task, wm_bytes line) {
    wm_bytes fields[2];
    int64_t number;
    if (wm_split(line, '\t', fields, 2) == 2 && wm_parse_int(fields[1], &number))
        wm_emit(task, fields[0], number);
}

static void summarize(wm_task *task, wm_bytes url, wm_values *numbers) {
    int64_t visits = 0, sum = 0, greatest = 0;
    for (int64_t number; wm_next_value(numbers, &number);) {
        visits++;
        sum += number;
        greatest = number > greatest ? number : greatest;
    }
    wm_printf(task, "%s\t%d\t%d\t%d\n", url, visits, sum, greatest);
}

WM_JOB(.map = by_url, .reduce = summarize);
