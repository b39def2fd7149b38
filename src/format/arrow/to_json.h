/* Arrow's values as JSON. A map is an object, whose keys are made texts. */
#ifndef WM_FORMAT_ARROW_TO_JSON_H
#define WM_FORMAT_ARROW_TO_JSON_H

#include "format/arrow/fields.h"

typedef struct {
    wm__buffer text;
    bool is_broken;            /* An array does not fit its field. */
    const wm__field *not_utf8; /* A field of strings that has had other bytes. */
} wm__json_printer;

/* `row` counts from the array's offset. The field must be readable. */
void wm__print_json(wm__json_printer *out, const wm__field *field, const ArrowArray *array,
                    uint64_t row);
/* About how many bytes that takes for some rows, without a look at each value. */
uint64_t wm__estimate_json(const wm__field *field, const ArrowArray *array, uint64_t first,
                           uint64_t rows);

#endif
