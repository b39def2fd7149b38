/* Finds a reading's header and the width of its rows.
 *
 * A wrong header is soon found out, since jobs ask for columns by name. Rows that are skipped above
 * it never are, so only what could not be data counts as a title. */
#include "format/table/reading.h"

#include "base/common.h"

#include <stdio.h>

enum { MOST_TITLES = 50, ROWS_UNDER_A_HEADER = 8 };

static bool is_comment(const wm__table_reading *as, size_t row) {
    return as->sample->text[as->rows[row].start] == '#';
}

// Allows for a trailing separator on either.
static bool are_as_wide(const wm__sample_row *a, const wm__sample_row *b) {
    return a->cells == b->cells || a->cells + b->ends_in_separator == b->cells ||
           b->cells + a->ends_in_separator == a->cells;
}

bool wm__heads_numbers(const wm__table_reading *as, size_t row, size_t least) {
    wm__cells names = wm__cells_in(as, row), below[ROWS_UNDER_A_HEADER];
    size_t count = 0;
    for (; count < ROWS_UNDER_A_HEADER && row + 1 + count < as->nrows &&
           are_as_wide(&as->rows[row], &as->rows[row + 1 + count]);
         count++)
        below[count] = wm__cells_in(as, row + 1 + count);
    for (wm__cell name, cell; wm__next_cell(&names, &name);) {
        size_t classes[WM__A_WORD + 1] = {0};
        for (size_t i = 0; i < count; i++)
            classes[wm__next_cell(&below[i], &cell) ? wm__classify_cell(cell) : WM__NO_VALUE] +=
                !classes[WM__A_WORD];
        if (wm__classify_cell(name) == WM__A_WORD && classes[WM__A_NUMBER] >= least)
            return true;
    }
    return false;
}

static bool share_a_name(const wm__table_reading *as, size_t title, size_t header) {
    enum { MOST_COMPARED = 64 };
    wm__cells cells = wm__cells_in(as, title);
    wm__cell cell, name;
    for (int i = 0; i < MOST_COMPARED && wm__next_cell(&cells, &cell); i++) {
        cell = wm__trim_cell(cell);
        for (wm__cells names = wm__cells_in(as, header);
             cell.size && wm__next_cell(&names, &name);) {
            name = wm__trim_cell(name);
            if (name.size == cell.size && strncasecmp(name.text, cell.text, cell.size) == 0)
                return true;
        }
    }
    return false;
}

// A row of one cell, or a comment, is no row of the table. One other row may be a title if it
// stands apart or has another width. Several must stand apart, be narrower, and not be a table
// themselves.
static bool could_be_titles(const wm__table_reading *as, size_t header) {
    const wm__sample_row *names = &as->rows[header];
    size_t count = 0;
    bool are_apart = names->follows_gap, are_narrower = true, is_table = false, is_as_wide = false;
    for (size_t row = header; row--; are_apart |= !count && as->rows[row].follows_gap) {
        if (as->rows[row].used < 2 || is_comment(as, row))
            continue;
        count++;
        // The row under a header may lack its last values.
        is_as_wide = as->rows[row].used == names->used ||
                     (as->rows[row].used > names->used && are_as_wide(&as->rows[row], names));
        are_narrower &= as->rows[row].used < names->used;
        is_table |= wm__heads_numbers(as, row, 2) || share_a_name(as, row, header);
    }
    return count < 2 ? are_apart || !is_as_wide : are_apart && are_narrower && !is_table;
}

// A writer of CSV puts no quotes around a value for its "|" or ";". Commas need more to raise a
// doubt: titles that outnumber the rows.
bool wm__could_be_one_column(const wm__table_reading *as) {
    const bool are_mostly_titles = as->titles > wm__max(as->nrows - as->first_row, 1);
    const char separator = as->dialect.separator;
    if (!as->titles || separator == '\t' || (separator == ',' && !are_mostly_titles))
        return false;
    if (is_comment(as, 0) || as->rows[as->titles].follows_gap ||
        wm__heads_numbers(as, as->titles, 1))
        return false;
    for (size_t row = 0; row < as->nrows; row++)
        if (as->rows[row].cells > 1 && (row < as->titles || as->rows[row].quoted))
            return false;
    return true;
}

static uint32_t commonest_width(const wm__table_reading *as, size_t from) {
    size_t most = 0;
    uint32_t width = 0;
    for (size_t row = from; row < as->nrows && most < as->nrows - row; row++) {
        size_t count = 0;
        for (size_t other = row; other < as->nrows; other++)
            count += as->rows[other].cells == as->rows[row].cells;
        width = count > most ? as->rows[row].cells : width;
        most = wm__max(most, count);
    }
    return width;
}

