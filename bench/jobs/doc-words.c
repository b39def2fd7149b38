// Counts the words of the field `text`.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, int64_t);

static void count_words(wm_task *task, wm_bytes row) {
    wm_bytes text;
    if (!wm_field(task, "text", &text))
        return;
    for (wm_bytes word; wm_next_word(&text, &word);)
        wm_emit(task, word, 1);
}

WM_JOB(.table = true, .map = count_words, .combine = wm_sum);
