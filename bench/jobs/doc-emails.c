// Counts the domains of the e-mail addresses in the field `text`.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, int64_t);
WM_REGEX(address, "[A-Za-z0-9._%+-]+@([A-Za-z0-9.-]+\\.[A-Za-z]{2,})");

static void count_domains(wm_task *task, wm_bytes row) {
    wm_bytes text;
    if (!wm_field(task, "text", &text))
        return;
    for (wm_matches found = wm_find_matches(task, address, text); wm_next_match(&found, NULL);)
        wm_emit(task, wm_match_group(&found, 1), 1);
}

WM_JOB(.table = true, .map = count_domains, .combine = wm_sum);
