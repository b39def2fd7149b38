// Prints each row's members, and then every value below -D path, as its depth, kind, key and text.
#include <warpmill/job.h>

enum { MOST_DEPTH = 8 };

static void walk(wm_task *task, wm_bytes row) {
    wm_bytes key, text, again;
    for (wm_columns all = {}; wm_next_column(task, &all, &key, &text);)
        wm_printf(task, "%x=%x ", key, wm_field(task, key, &again) ? again : text);
    wm_printf(task, "\n");
    wm_json_items open[MOST_DEPTH];
    if (!wm_field(task, wm_param(task, "path"), &text))
        text = "";
    open[0] = wm_json_open(task, text);
    for (int depth = 0; depth >= 0;) {
        wm_json_kind kind = wm_json_next(&open[depth], &key, &text);
        if (kind)
            wm_printf(task, "%d %d %x %x\n", depth, kind, key, kind < WM_ARRAY ? text : "");
        if (kind >= WM_ARRAY)
            open[++depth] = wm_json_open(task, text);
        depth -= !kind;
    }
}

WM_JOB(.table = true, .map = walk);
