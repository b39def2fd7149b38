// For each line of hexadecimal bytes: what job_text.h makes of that text, in hexadecimal.
#include <warpmill/job.h>

static wm_bytes from_hex(wm_task *task, wm_bytes line) {
    wm_builder text = {};
    for (size_t at = 0; at < line.size; at += 2) {
        char digits[2] = {line.data[at], line.data[at + 1]}, byte = 0;
        for (int i = 0; i < 2; i++)
            byte = (char)(byte * 16 + (digits[i] <= '9' ? digits[i] - '0' : digits[i] - 'a' + 10));
        wm_append(task, &text, {&byte, 1});
    }
    return wm_built(&text);
}

static void show(wm_task *task, wm_bytes line) {
    wm_bytes text = from_hex(task, line), rest = text;
    wm_builder again = {}, words = {};
    wm_printf(task, "%x|%x|%x|%x|%d|", wm_lower_case(task, text), wm_fold_case(task, text),
              wm_nfc(task, text), wm_nfkc(task, text), wm_count_characters(text));
    for (uint32_t each; wm_next_character(&rest, &each);) {
        wm_append_character(task, &again, each);
        wm_printf(task, "%d:%d%d%d%d ", (uint32_t)wm_category_of(task, each),
                  wm_is_letter(task, each), wm_is_digit(task, each), wm_is_space(task, each),
                  wm_is_word(task, each));
    }
    for (wm_bytes word; wm_next_unicode_word(task, &text, &word);) {
        wm_append(task, &words, word);
        wm_append(task, &words, " ");
    }
    wm_printf(task, "|%x|%x\n", wm_built(&again), wm_built(&words));
}

WM_JOB(.map = show);
