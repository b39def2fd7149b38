#include "engine/input/row_source.h"

#include "base/common.h"

typedef struct {
    wm__row_kind kind;
    const char *name;
    const wm__buffer *head;
    const wm__text_format *format;
    const wm__field *typed;
} table;

static wm_status keep(wm__row_source *rows, table first) {
    WM__TRY(wm__allocated(wm__appendf(&rows->name, "%s", first.name)));
    if (first.kind == WM__CSV_ROWS) {
        WM__TRY(wm__allocated(wm__append(&rows->head, first.head->data, first.head->size)));
        rows->format = (wm__text_format){.csv = first.format->csv};
    }
    WM__TRY(first.typed ? wm__copy_field_tree(first.typed, &rows->typed) : WM_OK);
    rows->kind = first.kind;
    return WM_OK;
}

static bool have_same_rows(const wm__table_head *a, const wm__table_head *b) {
    bool are_same = a->columns == b->columns && a->dialect.separator == b->dialect.separator &&
                    a->dialect.quoting == b->dialect.quoting && a->trims == b->trims &&
                    a->has_row_names == b->has_row_names &&
                    a->allows_trailing_separator == b->allows_trailing_separator;
    for (uint32_t i = 0; are_same && i < a->columns; i++) {
        const wm__span x = ((const wm__span *)(a + 1))[i], y = ((const wm__span *)(b + 1))[i];
        are_same = x.bytes == y.bytes &&
                   memcmp((const char *)a + x.start, (const char *)b + y.start, x.bytes) == 0;
    }
    return are_same;
}

static bool differ_in_marks(const wm__table_head *a, const wm__table_head *b) {
    return a->decimal && b->decimal && a->decimal != b->decimal;
}

// As JSON, bytes look like a text, and a duration like a number.
static bool would_be_misread(const wm__field *first, const wm__field *later) {
    const bool is_binary_or_time = first->type.is_binary || *first->format == 't';
    if (is_binary_or_time && later->type.storage != WM__ALL_NULL)
        return first->type.is_binary ? !later->type.is_binary : *later->format != 't';
    return false;
}

// NULL if there is none.
static const wm__field *find_misread(const wm__field *first, const wm__field *later) {
    const wm__field *found = would_be_misread(first, later) ? first : NULL;
    for (size_t i = 0; !found && i < WM__SIZE(first->children); i++) {
        const wm__field *child = first->children.items + i;
        const wm__buffer name = {child->name, .size = child->name_bytes};
        const wm__field *other = wm__find_child(later, &name, i);
        found = other ? find_misread(child, other) : NULL;
    }
    return found;
}

// A row of CSV does not tell which file it is from.
static wm_status compare(const wm__row_source *rows, table later) {
    const bool has_csv = rows->kind == WM__CSV_ROWS || later.kind == WM__CSV_ROWS;
    if (has_csv && (later.kind != rows->kind || !later.head ||
                    !have_same_rows((const wm__table_head *)rows->head.data,
                                    (const wm__table_head *)later.head->data)))
        return wm__fail(
            WM_EINPUT,
            "%s and %s differ in their columns or dialect, so their rows are not one table; "
            "convert each to --format jsonl in a run of its own, or if only their quotes differ, "
            "give --csv-quotes",
            rows->name.data, later.name);
    if (has_csv && differ_in_marks((const wm__table_head *)rows->head.data,
                                   (const wm__table_head *)later.head->data))
        return wm__fail(WM_EINPUT,
                        "%s and %s differ in their decimal marks, so their rows are not one table; "
                        "run the job on each, or if they have the same, give --decimal-mark",
                        rows->name.data, later.name);
    if (rows->kind == WM__TYPED_ROWS && rows->must_be_alike &&
        !(later.typed && wm__are_alike(&rows->typed, later.typed)))
        return wm__fail(
            WM_EINPUT,
            "%s and %s differ in their columns or types; add --merge-columns to write a "
            "table that has those of both",
            rows->name.data, later.name);
    const wm__field *column = rows->gives_types && rows->kind == WM__TYPED_ROWS && later.typed
                                  ? find_misread(&rows->typed, later.typed)
                                  : NULL;
    return column ? wm__fail(WM_EINPUT,
                             "the column %s has bytes or times in %s, but not in %s; give both "
                             "one type, or write --format jsonl",
                             column->name, rows->name.data, later.name)
                  : WM_OK;
}

