/* A table's row as a dict, and a result as a line or a row. rows.py does the same for CPython. */
#ifndef WM_JOB_PYTHON_ROWS_H
#define WM_JOB_PYTHON_ROWS_H

#include "loads.h"
#include "printing.h"

namespace wm__py {

// ---- Reading ----

static inline bool has_cells(context *c) {
    return !wm__has_columns(&c->task) && wm__has_cells(wm__own_row(&c->task)->head);
}

// The row may be JSON that was made of Parquet or Arrow.
static inline bool has_types(context *c) {
    return wm__has_columns(&c->task) || wm__own_row(&c->task)->head->had_columns;
}

// Calls `visit` with each name and text of a row of CSV or WARC. Names are as in its JSON.
template <class Visit> static inline void each_cell(context *c, Visit visit) {
    const wm__table_head *head = wm__own_row(&c->task)->head;
    wm_columns all = {};
    uint32_t column = 0;
    if (head->has_row_names)
        visit(WM__ROW_NAME, wm__read_field(c->task, wm__own_row(&c->task), 0));
#pragma unroll 1
    for (wm_bytes name, text; wm_next_column(&c->task, &all, &name, &text); column++) {
        if (column < head->columns)
            name = wm__spanned((const char *)head, wm__key_of(head, column));
        visit(name, head->missing.bytes && wm__is_given_as_missing(head, text) ? "" : text);
    }
}

WM__OUT_OF_LINE static value read_row(context *c) {
    if (!has_cells(c))
        return py_bound(c, load_json(c, c->subject, {true, has_types(c)}));
    const value row = make(c, DICT, 0);
    each_cell(c, [&](wm_bytes name, wm_bytes text) {
        const value cell = decoded(c, text);
        find_entry(c, object_of(row), decoded(c, name), true)[1] = cell;
    });
    object_of(row)->is_of_record = true;
    return row;
}

// ---- Writing ----

static inline wm_bytes columns_of(context *c) {
    return wm__writes_table ? wm__spanned(c->task.args->settings, c->task.args->column_names) : "";
}

static inline value as_json(context *c, value dict) {
    return py_dumps(c, dict, py_boolean(false), text_of(STR, ",", true), text_of(STR, ":", true));
}

// A row that has not changed keeps its bytes. But the next step would get an empty field of CSV as
// a null, where this one has a text.
static inline bool keeps_row(context *c) {
    return WM__FIELDS.keeps_format && !columns_of(c).size &&
           !(WM__WRITES_ESCAPED && wm__own_row(&c->task)->head->dialect.separator);
}

static inline wm_bytes line_of_dict(context *c, value result) {
    const bool is_row = keeps_row(c) && result.bits == c->listed.bits;
    if (is_row && !c->has_changed_record)
        return c->subject;
    const value json = as_json(c, result);
    return is_row && are_same_bytes(json, as_json(c, read_row(c))) ? c->subject : bytes_of(json);
}

// Calls `visit` with each field of a result, and whether it is the first.
template <class Visit> static inline void each_field(context *c, value result, Visit visit) {
#pragma unroll 1
    for (uint32_t i = 0; i < (result.tag() == TUPLE ? object_of(result)->count : 1); i++) {
        const value field = result.tag() == TUPLE ? py_at(result, i) : result;
        const uint32_t count = field.tag() == TUPLE ? object_of(field)->count : 1;
        require(c, count && (result.tag() != TUPLE || !object_of(result)->flavour));
#pragma unroll 1
        for (uint32_t j = 0; j < count; j++) {
            require(c, field.tag() != TUPLE || !object_of(field)->flavour);
            visit(field.tag() == TUPLE ? py_at(field, j) : field, !i && !j);
        }
    }
}

// CPython says what is wrong with a result that does not fit.
static inline wm_bytes line_of_columns(context *c, value result) {
    const value row = make(c, DICT, 0);
    wm_bytes names = columns_of(c), name;
    require(c, result.tag() != DICT);
    each_field(c, result, [&](value field, bool) {
        require(c, wm_next_field(&names, ',', &name));
        while (wm__take(&name, ' '))
            continue;
        find_entry(c, object_of(row), decoded(c, name), true)[1] = field;
    });
    require(c, !wm_next_field(&names, ',', &name));
    return bytes_of(as_json(c, row));
}

WM__OUT_OF_LINE static wm_bytes line_of(context *c, value result) {
    if (columns_of(c).size)
        return line_of_columns(c, result);
    if (result.tag() == DICT)
        return line_of_dict(c, result);
    const wm__attempt_args *args = c->task.args;
    builder line = {};
    each_field(c, result, [&](value field, bool is_first) {
        put(c, &line, is_first ? "" : wm__spanned(args->settings, args->separator));
        put(c, &line, bytes_of(py_str(c, field)));
    });
    const wm_bytes text = {line.data, line.size};
    if constexpr (wm__writes_table) {
        const value row = make(c, DICT, 0), cell = decoded(c, text);
        find_entry(c, object_of(row), text_of(STR, "line", true), true)[1] = cell;
        return bytes_of(as_json(c, row));
    }
    require(c, !WM__FIELDS.table ||
                   (find_bytes(text, "\n", false) < 0 && find_bytes(text, "\r", false) < 0));
    return text;
}

} // namespace wm__py

#endif
