#include "format/arrow/layout.h"

#include "base/common.h"
#include "format/arrow/cells.h"
#include "format/column_index.h"

#include <stdlib.h>

enum { ALIGNMENT = 16 };

typedef struct {
    const char *bytes;
    uint64_t size;
    bool is_owned;
} piece;

static void add_piece(wm__arrow_layout *layout, const void *bytes, uint64_t size) {
    wm__append(&layout->pieces, &(piece){bytes, size, false}, sizeof(piece));
    layout->bytes += size;
}

// Zeros, for the caller to fill in. NULL if there is no memory.
static void *add_room(wm__arrow_layout *layout, uint64_t size) {
    char *room = calloc(size + 1, 1);
    if (!room || !wm__append(&layout->pieces, &(piece){room, size, true}, sizeof(piece))) {
        free(room);
        return NULL;
    }
    layout->bytes += size;
    return room;
}

// Gives where the next piece starts.
static uint32_t align(wm__arrow_layout *layout) {
    static const char zeros[ALIGNMENT];
    add_piece(layout, zeros, -layout->bytes % ALIGNMENT);
    return (uint32_t)layout->bytes;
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

static wm_status add_column(const wm__arrow_reader *reader, const wm__arrow_column *column,
                            const wm__buffer *slices, wm__arrow_layout *layout,
                            wm__typed_column *placed) {
    const bool is_text = column->type.kind == WM__TEXT_CELLS;
    uint64_t rows = 0;
    bool has_nulls = false;
    part each = {0};
    WM__EACH (const wm__arrow_slice, slice, *slices) {
        rows += slice->rows;
        has_nulls |= wm__find_cells(column, &slice->batch->array).has_nulls;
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
        WM__TRY(is_text ? add_texts(&each, layout) : add_numbers(&each, layout));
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
        if (!added.cells || names[i].bytes > WM__SHORTCUT_NAME_BYTES)
            continue;
        memcpy(added.name, (const char *)head + names[i].start, names[i].bytes);
        added.name[1] |= (uint64_t)names[i].bytes << 56;
        shortcuts[wm__place_of_shortcut(added.name)] = added;
    }
}

wm_status wm__lay_out_arrow(const wm__arrow_reader *reader, const wm__buffer *slices, char decimal,
                            wm__arrow_layout *layout) {
    const wm__arrow_schema *schema = &reader->schema;
    const uint32_t count = WM__LENGTH(schema->columns, wm__arrow_column);
    const uint32_t slots_at =
        sizeof(wm__table_head) + count * (sizeof(wm__span) + sizeof(wm__typed_column));
    const uint32_t names_at = slots_at + (uint32_t)wm__column_index_bytes(count);
    wm__shortcut *shortcuts = add_room(layout, WM__HEAD_AT);
    // All places count from the head.
    layout->bytes = 0;
    wm__table_head *head = add_room(layout, names_at + schema->names.size);
    WM__TRY(wm__allocated(shortcuts && head));
    head->columns = count;
    head->decimal = decimal;
    memcpy((char *)head + names_at, wm__buffer_text(&schema->names), schema->names.size);
    wm__span *named = (wm__span *)(head + 1);
    wm__typed_column *placed = (wm__typed_column *)wm__typed_columns(head);
    WM__EACH (const wm__arrow_column, column, schema->columns) {
        *named++ = (wm__span){names_at + column->name.start, column->name.bytes};
        *placed = (wm__typed_column){column->type.kind, column->type.width, column->type.scale,
                                     .present = 0};
        if (column->type.kind != WM__OTHER_CELLS)
            WM__TRY(add_column(reader, column, slices, layout, placed));
        placed++;
    }
    wm__index_columns(head, slots_at);
    add_shortcuts(head, shortcuts);
    layout->bytes += WM__HEAD_AT;
    // Jobs may read text a word at a time.
    return wm__allocated(add_room(layout, ALIGNMENT) && !layout->pieces.failed);
}

wm_status wm__read_arrow_layout(void *context, char *to, size_t size) {
    wm__arrow_layout *layout = context;
    for (size_t count; size; to += count, size -= count) {
        const piece *from = (const piece *)layout->pieces.data + layout->next_piece;
        count = wm__min(size, from->size - layout->next_byte);
        memcpy(to, from->bytes + layout->next_byte, count);
        if ((layout->next_byte += count) == from->size) {
            layout->next_piece++;
            layout->next_byte = 0;
        }
    }
    return WM_OK;
}

void wm__arrow_layout_free(wm__arrow_layout *layout) {
    WM__EACH (const piece, each, layout->pieces)
        if (each->is_owned)
            free((char *)each->bytes);
    wm__buffer_free(&layout->pieces);
}
