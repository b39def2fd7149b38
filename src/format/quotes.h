/* Where the rows of CSV end, by the rule of job/dialect.h. Positions are as in text.h. */
#ifndef WM_FORMAT_QUOTES_H
#define WM_FORMAT_QUOTES_H

#include "job/dialect.h"

size_t wm__first_row_ending(wm__dialect dialect, const char *text, size_t size, bool more);
/* In text that may start inside a row, it finds only the endings after a quote that must have
 * closed a cell. */
size_t wm__last_row_ending(wm__dialect dialect, const char *text, size_t size, bool starts_row);
/* For text that starts a row. */
bool wm__ends_in_quotes(wm__dialect dialect, const char *text, size_t size);

#endif
