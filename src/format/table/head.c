/* Settles the blanks and the decimal mark of a reading, and writes its wm__table_head. */
#include "format/table/reading.h"

#include "base/catalog.h"
#include "base/common.h"
#include "format/column_index.h"

#include <ctype.h>
#include <stdio.h>

// ---- Numbers ----

// What a column's cells allow. A column of addresses or dates allows neither mark, and is ignored.
enum { NOT_POINT = 1, NOT_COMMA = 2, NOT_EITHER = NOT_POINT | NOT_COMMA, HAS_MARKS = 4 };

// Blanks, and bytes that are not ASCII, may be a minus, a currency or what groups the digits.
static uint8_t marks_ruled_out(wm__cell cell) {
    char bare[64];
    size_t size = 0;
    cell = wm__trim_cell(cell);
    for (size_t at = 0; at < cell.size; at++) {
        const unsigned char byte = (unsigned char)cell.text[at];
        if (byte > 127 || isspace(byte))
            continue;
        if (size == sizeof bare || !(isdigit(byte) || (byte && strchr("+-.,eE", byte))))
            return 0;
        bare[size++] = (char)byte;
    }
    // A list, or a sentence, has a blank after its mark.
    if (wm__classify_cell((wm__cell){.text = bare, .size = size}) != WM__A_NUMBER ||
        memmem(cell.text, cell.size, ", ", 2) || memmem(cell.text, cell.size, ". ", 2))
        return 0;
    return (wm__fits_marks(bare, size, '.') ? 0 : NOT_POINT) |
           (wm__fits_marks(bare, size, ',') ? 0 : NOT_COMMA) |
           (memchr(bare, '.', size) || memchr(bare, ',', size) ? HAS_MARKS : 0);
}

static void weigh_row(wm__cells cells, uint8_t *ruled_out, uint32_t width) {
    wm__cell cell;
    for (uint32_t i = 0; i < width && wm__next_cell(&cells, &cell); i++)
        ruled_out[i] |= marks_ruled_out(cell);
}

static int gather_evidence(const uint8_t *ruled_out, uint32_t width) {
    int all = 0;
    for (uint32_t i = 0; i < width; i++)
        all |= (ruled_out[i] & NOT_EITHER) == NOT_EITHER ? 0 : ruled_out[i] & NOT_EITHER;
    return all;
}

// A mark that is unusual beside this separator may be that of a list, as in "12,34", or of a
// version. So it does not settle another column, in which 1.250 reads both ways.
static bool is_in_doubt(const wm__table_reading *as, int evidence, const uint8_t *ruled_out) {
    const int unusual = as->dialect.separator == ';' ? NOT_COMMA : NOT_POINT;
    return evidence == unusual && memchr(ruled_out, HAS_MARKS, wm__row_width(as));
}

// Where the sample's rows show nothing, the rest of its text may.
static void weigh_later_rows(const wm__table_reading *as, uint8_t *ruled_out, uint32_t width) {
    const wm__table_sample *sample = as->sample;
    const wm__text_format format = {.csv = as->dialect};
    const char *at = sample->text + as->rows[as->nrows - 1].next,
               *end = sample->text + sample->size;
    if (!memchr(at, '.', (size_t)(end - at)) && !memchr(at, ',', (size_t)(end - at)))
        return;
    for (size_t size; (size = wm__first_ending(&format, at, (size_t)(end - at), true)); at += size)
        weigh_row((wm__cells){at, at + size, as->dialect, true}, ruled_out, width);
}

static wm_status find_decimal_mark(const wm__table_reading *as, wm__table_head *top) {
    const uint32_t width = wm__row_width(as);
    uint8_t *ruled_out = calloc(width, 1);
    WM__TRY(wm__allocated(ruled_out));
    for (size_t row = as->first_row; row < as->nrows; row++)
        if (as->rows[row].cells == width)
            weigh_row(wm__cells_in(as, row), ruled_out, width);
    if (!gather_evidence(ruled_out, width))
        weigh_later_rows(as, ruled_out, width);
    int evidence = gather_evidence(ruled_out, width);
    evidence = is_in_doubt(as, evidence, ruled_out) ? NOT_EITHER : evidence;
    free(ruled_out);
    top->decimal = (char)(evidence == NOT_POINT ? ',' : evidence == NOT_COMMA ? '.' : 0);
    top->has_both_marks = evidence == NOT_EITHER;
    return WM_OK;
}

