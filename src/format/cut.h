/* Finds where to cut a source, from its position on, so that no record is divided. */
#ifndef WM_FORMAT_CUT_H
#define WM_FORMAT_CUT_H

#include "format/source.h"
#include "format/text.h"

/* The end of the last record that ends by `most`, or 0. Text follows `most`. A guess may lie
 * inside the quotes of a very long field. */
wm_status wm__find_last_end(wm__source *source, const wm__text_format *format, uint64_t most,
                            uint64_t *end, bool *is_guess);
/* The end of the first record, or 0 if that is longer than `most_bytes`. */
wm_status wm__find_first_end(wm__source *source, const wm__text_format *format, uint64_t most_bytes,
                             uint64_t *end);
/* `*end` is that of the source. Refuses a last record that lacks lines, a closing quote or an
 * array's bracket, and lowers `*end` past blank lines that make no record. */
wm_status wm__check_last_record(wm__source *source, const wm__text_format *format, uint64_t *end,
                                bool *is_guess);

#endif
