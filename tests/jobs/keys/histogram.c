// Adds up values of 8 KB under a descending text key, and prints the bins that are in use.
#include "../arguments.h"

enum { BINS = 2000 };

typedef struct {
    uint32_t bins[BINS];
} histogram;

WM_PAIRS(wm_bytes, histogram);

static void read_pair(wm_task *task, wm_bytes rest) {
    wm_bytes key = take_text(task, &rest);
    histogram *one = wm_scratch(task, histogram, 1);
    one->bins[take_int(task, &rest)] = 1;
    wm_emit(task, key, *one);
}

static void print_bins(wm_task *task, wm_bytes key, wm_values *values) {
    histogram *all = wm_scratch(task, histogram, 1);
    wm_next_value(values, all);
    for (int bin = 0; bin < BINS; bin++)
        if (all->bins[bin])
            wm_printf(task, "%s\t%d\t%d\n", key, bin, all->bins[bin]);
}

WM_JOB(.map = read_pair, .combine = wm_sum, .reduce = print_bins, .descending = WM_FIELD(1));
