// Writes each line's size, half of that, a fixed tag and the line, as their bytes.
#include <warpmill/job.h>

typedef struct {
    float half;
    char tag[4];
    wm_bytes line;
} rest;

WM_PAIRS(int16_t, rest);

static void measure(wm_task *task, wm_bytes line) {
    rest value = {(float)line.size / 2, "ab", line};
    wm_emit(task, (int16_t) - (int)line.size, value);
}

WM_JOB(.map = measure, .binary_output = true);