// ---- Blanks ----

typedef struct {
    size_t led, unled; // Of the cells after a separator that are not empty: with a blank, without.
    bool changes_words;
} blank_use;

static void survey_blanks(const wm__table_reading *as, size_t row, blank_use *use) {
    wm__cells cells = wm__cells_in(as, row);
    wm__cell cell;
    wm__next_cell(&cells, &cell);
    for (const char *start = cells.next; wm__next_cell(&cells, &cell); start = cells.next) {
        if (!cell.size && !cell.is_quoted)
            continue;
        *(*start == ' ' ? &use->led : &use->unled) += 1;
        use->changes_words |= !cell.is_quoted && wm__classify_cell(cell) == WM__A_WORD;
    }
}

// Blanks are padding if the first row has one after each separator.
static wm_status find_blanks(const wm__table_reading *as, wm__table_head *top) {
    blank_use first = {0}, rest = {0};
    survey_blanks(as, as->titles, &first);
    for (size_t row = as->titles + 1; row < as->nrows && !rest.unled; row++)
        survey_blanks(as, row, &rest);
    const bool has_header = as->first_row > as->titles;
    top->trims = first.led && !first.unled && (has_header || !rest.unled);
    if (top->trims || !has_header || rest.unled || !rest.changes_words)
        return WM_OK;
    return wm__fail(WM_EINPUT,
                    "%s, line %zu: the blanks after each separator could be padding, or part of "
                    "the fields; add --csv-blanks trim for the first, or --csv-blanks keep",
                    as->sample->path, wm__line_of(as, as->first_row));
}

// ---- The head ----

// A job that asks for columns by number would take such a row for their names, and lose it.
static wm_status check_is_header(const wm__table_reading *as) {
    wm__cells names = wm__cells_in(as, as->titles);
    bool are_numbers = true, has_own_number = false;
    size_t place = 1;
    for (wm__cell name; wm__next_cell(&names, &name); place++) {
        char number[32];
        const size_t size = (size_t)snprintf(number, sizeof number, "%zu", place);
        name = wm__trim_cell(name);
        are_numbers &= wm__classify_cell(name) == WM__A_NUMBER;
        has_own_number |= name.size == size && memcmp(name.text, number, size) == 0;
    }
    if (!are_numbers && (!has_own_number || wm__heads_numbers(as, as->titles, 1)))
        return WM_OK;
    const size_t line = wm__line_of(as, as->titles);
    return wm__fail(WM_EINPUT,
                    "%s, line %zu: this row of numbers could be the header, or data; add "
                    "--header-line %zu for the first, or --header-line 0",
                    as->sample->path, line, line);
}

// end_key compares the names as C strings.
static wm_status check_names_are_text(const wm__table_reading *as) {
    const wm__sample_row *header = &as->rows[as->titles];
    if (!memchr(as->sample->text + header->start, '\0', header->end - header->start))
        return WM_OK;
    return wm__fail(WM_EINPUT,
                    "%s, line %zu: the header has a NUL byte, so it is not text; save the table "
                    "as UTF-8, or add --header-line 0 if it has no header",
                    as->sample->path, wm__line_of(as, as->titles));
}

static wm__span add_text(wm__buffer *head, const char *text, size_t size) {
    const wm__span span = {(uint32_t)head->size, (uint32_t)size};
    wm__append(head, text, size);
    return span;
}

static wm__span add_name(wm__buffer *head, wm__dialect dialect, wm__cell name) {
    char *room = wm__reserve(head, name.size + 1);
    const wm__span span = {(uint32_t)head->size,
                           room ? (uint32_t)wm__unescape_cell(dialect, name, room) : 0};
    wm__resize(head, head->size + span.bytes);
    return span;
}

// Follows the name that was added last with what makes it the only such key: see wm__key_of.
static wm_status end_key(wm__buffer *head, wm__span name, uint32_t column, wm__catalog *keys) {
    WM__TRY(wm__buffer_status(head));
    for (bool is_first = true; wm__catalog_find(keys, wm__buffer_text(head) + name.start);
         is_first = false)
        WM__TRY(wm__allocated(is_first ? wm__appendf(head, "_%u", column + 1)
                                       : wm__append(head, "_", 1)));
    WM__TRY(
        wm__allocated(wm__catalog_entry(keys, wm__buffer_text(head) + name.start, sizeof(char *))));
    return wm__allocated(wm__append(head, "", 1));
}

