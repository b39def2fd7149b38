// Lists the files that hold each word, with how often.
// Prints word TAB file:count TAB file:count ...
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, wm_bytes);

static void note_words(wm_task *task, wm_bytes line) {
    wm_bytes file = wm_file_name(task);
    for (wm_bytes word; wm_next_word(&line, &word);)
        wm_emit(task, word, file);
}

// Values come in input order, so those of one file are side by side.
static void list_files(wm_task *task, wm_bytes word, wm_values *files) {
    wm_printf(task, "%s", word);
    wm_bytes next;
    for (bool more = wm_next_value(files, &next); more;) {
        wm_bytes file = next;
        int64_t count = 1;
        while ((more = wm_next_value(files, &next)) && wm_equal(next, file))
            count++;
        wm_printf(task, "\t%s:%d", file, count);
    }
    wm_printf(task, "\n");
}

WM_JOB(.map = note_words, .reduce = list_files);
