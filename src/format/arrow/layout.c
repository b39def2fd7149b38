#include "format/arrow/layout.h"

#include "base/common.h"
#include "format/arrow/cells.h"
#include "format/arrow/to_json.h"
#include "format/column_index.h"

#include <stdlib.h>

enum { ALIGNMENT = 16 };

static void add_piece(wm__arrow_layout *layout, const void *bytes, uint64_t size) {
    WM__PUSH(layout->pieces, {bytes, layout->bytes, size, false});
    layout->bytes += size;
}

// Frees the bytes if it fails.
static bool add_owned(wm__arrow_layout *layout, char *bytes, uint64_t size) {
    if (!bytes || !WM__PUSH(layout->pieces, {bytes, layout->bytes, size, true})) {
        free(bytes);
        return false;
    }
    layout->bytes += size;
    return true;
}

// Zeros, for the caller to fill in. NULL if there is no memory.
static void *add_room(wm__arrow_layout *layout, uint64_t size) {
    char *room = calloc(size + 1, 1);
    return add_owned(layout, room, size) ? room : NULL;
}

// Gives where the next piece starts, from the head.
static uint32_t align(wm__arrow_layout *layout) {
    static const char zeros[ALIGNMENT];
    add_piece(layout, zeros, -layout->bytes % ALIGNMENT);
    return (uint32_t)(layout->bytes - WM__HEAD_AT);
}

// One column of one slice, and the places of its rows in the arrays that all slices share.
typedef struct {
    wm__arrow_cells cells;
    uint64_t first, rows;
    char *present;
    uint32_t *edges;
} part;

static void mark_present(part *self) {
    uint64_t at;
    if (!self->cells.has_nulls)
        memset(self->present, 1, self->rows);
    for (uint64_t i = 0; self->cells.has_nulls && i < self->rows; i++)
        self->present[i] = wm__locate_cell(&self->cells, self->first + i, &at);
}

static wm_status add_numbers(part *self, wm__arrow_layout *layout) {
    wm__arrow_cells *cells = &self->cells;
    uint64_t width = cells->column->type.width, at;
    if (wm__are_in_order(cells, WM__IN_A_ROW)) {
        add_piece(layout, wm__cell_bytes(cells, cells->offset + self->first, &width),
                  self->rows * cells->column->type.width);
        return WM_OK;
    }
    char *values = add_room(layout, self->rows * width);
    for (uint64_t i = 0; values && i < self->rows; i++) {
        if (!wm__locate_cell(cells, self->first + i, &at))
            continue;
        const char *value = wm__cell_bytes(cells, at, &width);
        memcpy(values + i * width, value, width);
    }
    return wm__allocated(values);
}

static wm_status add_texts(part *self, wm__arrow_layout *layout) {
    wm__arrow_cells *cells = &self->cells;
    const bool are_in_order = wm__are_in_order(cells, WM__BY_OFFSETS);
    const char *first_text = NULL;
    uint64_t bytes = 0, size;
    for (uint64_t i = 0; i < self->rows; i++) {
        uint64_t at = cells->offset + self->first + i;
        const char *text = "";
        size = 0;
        if (are_in_order || wm__locate_cell(cells, self->first + i, &at))
            text = wm__cell_bytes(cells, at, &size);
        first_text = bytes ? first_text : text;
        self->edges[i + 1] = self->edges[0] + (uint32_t)(bytes += size);
        layout->longest_text = wm__max(layout->longest_text, size);
    }
    if (are_in_order || cells->is_broken) {
        add_piece(layout, first_text, bytes);
        return WM_OK;
    }
    char *texts = add_room(layout, bytes), *next = texts;
    for (uint64_t i = 0, at; texts && i < self->rows; i++) {
        if (!wm__locate_cell(cells, self->first + i, &at))
            continue;
        const char *text = wm__cell_bytes(cells, at, &size);
        next = mempcpy(next, text, size);
    }
    return wm__allocated(texts);
}

