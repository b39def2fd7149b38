// Gives each document its signature.
#include "signature.h"

WM_PAIRS(wm_bytes, signature);

static void sign(wm_task *task, wm_bytes line) {
    int64_t tab = wm_find(line, "\t");
    if (tab < 0 && wm_trim(line).size)
        wm_reject(task, "expected a name, a tab and a text, but found \"%.200s\"", line);
    shingles all;
    if (!open_shingles(task, wm_slice(line, tab + 1, line.size), &all))
        return;
    signature own;
    find_least_hashes(task, all, own.least);
    wm_emit(task, wm_slice(line, 0, tab), own);
}

WM_JOB(.map = sign);
