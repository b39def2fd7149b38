/* Lays slices of Arrow batches out as one table, as job/cells.h describes it. Values that already
 * lie as they must are not copied until the table is read. */
#ifndef WM_FORMAT_ARROW_LAYOUT_H
#define WM_FORMAT_ARROW_LAYOUT_H

#include "format/arrow/reader.h"

enum { WM__HEAD_AT = WM__SHORTCUTS * sizeof(wm__shortcut) };

typedef struct {
    wm__buffer pieces;
    uint64_t bytes, longest_text;
    uint32_t longest_edges; /* Where the edges of the column with that text lie, from the head. */
    size_t next_piece, next_byte; /* Where reading has got to. */
} wm__arrow_layout;

/* From any thread. The slices must outlast it. `decimal` is the mark of numbers that are text.
 * Free it even after a failure. */
wm_status wm__lay_out_arrow(const wm__arrow_reader *reader, const wm__buffer *slices, char decimal,
                            wm__arrow_layout *layout);
/* Copies the layout's next bytes. */
wm_status wm__read_arrow_layout(void *context, char *to, size_t size);
void wm__arrow_layout_free(wm__arrow_layout *layout);

#endif
