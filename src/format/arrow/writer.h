/* Makes an Arrow stream of the pairs or lines in a temporary file. */
#ifndef WM_FORMAT_ARROW_WRITER_H
#define WM_FORMAT_ARROW_WRITER_H

#include "base/fs/scratch.h"
#include "format/arrow/fields.h"
#include "format/types.h"

/* Takes the file over, also if it fails. The types are NULL for lines. `columns` has their names.
 */
wm_status wm__write_arrow(wm__scratch *file, const wm__type *key_type, const wm__type *value_type,
                          const wm__field *columns, bool as_binary, ArrowArrayStream *stream);

#endif
