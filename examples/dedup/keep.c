// Writes the first rows, in their order.
#include "../corpus-headers/document.h"

WM_SIDE(firsts, int64_t, wm_none);

static void keep_first(wm_task *task, wm_bytes row) {
    wm_bytes text;
    if (wm_side_find(task, firsts, wm_record_number(task)) >= 0 || !read_text(task, &text))
        keep_row(task, row);
    else
        wm_count(task, "Duplicates", 1);
}

WM_JOB(.table = true, .keeps_format = true, .map = keep_first);
