// Counts each word, as Hadoop's WordCount does.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, int64_t); // the key and value that map emits

static void split_words(wm_task *task, wm_bytes line) {
    for (wm_bytes word; wm_next_word(&line, &word);)
        wm_emit(task, word, 1);
}

WM_JOB(.map = split_words, .combine = wm_sum);
