// A secondary sort after combine: one line for each group, with the sums of each of its keys.
#include "../arguments.h"

typedef struct {
    int8_t group;
    double real;
    char tag[4];
} padded;

typedef struct {
    uint8_t wrapping;
    double real;
    int64_t wide[2];
} sums;

WM_PAIRS(padded, sums);

static void read_pair(wm_task *task, wm_bytes rest) {
    padded key;
    memset(&key, (int)wm_offset(task), sizeof key); // junk in the padding
    key.group = (int8_t)take_int(task, &rest);
    key.real = take_double(task, &rest);
    memcpy(key.tag, take_text(task, &rest).data, sizeof key.tag);
    int64_t number = take_int(task, &rest);
    sums value = {(uint8_t)number, (double)number / 4, {number, 1}};
    wm_emit(task, key, value);
}

static void list_sums(wm_task *task, padded key, wm_values *values) {
    wm_printf(task, "%d", key.group);
    for (sums sum; wm_next_pair(values, &key, &sum);)
        wm_printf(task, " %s/%.4s=%d,%.2f,%d,%d", key.real, key.tag, sum.wrapping, sum.real,
                  sum.wide[0], sum.wide[1]);
    wm_printf(task, "\n");
}

WM_JOB(.map = read_pair, .combine = wm_sum, .reduce = list_sums, .group_fields = 1);
