/* One way to read the first rows of a table, and how well that fits them. */
#ifndef WM_FORMAT_TABLE_READING_H
#define WM_FORMAT_TABLE_READING_H

#include "format/table.h"
#include "job/cells.h"

enum { WM__SAMPLE_ROWS = 200, WM__SAMPLE_BYTES = 64 << 10 };

typedef struct {
    const char *path, *text;
    size_t size;
    size_t start; /* Past any lines that the user, or Excel's sep=, has ruled out. */
    bool more;    /* The file goes on. */
    bool can_grow;
    const wm__table_options *options;
} wm__table_sample;

/* Rows of empty cells are left out. */
typedef struct {
    size_t start, end, next; /* `end` is before the line ending, and `next` after it. */
    uint32_t cells;
    uint32_t used;   /* The cells up to the last that is not empty. */
    uint32_t quoted; /* How many are. */
    bool is_broken;
    bool ends_in_separator;
    bool follows_gap;
} wm__sample_row;

typedef struct {
    const wm__table_sample *sample;
    wm__dialect dialect;
    wm__sample_row rows[WM__SAMPLE_ROWS];
    size_t nrows;
    bool needs_more; /* The sample ends too soon to judge it. */

    /* ---- header.c ---- */
    size_t titles;    /* The header, if there is one, is the row after them. */
    size_t first_row; /* Of data. */
    uint32_t columns;
    bool has_row_names, has_trailing_separator;
    size_t misfits;
} wm__table_reading;

/* ---- rows.c ---- */

void wm__read_sample(const wm__table_sample *sample, wm__dialect dialect, wm__table_reading *as);
wm__cells wm__cells_in(const wm__table_reading *as, size_t row);
/* The line of the file, from 1. */
size_t wm__line_of(const wm__table_reading *as, size_t row);
wm__cell wm__trim_cell(wm__cell cell);

typedef enum { WM__NO_VALUE, WM__A_NUMBER, WM__A_WORD } wm__cell_class;
/* Dates and times count as numbers. */
wm__cell_class wm__classify_cell(wm__cell cell);

/* ---- header.c ---- */

/* Fills in the rest of a reading. */
void wm__place_header(wm__table_reading *as);
/* Whether some column has a word in this row, and numbers in at least so many that follow. */
bool wm__heads_numbers(const wm__table_reading *as, size_t row, size_t least);
/* Whether the titles could as well be the name and the first values of the only column. */
bool wm__could_be_one_column(const wm__table_reading *as);
/* How many cells a row of data has. */
static inline uint32_t wm__row_width(const wm__table_reading *as) {
    return as->columns + as->has_row_names + as->has_trailing_separator;
}

/* ---- choose.c ---- */

/* Decides nothing if the reading then `needs_more`. */
wm_status wm__choose_reading(const wm__table_sample *sample, char separator,
                             wm__table_reading *best);

/* ---- head.c ---- */

wm_status wm__make_csv_head(const wm__table_reading *as, wm__buffer *head);

#endif
