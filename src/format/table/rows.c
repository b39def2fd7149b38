/* Cuts a sample into rows and cells, in one dialect. */
#include "format/table/reading.h"

#include "base/common.h"

#include <ctype.h>

enum { LEAST_ROWS = 8 };

wm__cells wm__cells_in(const wm__table_reading *as, size_t row) {
    const char *text = as->sample->text;
    return (wm__cells){text + as->rows[row].start, text + as->rows[row].end, as->dialect, true};
}

size_t wm__line_of(const wm__table_reading *as, size_t row) {
    return wm__count_lines(as->sample->text, as->rows[row].start) + 1;
}

wm__cell wm__trim_cell(wm__cell cell) {
    for (; cell.size && isspace((unsigned char)*cell.text); cell.size--)
        cell.text++;
    while (cell.size && isspace((unsigned char)cell.text[cell.size - 1]))
        cell.size--;
    return cell;
}

wm__cell_class wm__classify_cell(wm__cell cell) {
    bool has_digit = false;
    cell = wm__trim_cell(cell);
    if (wm__is_usual_missing(cell.text, cell.size))
        return WM__NO_VALUE;
    for (size_t at = 0; at < cell.size; at++) {
        const char byte = cell.text[at];
        const bool is_digit = isdigit((unsigned char)byte);
        const bool is_exponent = (byte == 'e' || byte == 'E') && has_digit && at + 1 < cell.size;
        if (!is_digit && !is_exponent && !(byte && strchr("+-.,:/ ", byte)))
            return WM__A_WORD;
        has_digit |= is_digit;
    }
    return has_digit ? WM__A_NUMBER : WM__A_WORD;
}

// The row is the one after the last.
static void count_cells(wm__table_reading *as) {
    wm__sample_row *row = &as->rows[as->nrows];
    wm__cells cells = wm__cells_in(as, as->nrows);
    for (wm__cell cell; wm__next_cell(&cells, &cell);) {
        const bool is_empty = !wm__trim_cell(cell).size;
        row->cells++;
        row->used = is_empty && !cell.is_broken ? row->used : row->cells;
        row->quoted += cell.is_quoted;
        row->is_broken |= cell.is_broken;
        row->ends_in_separator = is_empty && !cell.is_quoted;
    }
}

static size_t ending_bytes(const char *text, size_t size) {
    return size > 1 && text[size - 2] == '\r' && text[size - 1] == '\n' ? 2 : 1;
}

void wm__read_sample(const wm__table_sample *sample, wm__dialect dialect, wm__table_reading *as) {
    const wm__text_format format = {.csv = dialect};
    bool follows_gap = false;
    as->sample = sample;
    as->dialect = dialect;
    as->nrows = 0;
    as->needs_more = false;
    for (size_t at = sample->start; at < sample->size && as->nrows < WM__SAMPLE_ROWS;) {
        const char *text = sample->text + at;
        const size_t size = wm__first_ending(&format, text, sample->size - at, sample->more);
        const bool has_enough = as->nrows >= LEAST_ROWS;
        if (has_enough && at >= sample->start + WM__SAMPLE_BYTES)
            return;
        // A row that only lacks the rest of its line tells nothing about quotes.
        if (!size && sample->more) {
            as->needs_more = !has_enough || wm__first_line_ending(text, sample->size - at, true);
            return;
        }
        const size_t next = size ? at + size : sample->size;
        const size_t end = size ? next - ending_bytes(text, size) : next;
        as->rows[as->nrows] = (wm__sample_row){at, end, next, .follows_gap = follows_gap};
        count_cells(as);
        follows_gap = !as->rows[as->nrows].used;
        as->nrows += !follows_gap;
        at = next;
    }
    as->needs_more = sample->more && as->nrows < LEAST_ROWS;
}
