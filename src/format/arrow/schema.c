#include "format/arrow/schema.h"

#include "base/common.h"

enum { MOST_NAME_BYTES = 16 << 20, MOST_NATIVE_PLACES = 38 };

typedef struct {
    const char *table;
    wm__arrow_schema *schema;
    wm__buffer path; // The name of the field so far.
    WM__ARRAY(wm__arrow_column) structs;
} flattening;

// Jobs read half floats and the widest decimals from their text.
static bool is_native(const wm__field *field) {
    const wm__arrow_type *type = &field->type;
    if (field->shape != WM__PLAIN_FIELD)
        return false;
    return type->kind == WM__FLOAT_CELLS
               ? type->width > 2
               : !type->precision || (type->width <= 16 && type->scale <= MOST_NATIVE_PLACES);
}

static wm__arrow_column with_field(wm__arrow_column column, const wm__field *field) {
    column.field = field;
    column.top = column.path[0];
    if (is_native(field)) {
        column.type = field->type;
        column.index = field->index;
    } else {
        column.type.kind = wm__find_unreadable(field) ? WM__OTHER_CELLS : WM__JSON_CELLS;
    }
    return column;
}

static wm_status add_field(flattening *work, const wm__field *field, wm__arrow_column column) {
    wm__arrow_schema *schema = work->schema;
    const size_t before = work->path.size;
    const bool is_entered = field->shape == WM__STRUCT_FIELD && !field->index.width &&
                            column.depth < WM__MOST_ARROW_DEPTH;
    if (column.depth || !is_entered)
        wm__appendf(&work->path, "%s%s", column.depth > 1 ? "." : "", field->name);
    wm__arrow_column added = with_field(column, field);
    added.name = (wm__span){(uint32_t)schema->names.size, (uint32_t)work->path.size};
    wm__append(&schema->names, wm__buffer_text(&work->path), work->path.size + 1);
    if (is_entered)
        for (uint32_t *child = &column.path[column.depth++]; *child < WM__SIZE(field->children);
             ++*child)
            WM__TRY(add_field(work, field->children.items + *child, column));
    wm__append(is_entered ? &work->structs.buffer : &schema->columns.buffer, &added, sizeof added);
    wm__resize(&work->path, before);
    if (WM__SIZE(schema->columns) > WM__MOST_ARROW_COLUMNS || schema->names.size > MOST_NAME_BYTES)
        return wm__fail(
            WM_EINPUT,
            "%s has over %d columns, or 16 MiB of names; select those that the job reads",
            work->table, WM__MOST_ARROW_COLUMNS);
    return wm__allocated(!work->path.failed && !schema->names.failed &&
                         !schema->columns.buffer.failed && !work->structs.buffer.failed);
}

// A stream that is not of structs is a table of one column, which is also its row.
static wm_status add_structs(const flattening *work) {
    wm__arrow_schema *schema = work->schema;
    schema->leaves = (uint32_t)WM__SIZE(schema->columns);
    WM__FOR (column, work->structs)
        WM__PUSH(schema->columns, *column);
    if (!work->structs.buffer.size) {
        wm__arrow_column row = with_field((wm__arrow_column){0}, &schema->root);
        row.type = (wm__arrow_type){.kind = row.type.kind ? WM__JSON_CELLS : WM__OTHER_CELLS};
        row.index = (wm__arrow_type){0};
        WM__PUSH(schema->columns, row);
    }
    return wm__buffer_status(&schema->columns.buffer);
}

wm_status wm__read_arrow_schema(const ArrowSchema *given, const char *name,
                                wm__arrow_schema *schema) {
    flattening work = {name, .schema = schema};
    WM__TRY(wm__import_field(given, &schema->root));
    wm_status status = add_field(&work, &schema->root, (wm__arrow_column){0});
    if (status == WM_OK)
        status = add_structs(&work);
    wm__buffer_free(&work.path);
    wm__buffer_free(&work.structs.buffer);
    return status;
}

void wm__arrow_schema_free(wm__arrow_schema *schema) {
    wm__field_free(&schema->root);
    wm__buffer_free(&schema->columns.buffer);
    wm__buffer_free(&schema->names);
}

void wm__select_fields(wm__arrow_schema *schema, const bool *is_selected) {
    uint32_t field = 0, selected_before = 0;
    wm__arrow_column *row = WM__LAST(schema->columns);
    for (wm__arrow_column *column = schema->columns.items; column != row; column++) {
        if (column->top < field)
            field = selected_before = 0;
        for (; field < column->top; field++)
            selected_before += is_selected[field];
        column->is_left_out = !is_selected[field];
        column->path[0] = selected_before;
    }
    row->is_left_out = memchr(is_selected, false, WM__SIZE(schema->root.children)) != NULL;
}
