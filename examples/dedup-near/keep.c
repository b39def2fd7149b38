// Writes the rows that are first in their clusters, or in none.
#include "../corpus-headers/document.h"

WM_SIDE(parents, int64_t, int64_t);

static void keep_first(wm_task *task, wm_bytes row) {
    int64_t own = wm_record_number(task), first = own;
    wm_lookup(task, parents, own, &first);
    if (first == own)
        keep_row(task, row);
    else
        wm_count(task, "Near duplicates", 1);
}

WM_JOB(.table = true, .keeps_format = true, .map = keep_first);
