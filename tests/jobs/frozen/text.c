// Prints whether a row follows others, its text redacted and folded, and how many words differ.
#include <warpmill/job.h>

WM_REGEX(digits, "(?U)(?P<first>\\d)\\d*");

static void tidy(wm_task *task, wm_bytes row) {
    wm_bytes text;
    if (!wm_field(task, "text", &text))
        wm_reject(task, "%s has no text", row);
    text = wm_nfkc(task, wm_fold_case(task, text));
    wm_bytes rest = wm_replace_all(task, digits, text, "${first}x");
    wm_builder joined = {};
    wm_tally words = {};
    for (wm_bytes word; wm_next_unicode_word(task, &rest, &word);) {
        if (wm_tally_add(task, &words, word, 1) == 1) {
            wm_append(task, &joined, word);
            wm_append_character(task, &joined, 0xb7);
        }
    }
    wm_printf(task, "%d %s %d\n", wm_record_number(task) > 0, wm_built(&joined), words.size);
}

WM_JOB(.map = tidy, .table = true);