static wm_status note(wm__row_source *rows, table opened) {
    if (!rows->is_wanted || !opened.kind)
        return WM_OK;
    pthread_mutex_lock(&rows->lock);
    const wm_status status = !rows->kind        ? keep(rows, opened)
                             : rows->is_written ? compare(rows, opened)
                                                : WM_OK;
    pthread_mutex_unlock(&rows->lock);
    return status;
}

wm_status wm__note_text_table(wm__row_source *rows, const char *name, const wm__buffer *head,
                              const wm__text_format *format) {
    const bool has_columns = head->size && ((const wm__table_head *)head->data)->columns;
    return note(rows, (table){format->json || format->is_warc ? WM__JSON_ROWS
                              : has_columns                   ? WM__CSV_ROWS
                                                              : WM__NO_ROWS,
                              name, head, format, NULL});
}

wm_status wm__note_typed_table(wm__row_source *rows, const char *name, const wm__field *typed) {
    return note(rows, (table){WM__TYPED_ROWS, name, .typed = typed});
}

wm_status wm__copy_row_source(const wm__row_source *from, wm__row_source *to) {
    const table first = {from->kind, from->name.data, &from->head, &from->format,
                         from->kind == WM__TYPED_ROWS ? &from->typed : NULL};
    return first.kind ? keep(to, first) : WM_OK;
}

static bool holds_binary(const wm__field *parent) {
    bool found = false;
    WM__FOR (child, parent->children)
        found |= child->type.is_binary || (child->shape == WM__STRUCT_FIELD && holds_binary(child));
    return found;
}

bool wm__has_binary_columns(const wm__row_source *first) {
    return first && first->kind == WM__TYPED_ROWS && holds_binary(&first->typed);
}

// `path` leads to the struct, and ends in a point unless it is empty.
static void list_binary(const wm__field *parent, wm__buffer *path, wm__buffer *names) {
    const size_t start = path->size;
    WM__FOR (child, parent->children) {
        wm__append(path, child->name, child->name_bytes);
        if (child->type.is_binary) {
            wm__append(names, wm__buffer_text(path), path->size);
            wm__append(names, "", 1);
        } else if (child->shape == WM__STRUCT_FIELD) {
            wm__append(path, ".", 1);
            list_binary(child, path, names);
        }
        wm__resize(path, start);
    }
}

wm_status wm__describe_rows_of_step(const wm__row_source *first, const wm__table_options *options,
                                    wm__buffer *head) {
    wm__table_head top = *(const wm__table_head *)head->data;
    wm__table_options kept = *options;
    top.missing.bytes = 0;
    top.had_columns = first;
    if (first && first->kind == WM__CSV_ROWS) {
        const wm__table_head *csv = (const wm__table_head *)first->head.data;
        top.decimal = (char)(csv->decimal == '.' ? '.' : 0);
        top.had_decimal_comma = csv->decimal == ',';
        kept.missing = (wm__strings){0}; // Those fields have lost their text already.
        top.has_both_marks = csv->has_both_marks;
        top.had_semicolons = csv->dialect.separator == ';';
    }
    WM__TRY(wm__make_bare_head(&kept, top, head));
    if (!wm__has_binary_columns(first))
        return WM_OK;
    const size_t start = head->size;
    wm__buffer path = {0};
    list_binary(&first->typed, &path, head);
    head->failed |= path.failed;
    wm__buffer_free(&path);
    ((wm__table_head *)head->data)->binary =
        (wm__span){(uint32_t)start, (uint32_t)(head->size - start)};
    return wm__buffer_status(head);
}

void wm__row_source_free(wm__row_source *rows) {
    wm__buffer_free(&rows->name);
    wm__buffer_free(&rows->head);
    wm__field_free(&rows->typed);
    for (size_t map = 0; map < WM__MOST_PORTS; map++) {
        wm__buffer_free(&rows->first_columns[map].file);
        wm__buffer_free(&rows->first_columns[map].names);
    }
}
