/* For a job with .same_columns: holds each file of an input to the names of the first. */
#ifndef WM_ENGINE_INPUT_SAME_COLUMNS_H
#define WM_ENGINE_INPUT_SAME_COLUMNS_H

#include "engine/input/splits.h"
#include "format/arrow/fields.h"

/* From any thread. A table with no columns of its own, such as JSON, passes. */
wm_status wm__check_text_columns(wm__splitter *splitter, const char *file, const wm__buffer *head);
wm_status wm__check_typed_columns(wm__splitter *splitter, const char *file, const wm__field *root);

#endif
