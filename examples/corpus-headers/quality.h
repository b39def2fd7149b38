// Gopher's rules for quality (Rae and others, 2021).
#include "words.h"

static int64_t occurrences(wm_bytes text, wm_bytes part) {
    int64_t count = 0;
    for (int64_t at; (at = wm_find(text, part)) >= 0; count++)
        text = wm_slice(text, at + part.size, text.size);
    return count;
}

// How many different ones it has, up to `enough`.
static int64_t count_stop_words(wm_task *task, wm_bytes text, double enough) {
    wm_bytes list = wm_param(task, "stop_words", "the,be,to,of,and,that,have,with");
    wm_tally unseen = {};
    int64_t count = 0;
    for (wm_bytes each; wm_next_field(&list, ',', &each);)
        wm_tally_add(task, &unseen, wm_trim(each), !wm_tally_get(&unseen, wm_trim(each)));
    for (wm_bytes each; (double)count < enough && wm_next_unicode_word(task, &text, &each);) {
        if (wm_tally_get(&unseen, each)) {
            wm_tally_add(task, &unseen, each, -1);
            count++;
        }
    }
    return count;
}

static const char *check_words(wm_task *task, wm_bytes text) {
    int64_t words = 0, characters = 0, with_letters = 0;
    wm_bytes rest = text;
    for (word each; next_word(task, &rest, &each); words++) {
        characters += each.characters;
        with_letters += each.has_letter;
    }
    int64_t ellipses = occurrences(text, "...") + occurrences(text, "…");
    const char *rule = below(task, (double)words, "min_words", 50);
    rule = either(rule, above(task, (double)words, "max_words", 100000));
    rule = either(rule, below(task, share(characters, words), "min_word_length", 3));
    rule = either(rule, above(task, share(characters, words), "max_word_length", 10));
    rule = either(rule, above(task, share(occurrences(text, "#"), words), "max_hashes", 0.1));
    rule = either(rule, above(task, share(ellipses, words), "max_ellipses", 0.1));
    return either(rule, below(task, share(with_letters, words), "min_letter_words", 0.8));
}

static const char *check_lines(wm_task *task, wm_bytes text) {
    int64_t lines = 0, bullets = 0, ellipses = 0;
    bool follows_blank;
    for (wm_bytes line; next_line(&text, &line, &follows_blank); lines++) {
        bullets += wm_starts_with(line, "•") || wm_starts_with(line, "-");
        ellipses += ends_in_ellipsis(line);
    }
    return either(above(task, share(bullets, lines), "max_bullet_lines", 0.9),
                  above(task, share(ellipses, lines), "max_ellipsis_lines", 0.3));
}

static const char *check_quality(wm_task *task, wm_bytes text) {
    double enough = wm_param_double(task, "min_stop_words", 2);
    const char *rule = either(check_words(task, text), check_lines(task, text));
    return rule ? rule
                : below(task, (double)count_stop_words(task, text, enough), "min_stop_words",
                        enough);
}
