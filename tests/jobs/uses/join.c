// The inner join of lines of key,text. -D left=PATH names the left table; the rest are the right.
#include <warpmill/job.h>

typedef struct {
    wm_bytes key;
    bool right;
} tagged;

WM_PAIRS(tagged, wm_bytes);

static void tag_row(wm_task *task, wm_bytes row) {
    tagged key;
    wm_next_field(&row, ',', &key.key);
    key.right = !wm_equal(wm_file_name(task), wm_param(task, "left"));
    wm_emit(task, key, row);
}

// The left rows come first, and seeking pairs them with the rest without holding either side.
static void join_rows(wm_task *task, tagged key, wm_values *rows) {
    uint64_t lefts = 0;
    while (wm_next_pair(rows, &key, NULL) && !key.right)
        lefts++;
    for (uint64_t i = 0; i < lefts; i++) {
        wm_bytes left, right;
        wm_seek_value(rows, i);
        wm_next_value(rows, &left);
        for (wm_seek_value(rows, lefts); wm_next_value(rows, &right);)
            wm_printf(task, "%s,%s,%s\n", key.key, left, right);
    }
}

WM_JOB(.map = tag_row, .reduce = join_rows, .group_fields = 1);
