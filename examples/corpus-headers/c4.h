// C4's rules (Raffel and others, 2020). The lines that it would remove stay in the row, but their
// sentences do not count.
#include "words.h"

WM_REGEX(boilerplate,
         "(?i)javascript|terms of use|privacy policy|cookie policy|uses? (?:of )?cookies");
WM_REGEX(placeholder, "(?i)lorem ipsum|\\{");
WM_REGEX(terminal, "[.?!\"'”。？！।؟]");
WM_REGEX(sentence_end, "(?U)[.?!।؟]+[\"'”)]*\\s+\\S|[。？！]+[^。？！]");

static bool ends_sentence(wm_task *task, wm_bytes line) {
    size_t last = line.size - 1;
    while (last && (line.data[last] & 0xc0) == 0x80)
        last--;
    return wm_has_match(task, terminal, wm_slice(line, last, line.size)) && !ends_in_ellipsis(line);
}

static bool has_enough_words(wm_task *task, wm_bytes line) {
    double least = wm_param_double(task, "min_line_words", 3), words = 0;
    for (word each; words < least && next_word(task, &line, &each);)
        words++;
    return words >= least;
}

static int64_t count_sentences(wm_task *task, wm_bytes line) {
    wm_matches ends = wm_find_matches(task, sentence_end, line);
    int64_t count = 1;
    while (wm_next_match(&ends, NULL))
        count++;
    return count;
}

static const char *check_c4(wm_task *task, wm_bytes text) {
    double enough = wm_param_double(task, "min_sentences", 5), sentences = 0;
    bool needs_terminal = wm_param_int(task, "needs_terminal", 1), follows_blank;
    for (wm_bytes line; next_line(&text, &line, &follows_blank);) {
        if ((needs_terminal && !ends_sentence(task, line)) || !has_enough_words(task, line))
            continue;
        if (wm_has_match(task, placeholder, line))
            return "placeholder";
        if (sentences < enough && !wm_has_match(task, boilerplate, line))
            sentences += (double)count_sentences(task, line);
    }
    return below(task, sentences, "min_sentences", enough);
}
