/* job.h's rows: a field as JSON, and a row with a field changed. */
#ifndef WM_JOB_TABLE_EDITS_H
#define WM_JOB_TABLE_EDITS_H

#include "table.h"

static inline bool wm_writes_table(wm_task *) {
    return wm__writes_table;
}

// A row's line endings lie inside its quotes or braces. In reduce, nothing tells where a text is
// from.
static inline bool wm__is_whole_row(wm_task *task, wm_bytes text, bool is_alone) {
    const wm__row *row = wm__own_row(task);
    if (wm__is_text_of(row, text))
        return true;
    return task->args->has_rows && is_alone &&
           (!row || WM__FIELDS.keeps_format || wm_starts_with(text, "{"));
}

template <class Write> static inline wm_bytes wm__write_json(wm_task *task, Write write) {
    bool is_utf8 = true;
    const wm_bytes json =
        wm__write_to_heap(task, WM__FOR_SCRATCH, [&](wm__sink *sink) { is_utf8 = write(sink); });
    if (!is_utf8)
        wm_reject(task, "a text is not UTF-8, as JSON needs: %.200s", json);
    return json;
}

template <class T> static inline wm_bytes wm__json_of(wm_task *task, const T &value) {
    static_assert(
        wm__is_integer<T> || wm__is_float<T> ||
            wm__one_of<T, wm_bytes, wm_none, char *, const char *>,
        "a field is a number, a bool, a text or WM_NONE; give anything else to wm_with_json");
    if constexpr (wm__same<T, wm_none>)
        return "null";
    else if constexpr (wm__one_of<T, char *, const char *>)
        return wm__json_of(task, wm_bytes(value));
    else
        return wm__write_json(
            task, [&](wm__sink *sink) { return wm__put_column(sink, value, WM__AS_JSON); });
}

// As wm__put_json_string does it on the host.
template <class = void>
WM__OUT_OF_LINE static wm_bytes wm__escape_binary(wm_task task, wm_bytes bytes) {
    return wm__write_to_heap(&task, WM__FOR_SCRATCH, [&](wm__sink *sink) {
#pragma unroll 1
        for (wm_bytes rest = bytes; rest.size;) {
            const wm__re_character next = wm__re_decode(rest.data, rest.size < 4 ? rest.size : 4);
            const bool is_plain = next.value != '\\' && wm__re_is_valid(rest.data, next);
            if (is_plain)
                wm__put_bytes(sink, {rest.data, next.bytes});
            else
                wm__put_bytes(sink, "\\x");
#pragma unroll 1
            for (int shift = 4; !is_plain && shift >= 0; shift -= 4)
                wm__put_char(sink, "0123456789ABCDEF"[(uint8_t)*rest.data >> shift & 15]);
            wm__skip(&rest, is_plain ? next.bytes : 1);
        }
    });
}

// A string is written anew, so that equal ones have equal bytes.
template <class> static bool wm_field_json(wm_task *task, wm_bytes name, wm_bytes *json) {
    wm_bytes text;
    bool is_string = true;
    if (!wm_field(task, name, &text))
        return false;
    if (!wm__has_columns(task) && !wm__has_cells(wm__head_of(task)))
        is_string =
            wm__json_in_row(task, wm__row_of(task), wm__key_for(task, name), nullptr) == WM_STRING;
#if WM__READS_COLUMNS
    if (wm__typed_cell cell;
        wm__has_columns(task) && wm__find_cell(task, name, wm__column_called(task, name), &cell))
        is_string = cell.json.data ? *cell.json.data == '"'
                                   : cell.kind == WM__TEXT_CELLS || cell.kind >= WM__DATE_CELLS;
#endif
    if (wm__is_binary(task, name))
        text = wm__escape_binary(*task, text);
    *json = is_string ? wm__json_of(task, text) : text;
    return true;
}

// ---- Changing a row ----

