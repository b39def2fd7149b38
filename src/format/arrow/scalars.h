/* Arrow's numbers and times as the texts that wm_field gives, and back again exactly. */
#ifndef WM_FORMAT_ARROW_SCALARS_H
#define WM_FORMAT_ARROW_SCALARS_H

#include "format/arrow/fields.h"
#include "format/codecs/decoder.h"

enum { WM__SCALAR_TEXT_BYTES = 96, WM__MOST_SCALAR_BYTES = 32 };

static inline bool wm__is_moment(const wm__arrow_type *type) {
    return type->kind >= WM__DATE_CELLS;
}

/* Returns the end of the text. */
char *wm__print_scalar(const wm__arrow_type *type, const char *value, char *to);
/* False if the type cannot hold exactly what the text says; a double is the nearest one. A number
 * is valid JSON, and is followed by something else. */
bool wm__parse_scalar(const wm__arrow_type *type, wm__slice text, char *value);

#endif
