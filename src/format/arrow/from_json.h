/* Builds Arrow's arrays from JSON as to_json.h writes it. */
#ifndef WM_FORMAT_ARROW_FROM_JSON_H
#define WM_FORMAT_ARROW_FROM_JSON_H

#include "format/arrow/fields.h"
#include "format/json_values.h"

typedef struct {
    wm__json_cursor in; /* Its problem may also be a value that does not fit. */
    wm__buffer text;    /* The latest key, or the like. */
} wm__json_builder;

/* An empty array, as wm__export_field describes it. Release it even after a failure, if it can be.
 */
wm_status wm__begin_array(const wm__field *field, ArrowArray *array);
/* Takes the next value. A member that an object lacks is null. */
void wm__add_json(wm__json_builder *builder, const wm__field *field, ArrowArray *array);
wm_status wm__finish_array(ArrowArray *array);

#endif
