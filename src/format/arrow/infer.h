/* Finds the columns and types that hold some rows of JSON without loss. A field whose values have
 * no one type becomes text. */
#ifndef WM_FORMAT_ARROW_INFER_H
#define WM_FORMAT_ARROW_INFER_H

#include "format/arrow/fields.h"
#include "format/json_values.h"

/* `seen` starts as an empty struct in all of these. `hints` is the input's row, or NULL: a column
 * keeps its type there for as long as all its values fit that. */

/* Takes rows up to the end of the text, or up to the cursor's problem. `*row` is where the last
 * began. */
wm_status wm__observe_rows(wm__json_cursor *in, const wm__field *hints, wm__field *seen,
                           const char **row);

/* What has been seen, as bytes for the same program; and those added to another. */
void wm__pack_seen(const wm__field *seen, wm__buffer *bytes);
wm_status wm__merge_seen(const char **bytes, wm__field *seen);

/* Gives each field its type. */
wm_status wm__settle_types(wm__field *seen, const wm__field *hints);

#endif
