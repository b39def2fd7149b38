/* Holds each row of a table to the dialect that the host has found for its file. */
#ifndef WM_JOB_TABLE_ROWS_H
#define WM_JOB_TABLE_ROWS_H

#include "json.h"
#include "task/record.h"
#include "warc_rows.h"

// A row is walked once, to check it. That leaves where its cells start: each one's, or in a wide
// row those of every 2^`shift`. A row of JSON leaves its members, once a field is asked for.
struct wm__row {
    static constexpr uint32_t most_starts = wm__on_gpu ? 32 : 512;
    const wm__table_head *head;
    wm_bytes text;
    uint32_t cells, shift;
    uint32_t next_cell, next_start; // After the cell that was read last.
    bool has_quotes;
    wm__json_index json; // No members until the row is checked.
    uint32_t json_lookups, *json_slots;
    union {
        uint32_t starts[most_starts];
        wm__warc_record warc;
        wm__json_member members[wm__on_gpu ? 24 : 128];
    };
};

// The row that map has been called for, if there is one.
template <bool Table = WM__FIELDS.table> static inline wm__row *wm__own_row(wm_task *task) {
    if constexpr (Table)
        return ((wm__row_link<Table> &)task->table).row;
    return nullptr;
}

static inline wm__row *wm__row_of(wm_task *task) {
    if (wm__row *row = wm__own_row(task))
        return row;
    wm__fail_with(task, "only map has fields, and only with .table = true in WM_JOB");
}

static inline bool wm__is_text_of(const wm__row *row, wm_bytes text) {
    return row && text.data == row->text.data && text.size == row->text.size;
}

// Of CSV or WARC, whose fields are all texts.
static inline bool wm__has_cells(const wm__table_head *head) {
    return head->dialect.separator || head->is_warc;
}

static inline const wm__table_head *wm__head_of(wm_task *task) {
    return wm__row_of(task)->head;
}

static inline wm__cells wm__cells_of(wm_bytes row, const wm__table_head *head) {
    return {row.data, row.data + row.size, head->dialect, true};
}

// An object of a JSON array has what stood between it and the next.
static inline wm_bytes wm__bare_row(const wm__table_head *head, wm_bytes record) {
    for (; head->has_objects && record.size; record.size--)
        if (char last = record.data[record.size - 1];
            !wm__is_blank(last) && last != ',' && last != '[' && last != ']')
            break;
    return record;
}

struct wm__row_shape {
    uint32_t cells, first_broken;
    bool is_empty, has_quotes, ends_in_separator;
};

WM__CELL_FUNCTION wm__row_shape wm__index_cells_as(wm__row *row, wm__dialect dialect) {
    wm__row_shape shape = {0, 0, true, false, false};
    const wm_bytes text = row->text;
    const uint32_t shift = row->shift;
    wm__cells cells = {text.data, text.data + text.size, dialect, true};
    wm__cell cell;
#pragma unroll 1
    do {
        if (!(shape.cells & ((1u << shift) - 1)) && shape.cells >> shift < row->most_starts)
            row->starts[shape.cells >> shift] = (uint32_t)(cells.next - text.data);
        wm__next_cell(&cells, &cell);
        shape.cells++;
        if (cell.is_broken && !shape.first_broken)
            shape.first_broken = shape.cells;
        shape.is_empty = shape.is_empty && !cell.is_broken && !wm_trim({cell.text, cell.size}).size;
        shape.has_quotes |= cell.is_quoted;
    } while (cells.has_more);
    shape.ends_in_separator = !cell.is_quoted && !wm_trim({cell.text, cell.size}).size;
    row->cells = shape.cells;
    row->has_quotes = shape.has_quotes;
    return shape;
}

WM__OUT_OF_LINE static wm__row_shape wm__index_any_cells(wm__row *row) {
    return wm__index_cells_as(row, row->head->dialect);
}

// On the CPU the usual dialect gets a loop of its own. For a GPU that only adds time to compile.
static inline wm__row_shape wm__index_cells(wm__row *row) {
    const wm__dialect dialect = row->head->dialect;
    while ((row->head->columns + 1) >> row->shift >= row->most_starts)
        row->shift++;
    if constexpr (wm__on_gpu)
        return wm__index_cells_as(row, dialect);
    else
        return dialect.quoting == WM__DOUBLED_QUOTES
                   ? wm__index_cells_as(row, {dialect.separator, WM__DOUBLED_QUOTES})
                   : wm__index_any_cells(row);
}

static inline uint32_t wm__width_of(const wm__table_head *head) {
    return head->columns + head->has_row_names + head->needs_trailing_separator;
}

static inline bool wm__has_right_width(const wm__table_head *head, wm__row_shape shape) {
    const uint32_t named = head->columns + head->has_row_names;
    if (shape.cells > named)
        return shape.cells == named + 1 && head->allows_trailing_separator &&
               shape.ends_in_separator;
    return head->fills_rows || shape.cells == wm__width_of(head);
}

WM__OUT_OF_LINE static wm_bytes wm__describe_misfit(wm_task task, const wm__table_head *head,
                                                    wm__row_shape shape) {
    const uint32_t width = wm__width_of(head);
    if (shape.first_broken)
        return wm_format(&task,
                         "field %d goes on after its closing quote; inside quotes, write a quote "
                         "twice, or add --csv-quotes backslash or --csv-quotes none",
                         shape.first_broken);
    const wm_bytes remedy =
        shape.cells < width ? "add --fill-rows if fields may be left out at the end"
        : shape.cells > width + 1
            ? "quote a field that holds the separator, or give the --header-line"
        : shape.ends_in_separator
            ? "quote a field that holds the separator, or add --trailing-separator"
            : "quote a field that holds the separator, or add --row-names if "
              "the first field has no column";
    return wm_format(&task, "the row has %d field%s, but the %s %d; %s", shape.cells,
                     shape.cells == 1 ? "" : "s",
                     width == head->columns ? "header has" : "first rows have", width, remedy);
}

