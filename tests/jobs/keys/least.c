// wm_min under an int key, over a value that is small enough for atomics.
#include "../arguments.h"

typedef struct {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
} wide;

WM_PAIRS(int32_t, wide);

static void read_pair(wm_task *task, wm_bytes rest) {
    int32_t key = (int32_t)take_int(task, &rest);
    int64_t number = take_int(task, &rest);
    wide value = {(int32_t)number, (uint32_t)number, number, (uint64_t)number};
    wm_emit(task, key, value);
}

WM_JOB(.map = read_pair, .combine = wm_min);