static wm_status add_json(const wm__arrow_reader *reader, part *self, wm__arrow_layout *layout) {
    wm__arrow_cells *cells = &self->cells;
    const wm__field *field = cells->column->field;
    const uint64_t own_offset = (uint64_t)cells->own->offset;
    wm__json_printer out = {0};
    wm__reserve(&out.text, wm__estimate_json(field, cells->own,
                                             cells->offset - own_offset + self->first, self->rows) /
                               8 * 9);
    for (uint64_t i = 0, at; i < self->rows; i++) {
        const size_t start = out.text.size;
        if (wm__locate_cell(cells, self->first + i, &at))
            wm__print_json(&out, field, cells->own, at - own_offset);
        self->edges[i + 1] = self->edges[0] + (uint32_t)out.text.size;
        layout->longest_text = wm__max(layout->longest_text, out.text.size - start);
    }
    cells->is_broken |= out.is_broken;
    WM__TRY(wm__allocated(add_owned(layout, out.text.data, out.text.size) && !out.text.failed));
    return out.not_utf8 ? wm__fail(WM_EINPUT,
                                   "in %s, a string of \"%.200s\" is not UTF-8, so it has no JSON; "
                                   "make that column binary",
                                   reader->name, out.not_utf8->name)
                        : WM_OK;
}

static wm_status add_column(const wm__arrow_reader *reader, const wm__arrow_column *column,
                            const wm__buffer *slices, wm__arrow_layout *layout,
                            wm__typed_column *placed) {
    const bool is_json = column->type.kind == WM__JSON_CELLS,
               is_text = is_json || column->type.kind == WM__TEXT_CELLS;
    uint64_t rows = 0;
    bool has_nulls = false;
    part each = {0};
    WM__EACH (const wm__arrow_slice, slice, *slices) {
        const wm__arrow_cells cells = wm__find_cells(column, &slice->batch->array);
        if (cells.is_broken)
            return wm__refuse_broken_batch(reader, column);
        rows += slice->rows;
        has_nulls |= cells.has_nulls;
    }
    if (has_nulls) {
        placed->present = align(layout);
        WM__TRY(wm__allocated((each.present = add_room(layout, rows)) != NULL));
    }
    placed->values = align(layout);
    if (is_text) {
        each.edges = add_room(layout, (rows + 1) * sizeof *each.edges);
        WM__TRY(wm__allocated(each.edges));
        placed->text = align(layout);
    }
    const uint64_t longest_before = layout->longest_text;
    WM__EACH (const wm__arrow_slice, slice, *slices) {
        each.cells = wm__find_cells(column, &slice->batch->array);
        each.first = slice->first;
        each.rows = slice->rows;
        if (has_nulls) {
            mark_present(&each);
            each.present += each.rows;
        }
        WM__TRY(is_json   ? add_json(reader, &each, layout)
                : is_text ? add_texts(&each, layout)
                          : add_numbers(&each, layout));
        if (each.cells.is_broken)
            return wm__refuse_broken_batch(reader, column);
        if (is_text)
            each.edges += each.rows;
    }
    if (layout->longest_text > longest_before)
        layout->longest_edges = placed->values;
    return WM_OK;
}

static uint32_t usual_cells(const wm__typed_column *column) {
    const bool is_whole = column->kind == WM__SIGNED_CELLS && !column->scale;
    if (column->width == 8 && column->kind == WM__FLOAT_CELLS)
        return WM__DOUBLE_CELLS;
    if (column->width == 8 && is_whole)
        return WM__INT64_CELLS;
    return column->width == 4 && is_whole ? WM__INT32_CELLS : 0;
}

// Of two names with one place, the later has it.
static void add_shortcuts(const wm__table_head *head, wm__shortcut *shortcuts) {
    const wm__span *names = (const wm__span *)(head + 1);
    for (uint32_t i = 0; i < head->columns && !head->repeats_a_name; i++) {
        const wm__typed_column *column = wm__typed_columns(head) + i;
        wm__shortcut added = {{0}, usual_cells(column), column->present, column->values, 0};
        if (!added.cells || !column->values || names[i].bytes > WM__SHORTCUT_NAME_BYTES)
            continue;
        memcpy(added.name, (const char *)head + names[i].start, names[i].bytes);
        added.name[1] |= (uint64_t)names[i].bytes << 56;
        shortcuts[wm__place_of_shortcut(added.name)] = added;
    }
}

