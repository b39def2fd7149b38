// Lists the files that hold each word, in order of their names, with how often.
// Prints word TAB file:count TAB file:count ...
#include <warpmill/job.h>

typedef struct {
    wm_bytes word, file;
} place;

WM_PAIRS(place, int64_t);

static void note_words(wm_task *task, wm_bytes line) {
    for (place found = {"", wm_file_name(task)}; wm_next_word(&line, &found.word);)
        wm_emit(task, found, 1);
}

// The group is one word, and has a sum for each file.
static void list_files(wm_task *task, place found, wm_values *counts) {
    wm_printf(task, "%s", found.word);
    for (int64_t count; wm_next_pair(counts, &found, &count);)
        wm_printf(task, "\t%s:%d", found.file, count);
    wm_printf(task, "\n");
}

WM_JOB(.map = note_words, .combine = wm_sum, .reduce = list_files, .group_fields = 1);