static wm_status add_names(const wm__table_reading *as, wm__buffer *head) {
    wm__cells names = wm__cells_in(as, as->titles);
    wm__catalog keys = {0};
    wm_status status = WM_OK;
    for (uint32_t i = 0; i < as->columns && status == WM_OK; i++) {
        char number[16];
        wm__cell name = {number, (size_t)snprintf(number, sizeof number, "%u", i + 1), false, false,
                         false};
        if (as->first_row > as->titles)
            wm__next_cell(&names, &name);
        const wm__span span = add_name(head, as->dialect, wm__trim_cell(name));
        ((wm__span *)(head->data + sizeof(wm__table_head)))[i] = span;
        status = end_key(head, span, i, &keys);
    }
    wm__catalog_free(&keys);
    return status;
}

// Leaves room for the names of the columns.
wm_status wm__make_bare_head(const wm__table_options *options, wm__table_head top,
                             wm__buffer *head) {
    const size_t slots = sizeof top + top.columns * sizeof(wm__span);
    const size_t fixed = slots + wm__column_index_bytes(top.columns);
    WM__TRY(wm__allocated(wm__reserve(head, fixed)));
    memset(head->data, 0, fixed);
    top.slots = (uint32_t)slots;
    wm__resize(head, fixed);
    top.missing.start = (uint32_t)fixed;
    WM__FOR (spelling, options->missing)
        top.missing.bytes += add_text(head, *spelling, strlen(*spelling) + 1).bytes;
    top.decimal = (char)(options->decimal ? options->decimal : top.decimal);
    top.has_both_marks &= !options->decimal;
    top.is_ragged = options->is_ragged;
    memcpy(head->data, &top, sizeof top);
    return wm__buffer_status(head);
}

static bool shows_quotes(const wm__table_reading *as) {
    for (size_t row = as->titles; row < as->nrows; row++)
        if (as->rows[row].quoted)
            return true;
    return false;
}

// A row that repeats the names cannot be data where a name heads numbers.
static wm__repeated_header repeated_header_of(const wm__table_reading *as) {
    const wm__repeated_header given = as->sample->options->repeated_header;
    if (as->first_row == as->titles)
        return WM__KEEP_REPEATS;
    return given || !wm__heads_numbers(as, as->titles, 1) ? given : WM__SKIP_REPEATS;
}

wm_status wm__make_csv_head(const wm__table_reading *as, wm__buffer *head) {
    const wm__table_options *options = as->sample->options;
    const wm__sample_row *header = &as->rows[as->titles];
    wm__table_head top = {
        .columns = as->columns,
        .dialect = as->dialect,
        .assumes_quotes = !options->quoting && wm__has_quotes(as->dialect) && !shows_quotes(as),
        .trims = options->blanks == WM__TRIM_BLANKS,
        .has_row_names = as->has_row_names,
        .needs_trailing_separator = as->has_trailing_separator,
        .allows_trailing_separator = as->has_trailing_separator || options->has_trailing_separator,
        .fills_rows = options->fills_rows,
        .repeated_header = (uint8_t)repeated_header_of(as),
        .has_no_rows = as->first_row == as->nrows && !as->sample->more};
    WM__TRY(as->first_row > as->titles ? check_names_are_text(as) : WM_OK);
    WM__TRY(options->header_line == UINT64_MAX ? check_is_header(as) : WM_OK);
    WM__TRY(options->blanks || options->is_ragged ? WM_OK : find_blanks(as, &top));
    WM__TRY(options->decimal || options->is_ragged ? WM_OK : find_decimal_mark(as, &top));
    WM__TRY(wm__make_bare_head(options, top, head));
    WM__TRY(add_names(as, head));
    const size_t header_bytes = as->first_row > as->titles ? header->end - header->start : 0;
    const wm__span row = add_text(head, as->sample->text + header->start, header_bytes);
    WM__TRY(wm__buffer_status(head));
    wm__table_head *made = (wm__table_head *)head->data;
    made->header = row;
    wm__index_columns(made, made->slots);
    return WM_OK;
}
