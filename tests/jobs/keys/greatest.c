// wm_max under a long key, over a value that needs a lock.
#include "../arguments.h"

typedef struct {
    int8_t i8;
    double reals[2];
    uint16_t u16;
} narrow;

WM_PAIRS(int64_t, narrow);

static void read_pair(wm_task *task, wm_bytes rest) {
    int64_t key = take_int(task, &rest);
    int64_t number = take_int(task, &rest);
    narrow value = {(int8_t)number, {(double)number, 0 - (double)number}, (uint16_t)number};
    wm_emit(task, key, value);
}

WM_JOB(.map = read_pair, .combine = wm_max);
