/* Works out how a table is written, from its first rows: CSV and its like, or JSON.
 *
 * Each way to read those rows is tried. Where two fit and give different rows, that is an error
 * which names the flag. Jobs hold every later row to the way that was found: see job/table/table.h.
 */
#ifndef WM_FORMAT_TABLE_H
#define WM_FORMAT_TABLE_H

#include "format/source.h"
#include "format/text.h"
#include "job/cells.h"

/* What the user has settled. Zeros leave a matter open. */
typedef struct {
    uint64_t header_line; /* From 1; 0 if there is no header; UINT64_MAX to look for it. */
    char separator, decimal;
    uint8_t quoting;         /* A wm__quoting. */
    uint8_t blanks;          /* A wm__blanks. */
    uint8_t repeated_header; /* A wm__repeated_header. */
    uint8_t json;            /* A wm__json_layout. */
    bool has_row_names, has_trailing_separator, fills_rows;
    wm__strings missing;

    /* No flag sets this: rows are lines of any width, with no header, and tabs unless there are
     * none. Such is a job's own output. */
    bool is_ragged;
} wm__table_options;

typedef struct {
    wm__buffer head;      /* A wm__table_head, with all that it points to. */
    uint64_t lines;       /* Those that the source has been moved past. */
    uint64_t title_rows;  /* Among them. */
    uint64_t probe_bytes; /* Not 0 if there is only a header, which the source is then left at. */
} wm__table_start;

/* Fills in the format, and moves the source to the first row. */
wm_status wm__open_table(wm__source *source, const wm__table_options *options,
                         wm__text_format *format, wm__table_start *start);
/* For JSON, and for records that are not lines. */
wm_status wm__make_bare_head(const wm__table_options *options, wm__table_head top,
                             wm__buffer *head);

#endif
