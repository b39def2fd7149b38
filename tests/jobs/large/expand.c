// The line "FIRST COUNT" stands for that many numbers, which are added up by their remainders.
#include <warpmill/job.h>

WM_PAIRS(int64_t, int64_t);
WM_OUTPUT(int64_t, int64_t);

static void expand(wm_task *task, wm_bytes line) {
    wm_bytes fields[2];
    int64_t first, count;
    if (wm_split(line, ' ', fields, 2) != 2 || !wm_parse_int(fields[0], &first) ||
        !wm_parse_int(fields[1], &count))
        wm_fail(task, "expected two numbers");
    for (int64_t number = first; number < first + count; number++)
        wm_emit(task, number % 10007, number);
}

static void add_up(wm_task *task, int64_t remainder, wm_values *numbers) {
    int64_t sum = 0;
    for (int64_t number; wm_next_value(numbers, &number);)
        sum += number;
    wm_write(task, remainder, sum);
}

WM_JOB(.map = expand, .reduce = add_up);
