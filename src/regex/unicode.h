/* Named sets of characters, and letter case. Unicode's tables are PCRE2's, found by matching. */
#ifndef WM_REGEX_UNICODE_H
#define WM_REGEX_UNICODE_H

#include "base/buffer.h"

/* `all` is a text of every character, which these make when they first need it. Free it. */

/* Fills an empty set for Java's \p{name}. False if there is no such property. */
bool wm__re_property(wm__buffer *all, const char *name, bool any_case, wm__buffer *set);
/* Fills an empty set for what (?U) makes of \d, \s, \w or a POSIX name. False for any other. */
bool wm__re_unicode_set(wm__buffer *all, const char *name, wm__buffer *set);
/* Adds the other cases of every letter. */
void wm__re_fold_unicode(wm__buffer *all, wm__buffer *set);

/* Fills an empty set for \d, \h, \s, \v or \w. False for any other letter. */
bool wm__re_shorthand(uint32_t letter, wm__buffer *set);

#endif