// As format/rows.c does it on the host.
template <class = void> WM__OUT_OF_LINE static wm_bytes wm__cells_as_json(wm_task task) {
    wm__row *row = wm__row_of(&task);
    const wm__table_head *head = row->head;
    const uint32_t count = head->is_ragged ? 0 : head->columns + head->has_row_names;
    wm_bytes *cells = (wm_bytes *)wm__raw_scratch(&task, count * sizeof *cells);
#pragma unroll 1
    for (uint32_t i = 0; i < count; i++) {
        const wm_bytes cell = wm__read_field(task, row, i);
        const bool is_bare =
            !cell.size && (!cell.data || cell.data == row->text.data || cell.data[-1] != '"');
        const bool is_missing =
            cell.data && head->missing.bytes && wm__is_given_as_missing(head, cell);
        cells[i] = is_bare || is_missing ? wm_bytes{} : cell;
    }
    if (head->is_ragged)
        wm__fail_with(&task, "a table with no header has no fields to change");
    return wm__write_json(&task, [&](wm__sink *sink) {
        bool is_utf8 = true;
#pragma unroll 1
        for (uint32_t i = 0; i < count; i++) {
            wm__put_char(sink, i ? ',' : '{');
            is_utf8 &= wm__put_quoted(
                sink,
                i < head->has_row_names
                    ? WM__ROW_NAME
                    : wm__spanned((const char *)head, wm__key_of(head, i - head->has_row_names)),
                WM__AS_JSON);
            wm__put_char(sink, ':');
            if (cells[i].data)
                is_utf8 &= wm__put_quoted(sink, cells[i], WM__AS_JSON);
            else
                wm__put_bytes(sink, "null");
        }
        wm__put_char(sink, '}');
        return is_utf8;
    });
}

// A field that repeats gets _2, _3 and so on. So that time stays linear, late ones get their place.
template <class = void>
WM__OUT_OF_LINE static wm_bytes wm__warc_key(wm_task task, wm__warc_field field, uint32_t index) {
    constexpr uint32_t most_compared = 200;
    const wm__row *row = wm__row_of(&task);
    const wm_bytes name = {field.name, field.name_bytes};
    const char *at = row->text.data + row->warc.fields;
    uint32_t number = index < most_compared ? 1 : index + 1;
#pragma unroll 1
    for (uint32_t i = 0; i < index && index < most_compared; i++) {
        const wm__warc_field earlier = wm__take_warc_field(&at, row->text.data + row->warc.content);
        number += wm_equal(name, {earlier.name, earlier.name_bytes});
    }
    return number == 1 ? name : wm_format(&task, "%s_%d", name, number);
}

template <class> WM__OUT_OF_LINE static wm_bytes wm__warc_as_json(wm_task task) {
    const wm__row *row = wm__row_of(&task);
    const char *content = row->text.data + row->warc.content;
    return wm__write_json(&task, [&](wm__sink *sink) {
        bool is_utf8 = true;
        uint32_t number = 0;
        wm__put_char(sink, '{');
#pragma unroll 1
        for (const char *at = row->text.data + row->warc.fields; !wm__ends_warc_header(at);) {
            const wm__warc_field field = wm__take_warc_field(&at, content);
            is_utf8 &= wm__put_quoted(sink, wm__warc_key(task, field, number++), WM__AS_JSON);
            wm__put_char(sink, ':');
            is_utf8 &= wm__put_quoted(sink, wm__unfold(&task, field), WM__AS_JSON);
            wm__put_char(sink, ',');
        }
        wm__put_bytes(sink, "\"text\":");
        is_utf8 &= wm__put_quoted(sink, {content, row->warc.content_bytes}, WM__AS_JSON);
        wm__put_char(sink, '}');
        return is_utf8;
    });
}

