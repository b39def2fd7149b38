/* Arrow's schemas and arrays, each of which owns its memory: a consumer may keep a child and
 * release its parent. After a failure, one that has a release must be released. */
#ifndef WM_FORMAT_ARROW_NODES_H
#define WM_FORMAT_ARROW_NODES_H

#include "base/buffer.h"
#include "format/arrow/abi.h"

/* In both, the children are left to be made. */
wm_status wm__make_arrow_field(const char *format, const char *name, const wm__buffer *metadata,
                               size_t children, ArrowSchema *field);
wm_status wm__make_arrow_array(int buffers, size_t children, ArrowArray *array);

/* The mask counts only if the array has a null_count. The other buffers follow it. */
wm__buffer *wm__mask_of(const ArrowArray *array);
wm__buffer *wm__buffers_of(const ArrowArray *array);
wm_status wm__finish_arrow_array(ArrowArray *array, int64_t length);

#endif
