// Words and lines, as the rules for quality count them, and the rules' thresholds.
#ifndef CORPUS_WORDS_H
#define CORPUS_WORDS_H

#include "document.h"

// Each gives its parameter's name if the value is past it, and otherwise NULL.
static const char *above(wm_task *task, double value, const char *name, double usual) {
    return value > wm_param_double(task, name, usual) ? name : NULL;
}

static const char *below(wm_task *task, double value, const char *name, double usual) {
    return value < wm_param_double(task, name, usual) ? name : NULL;
}

static const char *either(const char *first, const char *second) {
    return first ? first : second;
}

static double share(int64_t part, int64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

// All that stands between spaces, punctuation included.
typedef struct {
    wm_bytes text;
    int64_t characters;
    bool has_letter;
} word;

static bool next_word(wm_task *task, wm_bytes *rest, word *found) {
    word own = {{rest->data, 0}, 0, false};
    for (uint32_t character; wm_next_character(rest, &character);) {
        if (!wm_is_space(task, character)) {
            own.text.size = rest->data - own.text.data;
            own.characters++;
            own.has_letter |= wm_is_letter(task, character);
        } else if (own.characters) {
            break;
        } else {
            own.text.data = rest->data;
        }
    }
    *found = own;
    return own.characters > 0;
}

// The next that is not blank, without the blanks around it. A blank line starts a paragraph.
static bool next_line(wm_bytes *rest, wm_bytes *line, bool *follows_blank) {
    *follows_blank = false;
    for (wm_bytes whole; wm_next_field(rest, '\n', &whole); *follows_blank = true) {
        *line = wm_trim(whole);
        if (line->size)
            return true;
    }
    return false;
}

static bool ends_in_ellipsis(wm_bytes line) {
    return wm_ends_with(line, "...") || wm_ends_with(line, "…");
}

#endif
