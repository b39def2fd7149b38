/* Lays slices of Arrow batches out as one table, as job/cells.h describes it. Values that already
 * lie as they must are not copied until the table is read. */
#ifndef WM_FORMAT_ARROW_LAYOUT_H
#define WM_FORMAT_ARROW_LAYOUT_H

#include "format/arrow/reader.h"
#include "format/arrow/wanted.h"

enum { WM__HEAD_AT = WM__SHORTCUTS * sizeof(wm__shortcut) };

typedef struct {
    const char *bytes;
    uint64_t start, size;
    bool is_owned;
} wm__layout_piece;

typedef struct {
    WM__ARRAY(wm__layout_piece) pieces;
    uint64_t bytes, longest_text;
    uint32_t longest_edges; /* Where the edges of the column with that text lie, from the head. */
    bool lacks_columns;     /* Some have not been asked for. */
} wm__arrow_layout;

/* From any thread. The slices must outlast it. `decimal` is the mark of numbers that are text.
 * Free it even after a failure. */
wm_status wm__lay_out_arrow(const wm__arrow_reader *reader, const wm__buffer *slices, char decimal,
                            wm__wanted_columns *wanted, wm__arrow_layout *layout);
void wm__arrow_layout_free(wm__arrow_layout *layout);

void wm__read_arrow_layout(const wm__arrow_layout *layout, uint64_t start, size_t size, char *to);
/* Into room for all of the layout: what serves every row, and what one row needs beside that. */
void wm__copy_arrow_head(const wm__arrow_layout *layout, char *table);
void wm__copy_arrow_row(const wm__arrow_layout *layout, uint64_t row, char *table);

#endif