// To set a row aside is safe only if none of its lines could be a good row.
[[noreturn]] WM__OUT_OF_LINE static void wm__refuse_row(wm_task task, const wm__table_head *head,
                                                        wm_bytes row, wm__row_shape shape) {
    const wm_bytes cause = wm__describe_misfit(task, head, shape);
    const uint32_t lines = wm__read_plainly(row.data, row.size, head->dialect.separator, 0).lines;
    if (lines < 2)
        wm_reject(&task, "%s", cause);
    wm_fail(&task,
            "%s. Its quotes join %d lines, which may hold good rows, so it cannot be skipped",
            cause, lines);
}

// The first rows had no quotes, so the file may be one in which a quote is text.
WM__OUT_OF_LINE static void wm__check_first_quotes(wm_task task, const wm__table_head *head,
                                                   wm_bytes row, wm__row_shape shape) {
    const wm__plain_lines plain =
        wm__read_plainly(row.data, row.size, head->dialect.separator, wm__width_of(head));
    bool differs = plain.lines > 1;
    wm__cells cells = wm__cells_of(row, head);
    const bool has_tabs = head->dialect.separator == '\t' && (head->columns > 1 || head->is_ragged);
    for (wm__cell cell; has_tabs && wm__next_cell(&cells, &cell);)
        differs |= wm__is_needlessly_quoted(head->dialect, cell);
    if (differs && (plain.fitting == plain.lines || !wm__has_right_width(head, shape)))
        wm__fail_with(&task, "the quotes here could enclose a field, or could be text like any "
                             "other; add --csv-quotes double for the first, or --csv-quotes none");
}

// `cat` leaves the byte order mark of each file but the first.
WM__OUT_OF_LINE static bool wm__repeats_header(wm_task task, const wm__table_head *head,
                                               wm_bytes row) {
    if (row.size == head->header.bytes + 3 && wm_starts_with(row, "\xef\xbb\xbf"))
        wm__skip(&row, 3);
    if (head->repeated_header == WM__KEEP_REPEATS ||
        !wm_equal(row, wm__spanned((const char *)head, head->header)))
        return false;
    if (head->repeated_header != WM__SKIP_REPEATS)
        wm__fail_with(&task, "this row could repeat the header, or be data; add --repeated-header "
                             "skip for the first, or --repeated-header keep");
    wm_count(&task, "Repeated headers", 1);
    return true;
}

static inline void wm__index_json(wm_task *task, wm__row *row, wm__at_damage at_damage) {
    if (row->json.members)
        return;
    row->json = {row->members, 0, sizeof row->members / sizeof *row->members};
    row->json_lookups = 0;
    row->json_slots = nullptr;
    wm__find_json(*task, row->text, "", at_damage, &row->json);
}

// False for a row that map is spared.
static inline bool wm__check_row(wm_task *task, wm__row *row) {
    const wm__table_head *head = row->head;
    row->text = wm__bare_row(head, row->text);
    const wm_bytes text = row->text;
    // A damaged object's braces may have taken in good ones.
    if (head->has_objects && text.size)
        wm__index_json(task, row, WM__STOP_AT_DAMAGE);
    if (head->is_warc) {
        row->warc = wm__check_warc_record(*task, text);
        // Printed with a line ending, the row is the record as it was.
        row->text.size -= text.data[text.size - 1] == '\n';
    }
    // The host could not set a damaged row aside, or say where it is from.
    if constexpr (wm__writes_table)
        if (task->args->has_rows && !wm__has_cells(head) && wm_trim(text).size)
            wm__index_json(task, row, WM__REJECT_DAMAGE);
    if (!head->dialect.separator)
        return wm_trim(text).size;
    if (head->has_no_rows ||
        (head->is_ragged && (head->dialect.quoting == WM__NO_QUOTES ||
                             wm__find_byte(text.data, text.size, '"') == text.size)))
        return text.size;
    if (text.size - head->header.bytes <= 3 && wm__repeats_header(*task, head, text))
        return false;
    const wm__row_shape shape = wm__index_cells(row);
    if (shape.is_empty && !head->is_ragged)
        return false;
    if (shape.first_broken || !(head->is_ragged || wm__has_right_width(head, shape)))
        wm__refuse_row(*task, head, text, shape);
    if (shape.has_quotes && head->assumes_quotes)
        wm__check_first_quotes(*task, head, text, shape);
    return true;
}

template <class = void> WM__OUT_OF_LINE static wm_bytes wm__warc_as_json(wm_task task);

// A file with no rows gets one call, whose fields are all absent, so that a column which it lacks
// is still an error. The engine drops the call, as it would a bad record.
template <bool Table, class Map>
WM__IN_LINE static void wm__map_row(wm_task *task, wm_bytes record, Map map) {
    wm__row row;
    ((wm__row_link<Table> &)task->table).row = &row;
    row.text = record;
    row.json.members = nullptr;
    if (wm__has_columns(task)) {
        row.head = (const wm__table_head *)task->args->columns;
    } else {
        row.has_quotes = false;
        row.cells = row.shift = row.next_cell = row.next_start = 0;
        row.head = (const wm__table_head *)(task->args->text + wm__find_segment(task)->head);
    }
    if (wm__has_columns(task) || wm__check_row(task, &row))
        map(wm__writes_table && row.head->is_warc && task->args->has_rows ? wm__warc_as_json(*task)
                                                                          : row.text);
    if (row.head->has_no_rows)
        wm__fail_with(task, "");
}

#endif