static bool has_only_words(const wm__table_reading *as, size_t row) {
    wm__cells cells = wm__cells_in(as, row);
    for (wm__cell cell; wm__next_cell(&cells, &cell);)
        if (wm__classify_cell(cell) == WM__A_NUMBER)
            return false;
    return true;
}

// R quotes the names of its rows, or else numbers them.
static bool have_row_names(const wm__table_reading *as) {
    bool are_quoted = as->rows[as->titles].quoted == as->columns;
    bool are_numbered = as->nrows - as->first_row > 1;
    for (size_t row = as->first_row; row < as->nrows; row++) {
        wm__cells cells = wm__cells_in(as, row);
        wm__cell first = {.text = ""};
        char number[32];
        const size_t size = (size_t)snprintf(number, sizeof number, "%zu", row - as->first_row + 1);
        wm__next_cell(&cells, &first);
        are_quoted &= first.is_quoted;
        are_numbered &= first.size == size && memcmp(first.text, number, size) == 0;
    }
    return are_quoted || are_numbered;
}

static bool fits(const wm__table_reading *as, const wm__sample_row *row) {
    const wm__table_options *options = as->sample->options;
    const uint32_t width = wm__row_width(as);
    if (row->is_broken)
        return false;
    if (options->has_trailing_separator && row->cells == width + 1)
        return row->ends_in_separator;
    if (row->cells < width)
        return options->fills_rows;
    return row->cells == width && (row->ends_in_separator || !as->has_trailing_separator);
}

static bool repeats_header(const wm__table_reading *as, const wm__sample_row *row) {
    const wm__sample_row *header = &as->rows[as->titles];
    const char *text = as->sample->text;
    const size_t size = header->end - header->start;
    return as->first_row > as->titles && row->end - row->start == size &&
           memcmp(text + row->start, text + header->start, size) == 0;
}

static void count_misfits(wm__table_reading *as) {
    as->misfits = as->rows[as->titles].is_broken && as->first_row > as->titles;
    for (size_t row = as->first_row; row < as->nrows; row++)
        as->misfits += !fits(as, &as->rows[row]) && !repeats_header(as, &as->rows[row]);
}

// A cell more or less is part of the dialect only if every row agrees.
static void take_header(wm__table_reading *as, size_t header) {
    const wm__table_options *options = as->sample->options;
    const wm__sample_row *names = &as->rows[header];
    const size_t data = as->nrows - header - 1;
    size_t wider = 0, trailing = 0, trimmed = 0, repeats = 0;
    as->titles = header;
    as->first_row = header + 1;
    as->columns = names->cells;
    for (const wm__sample_row *row = names + 1; row <= names + data; row++) {
        repeats += repeats_header(as, row);
        wider += row->cells == names->cells + 1;
        trailing += row->cells == names->cells + 1 && row->ends_in_separator;
        trimmed += row->cells == names->cells - 1;
    }
    const size_t all = data > repeats ? data - repeats : SIZE_MAX;
    as->columns -= names->ends_in_separator && (trimmed == all || options->has_trailing_separator);
    as->has_trailing_separator =
        trailing == all && !options->has_row_names && !options->has_trailing_separator;
    as->has_row_names =
        options->has_row_names || (wider == all && trailing != all && have_row_names(as));
    count_misfits(as);
}

static size_t choose_header(wm__table_reading *as) {
    const size_t end = wm__min(as->nrows, MOST_TITLES + 1);
    size_t first = 0;
    while (first < end && as->rows[first].used < 2)
        first++;
    if (first == end)
        return 0;
    take_header(as, first);
    const bool is_borne_out = 2 * as->misfits <= as->nrows - as->first_row;
    const uint32_t width = is_borne_out ? 0 : commonest_width(as, first + 1);
    for (size_t row = first; row < end; row++) {
        if (as->rows[row].used < 2)
            continue;
        const bool heads_numbers = wm__heads_numbers(as, row, 1);
        const bool heads_words =
            as->rows[row].cells == width && row + 1 < as->nrows && has_only_words(as, row);
        if (!heads_numbers && !heads_words)
            continue;
        // A title may stand over numbers too, if the header has years for names.
        if (could_be_titles(as, row) && !(is_comment(as, row) && !is_borne_out))
            return row;
        if (row == first || !is_comment(as, row))
            break;
    }
    return first;
}

void wm__place_header(wm__table_reading *as) {
    const wm__table_options *options = as->sample->options;
    as->titles = as->first_row = as->misfits = as->columns = 0;
    as->has_row_names = as->has_trailing_separator = false;
    if (!as->nrows)
        return;
    if (options->header_line) {
        take_header(as, options->header_line == UINT64_MAX ? choose_header(as) : 0);
        return;
    }
    as->columns = commonest_width(as, 0);
    count_misfits(as);
}
