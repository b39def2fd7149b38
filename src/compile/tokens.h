/* Cuts a job's preprocessed text into C's tokens, closely enough to tell names, strings and
 * brackets apart. */
#ifndef WM_COMPILE_TOKENS_H
#define WM_COMPILE_TOKENS_H

#include "base/names.h"

/* Adds each string that stands among the arguments of a function whose name starts so. */
void wm__list_string_arguments(const char *text, const char *function, wm__name_set *strings);

/* Appends the text, with `a.b <` as `(a.b) <` in the heads of for loops. NVRTC takes that for a
 * template there if any type is called b. */
void wm__append_for_nvrtc(wm__buffer *unit, const char *text);

#endif
