// Sums 12 of the 100 columns of a table.
#include <warpmill/job.h>

enum { COLUMNS = 12 };

static const char *const names[COLUMNS] = {"c3",  "c10", "c19", "c26", "c35", "c42",
                                           "c51", "c58", "c67", "c74", "c83", "c98"};

typedef struct {
    double of_column[COLUMNS];
} sums;

WM_PAIRS(wm_none, sums);

static void add_row(wm_task *task, wm_bytes row) {
    sums own = {0};
    for (int i = 0; i < COLUMNS; i++)
        wm_field_number(task, names[i], &own.of_column[i]);
    wm_none all = {};
    wm_emit(task, all, own);
}

WM_JOB(.table = true, .map = add_row, .combine = wm_sum);