// What lies between the row's braces, which has been checked.
static inline wm_bytes wm__members_of(wm_task *task, wm_bytes row) {
    const wm__row *own = wm__own_row(task);
    const bool is_own = wm__is_text_of(own, row);
    if (is_own && own->head->dialect.separator)
        row = wm__cells_as_json(*task);
    else if (is_own && own->head->is_warc)
        row = wm__warc_as_json(*task);
    row = wm_trim(row);
    if (row.size && *row.data != '{')
        wm_fail(task,
                "a row to change is map's own, or a JSON object, but this is %.100s; change a row "
                "of CSV in map",
                row);
    return wm_json_open(task, row).wm__rest;
}

// Calls `visit(key, member)` for each, where `member` is all of it as it is written.
template <class Visit> static inline void wm__each_member(wm_bytes members, Visit visit) {
    wm__json_reader in = {members.data, members.data + members.size};
#pragma unroll 1
    for (in.skip_blanks(); in.take('"'); in.skip_blanks()) {
        const char *start = in.at - 1;
        const wm__json_string key = wm__read_json_string(&in);
        in.skip_blanks();
        in.take(':');
        in.skip_blanks();
        wm__take_json_value(&in);
        visit(key, wm_bytes{start, in.at - start});
        in.skip_blanks();
        in.take(',');
    }
}

// Columns match in any letter case, as in wm_field. No data if the row has no such member.
static inline wm_bytes wm__name_in_row(wm_task *task, wm_bytes members, wm_bytes name) {
    const wm__row *own = wm__own_row(task);
    const bool has_columns =
        own && (wm__has_columns(task) || own->head->dialect.separator || own->head->had_columns);
    wm_bytes exact = {}, alike = {};
    wm__each_member(members, [&](wm__json_string key, wm_bytes) {
        if (wm__is_json_key(key, name))
            exact = name;
        else if (has_columns && wm__is_alike(key.written, name))
            alike = key.written;
    });
    return exact.data ? exact : alike;
}

// `json` has no data if the field is to go.
template <class = void>
WM__OUT_OF_LINE static wm_bytes wm__change_row(wm_task task, wm_bytes row, wm_bytes name,
                                               wm_bytes json) {
    const wm_bytes members = wm__members_of(&task, row),
                   found = wm__name_in_row(&task, members, name);
    const wm__row *own = wm__own_row(&task);
    if (!json.data && !found.data && own &&
        (wm__has_columns(&task) || own->head->dialect.separator))
        wm__fail_about(task, "the row has no field \"", name,
                       "\" to drop; name one of its columns");
    wm_bytes changed = wm__write_json(&task, [&](wm__sink *sink) {
        bool is_first = true, is_due = json.data, is_utf8 = true;
        auto separate = [&] {
            wm__put_char(sink, ',', !is_first);
            is_first = false;
        };
        auto put_new = [&] {
            separate();
            is_utf8 = wm__put_quoted(sink, found.data ? found : name, WM__AS_JSON);
            wm__put_char(sink, ':');
            wm__put_bytes(sink, json);
            is_due = false;
        };
        wm__put_char(sink, '{');
        wm__each_member(members, [&](wm__json_string key, wm_bytes member) {
            if (!found.data || !wm__is_json_key(key, found)) {
                separate();
                wm__put_bytes(sink, member);
            } else if (is_due) {
                put_new();
            }
        });
        if (is_due)
            put_new();
        wm__put_char(sink, '}');
        return is_utf8;
    });
    WM__LEAVE_MARK(wm__makes_rows, changed);
    return changed;
}

template <class Value>
static wm_bytes wm_with_field(wm_task *task, wm_bytes row, wm_bytes name, Value value) {
    return wm__change_row(*task, row, name, wm__json_of(task, value));
}

template <class>
static wm_bytes wm_with_json(wm_task *task, wm_bytes row, wm_bytes name, wm_bytes json) {
    return wm__change_row(*task, row, name, wm__find_json(*task, json, ""));
}

template <class> static wm_bytes wm_without_field(wm_task *task, wm_bytes row, wm_bytes name) {
    return wm__change_row(*task, row, name, {});
}

#endif
