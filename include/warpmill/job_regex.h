/* The part of job.h that matches regular expressions. docs/regex.md has their syntax.
 *
 *     WM_REGEX(setting, "(\\w+)=(\\d+)");
 *
 *     wm_matches matches = wm_find_matches(task, setting, line);
 *     for (wm_bytes match; wm_next_match(&matches, &match);)
 *         wm_emit(task, wm_match_group(&matches, 1), 1);
 */
#ifndef WARPMILL_JOB_REGEX_H
#define WARPMILL_JOB_REGEX_H

/* WM_REGEX(name, pattern) declares a constant of type wm_regex; up to 8. -D name=PATTERN replaces
 * the pattern, which is a string literal, or NULL to require that. */
#define WM_REGEX(name, pattern) WM__REGEX(name, pattern, __COUNTER__)
enum wm_regex : unsigned;

/* A search through one text. Make it with wm_find_matches, and use no copy of it. */
struct wm_matches;

/* Whether any part of the text matches. */
static bool wm_has_match(wm_task *task, wm_regex regex, wm_bytes text);

/* Starts a search. The text must stay as it is while the search is used. */
static wm_matches wm_find_matches(wm_task *task, wm_regex regex, wm_bytes text);
/* Finds the next match, as Java's Matcher.find does: matches do not overlap, and may be empty.
 * `match`, which may be NULL, gets a view into the text. False after the last. */
static bool wm_next_match(wm_matches *matches, wm_bytes *match);
/* A group of the latest match; 0 is all of it. Its `data` is NULL if it took no part, or there is
 * no match. The job fails if the pattern has no such group. */
static wm_bytes wm_match_group(wm_matches *matches, int64_t number);
static wm_bytes wm_match_group(wm_matches *matches, wm_bytes name);

/* The text with each match replaced, in scratch memory, or the text itself if it has none. In the
 * replacement, $1 or ${name} stands for a group, and a backslash makes the next byte plain. */
template <class = void>
static wm_bytes wm_replace_all(wm_task *task, wm_regex regex, wm_bytes text, wm_bytes replacement);

/* ---- Not an interface ---- */

struct wm__search {
    const struct wm__re_program *program;
    const char *text;
    uint32_t size, from; // The next match starts at `from` or later.
    uint32_t start, end; // The latest match.
    uint64_t overshoot;  // Bytes read beyond the ends of matches.
    uint32_t *memory, memory_words;
    uint32_t *doomed, ndoomed;
    // For PCRE2: valid UTF-8, which the positions above refer to, and where each byte came from.
    const char *original;
    const uint32_t *origins;
};

struct wm_matches {
    wm_task *wm__task;
    wm__search wm__state;
};

#define WM__REGEX(name, pattern, number)                                                           \
    template <> struct wm__numbered<number> {                                                      \
        static constexpr wm__role wm__is = WM__A_REGEX;                                            \
        static constexpr const char *wm__name = #name, *wm__pattern = pattern;                     \
    };                                                                                             \
    constexpr wm_regex name = (wm_regex)wm__count_before<WM__A_REGEX, number>()

#endif
