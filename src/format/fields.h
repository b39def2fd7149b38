/* Converts values of a fixed size from one layout to another, where nothing is lost. A layout is a
 * buffer of wm_value_fields, each with the count 1. */
#ifndef WM_FORMAT_FIELDS_H
#define WM_FORMAT_FIELDS_H

#include "base/buffer.h"
#include "format/types.h"

/* Both append to a layout. */
wm_status wm__add_fields(const wm_value_field *fields, size_t count, size_t value_bytes,
                         wm__buffer *layout);
wm_status wm__add_fields_of_type(const wm__type *of, wm__buffer *layout);

/* Fails unless some field has the size of `wanted`, and both or neither are floating. */
wm_status wm__find_field(const wm__buffer *layout, wm_value_field wanted);

typedef struct {
    wm__buffer steps;
    bool changes_nothing; /* Every field keeps its bytes and its place. */
} wm__conversion;

/* Free the steps even after a failure. */
wm_status wm__plan_conversion(const wm__buffer *from, const wm__buffer *to, wm__conversion *plan);
/* Of one value, which is the `row`th. `to` starts as zeros. */
wm_status wm__convert_value(const wm__conversion *plan, uint64_t row, const char *from, char *to);

#endif