// With the names, the file's name, and a place for each column.
static wm__table_head *add_head(const wm__arrow_reader *reader, wm__arrow_layout *layout) {
    const wm__arrow_schema *schema = &reader->schema;
    const char *path = reader->is_file ? reader->name : "";
    const uint32_t named = (uint32_t)WM__SIZE(schema->columns) - 1;
    const uint32_t slots_at =
        sizeof(wm__table_head) + named * sizeof(wm__span) + (named + 1) * sizeof(wm__typed_column);
    const uint32_t names_at = slots_at + (uint32_t)wm__column_index_bytes(named);
    const wm__span file_name = {names_at + (uint32_t)schema->names.size, (uint32_t)strlen(path)};
    wm__table_head *head = add_room(layout, file_name.start + file_name.bytes);
    if (!head)
        return NULL;
    *head = (wm__table_head){named, .leaves = schema->leaves, .file_name = file_name};
    memcpy((char *)head + names_at, wm__buffer_text(&schema->names), schema->names.size);
    memcpy((char *)head + file_name.start, path, file_name.bytes);
    for (uint32_t i = 0; i < named; i++) {
        const wm__span name = schema->columns.items[i].name;
        ((wm__span *)(head + 1))[i] = (wm__span){names_at + name.start, name.bytes};
    }
    wm__index_columns(head, slots_at);
    return head;
}

wm_status wm__lay_out_arrow(const wm__arrow_reader *reader, const wm__buffer *slices, char decimal,
                            wm__wanted_columns *wanted, wm__arrow_layout *layout) {
    const wm__arrow_schema *schema = &reader->schema;
    wm__shortcut *shortcuts = add_room(layout, WM__HEAD_AT);
    wm__table_head *head = add_head(reader, layout);
    WM__TRY(wm__allocated(shortcuts && head));
    head->decimal = decimal;
    wm__typed_column *placed = (wm__typed_column *)wm__typed_columns(head);
    WM__FOR (column, schema->columns) {
        const bool is_row = column == WM__LAST(schema->columns);
        const bool is_wanted =
            is_row ? reader->gives_rows : wm__is_wanted(wanted, wm__name_of_column(schema, column));
        *placed = (wm__typed_column){column->type.kind, column->type.width, column->type.scale,
                                     .is_binary = column->type.is_binary};
        if (column->type.kind != WM__OTHER_CELLS && is_wanted && !column->is_left_out)
            WM__TRY(add_column(reader, column, slices, layout, placed));
        else if (column->type.kind != WM__OTHER_CELLS && !is_row)
            layout->lacks_columns = true;
        placed++;
    }
    add_shortcuts(head, shortcuts);
    if (layout->bytes > UINT32_MAX)
        return wm__fail(WM_EINPUT, "some rows of %s take over 4 GiB; lower --split-size",
                        reader->name);
    // Jobs may read text a word at a time.
    return wm__allocated(add_room(layout, ALIGNMENT) && !layout->pieces.buffer.failed);
}

void wm__arrow_layout_free(wm__arrow_layout *layout) {
    WM__FOR (each, layout->pieces)
        if (each->is_owned)
            free((char *)each->bytes);
    wm__buffer_free(&layout->pieces.buffer);
    *layout = (wm__arrow_layout){0};
}

// ---- Reading ----

void wm__read_arrow_layout(const wm__arrow_layout *layout, uint64_t start, size_t size, char *to) {
    const wm__layout_piece *piece = layout->pieces.items;
    for (size_t count = WM__SIZE(layout->pieces); count > 1; count -= count / 2)
        piece += piece[count / 2].start <= start ? count / 2 : 0;
    for (size_t count; size; piece++, start += count, to += count, size -= count) {
        count = wm__min(size, piece->start + piece->size - start);
        if (count)
            memcpy(to, piece->bytes + (start - piece->start), count);
    }
}

void wm__copy_arrow_head(const wm__arrow_layout *layout, char *table) {
    wm__read_arrow_layout(layout, 0, WM__HEAD_AT + layout->pieces.items[1].size, table);
}

// `start` counts from the head.
static void copy_in_place(const wm__arrow_layout *layout, uint64_t start, size_t size,
                          char *table) {
    wm__read_arrow_layout(layout, WM__HEAD_AT + start, size, table + WM__HEAD_AT + start);
}

void wm__copy_arrow_row(const wm__arrow_layout *layout, uint64_t row, char *table) {
    const wm__table_head *head = (const wm__table_head *)(table + WM__HEAD_AT);
    const wm__typed_column *first = wm__typed_columns(head);
    for (const wm__typed_column *column = first; column <= first + head->columns; column++) {
        const uint32_t *edges = (const uint32_t *)((const char *)head + column->values) + row;
        if (column->present)
            copy_in_place(layout, column->present + row, 1, table);
        if (column->text) {
            copy_in_place(layout, column->values + row * sizeof *edges, 2 * sizeof *edges, table);
            copy_in_place(layout, column->text + edges[0], edges[1] - edges[0], table);
        } else if (column->values) {
            copy_in_place(layout, column->values + row * column->width, column->width, table);
        }
    }
}
