// Keeps the rows whose text has 50 words or more, of 3 to 10 bytes on average, and of which
// nineteen in twenty start with a letter.
#include <ctype.h>
#include <warpmill/job.h>

static void keep_good(wm_task *task, wm_bytes row) {
    wm_bytes text;
    if (!wm_field(task, "text", &text))
        return;
    int64_t words = 0, bytes = 0, plain = 0;
    for (wm_bytes word; wm_next_word(&text, &word);) {
        words++;
        bytes += word.size;
        plain += isalpha(word.data[0]) != 0;
    }
    if (words >= 50 && bytes >= 3 * words && bytes <= 10 * words && 20 * plain >= 19 * words)
        wm_printf(task, "%s\n", row);
}

WM_JOB(.table = true, .map = keep_good);
