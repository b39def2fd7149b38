// Counts the words of each part of a line, with one tally for all its parts.
#include <warpmill/job.h>

static void count(wm_task *task, wm_bytes line) {
    wm_tally words = {};
    for (wm_bytes part; wm_next_field(&line, '|', &part); wm_tally_clear(&words)) {
        int64_t all = 0, each;
        wm_bytes word;
        while (wm_next_word(&part, &word))
            all += wm_tally_add(task, &words, word, 2);
        for (size_t i = 0; wm_tally_at(&words, i, &word, &each); i++)
            wm_printf(task, "%s=%d ", word, each);
        wm_printf(task, "%d %d %d\n", words.size, all, wm_tally_get(&words, "w0"));
    }
}

WM_JOB(.map = count);
