#include "format/rows.h"

#include "base/common.h"
#include "format/arrow/from_json.h"

static int shown_bytes(const char *row, const char *end) {
    const size_t most = wm__min((uint64_t)(end - row), 200);
    const char *ending = memchr(row, '\n', most);
    return (int)(ending ? (size_t)(ending - row) : most);
}

static wm_status refuse(const char *row, const char *end, const char *cause) {
    return wm__fail(
        WM_EJOB,
        "the job has written \"%.*s\", which is no row of its table: %s; print each row "
        "whole and with a line ending, or for other texts name the --columns",
        shown_bytes(row, end), row, cause);
}

static wm_status refuse_bytes(const char *row, const char *end) {
    return wm__fail(WM_EJOB,
                    "the job has written \"%.*s\", which is not UTF-8, as this output needs; "
                    "convert the input with iconv",
                    shown_bytes(row, end), row);
}

wm_status wm__refuse_row(const wm__json_cursor *in, const char *row, wm__slice text) {
    return in->problem ? refuse(row, text.data + text.size, in->problem) : WM_OK;
}

static void put(wm__buffer *to, const char *text) {
    wm__append(to, text, strlen(text));
}

// `text` has no data for a null. False if it is not UTF-8.
static bool put_member(wm__buffer *to, size_t index, wm__slice name, wm__slice text) {
    put(to, index ? "," : "{");
    const bool is_utf8 = wm__put_json_string(to, name, false);
    put(to, text.data ? ":" : ":null");
    return is_utf8 && (!text.data || wm__put_json_string(to, text, false));
}

static wm__slice name_of(const wm__field *field) {
    return (wm__slice){field->name, field->name_bytes};
}

// ---- To JSON ----

static wm_status refuse_width(const char *line, const char *end, size_t count, const char *remedy) {
    return wm__fail(WM_EJOB,
                    "the job has written \"%.*s\", which does not have the %zu fields that "
                    "--columns names; name one for each%s",
                    shown_bytes(line, end), line, count, remedy);
}

static wm_status add_line(wm__slice line, const wm__field *columns, wm__slice separator,
                          wm__buffer *to) {
    const char *at = line.data, *end = line.data + line.size;
    const size_t count = WM__SIZE(columns->children);
    for (size_t i = 0; i < count; i++) {
        const char *next =
            count > 1 ? memmem(at, (size_t)(end - at), separator.data, separator.size) : NULL;
        if (!next != (i + 1 == count))
            return refuse_width(line.data, end, count, ", or give the --separator");
        if (!put_member(to, i, name_of(columns->children.items + i),
                        (wm__slice){at, (size_t)((next ? next : end) - at)}))
            return refuse_bytes(line.data, end);
        at = next ? next + separator.size : end;
    }
    put(to, "}\n");
    return WM_OK;
}

wm_status wm__lines_to_json(wm__slice text, const wm__field *columns, wm__slice separator,
                            wm__buffer *to) {
    const char *end = text.data + text.size;
    for (const char *at = text.data, *ending; at != end; at = ending + 1) {
        if (!(ending = memchr(at, '\n', (size_t)(end - at))))
            return refuse(at, end, "it has no line ending");
        WM__TRY(add_line((wm__slice){at, (size_t)(ending - at)}, columns, separator, to));
    }
    return wm__buffer_status(to);
}

static wm__slice spanned(const wm__table_head *head, wm__span span) {
    return (wm__slice){(const char *)head + span.start, span.bytes};
}

static wm__slice name_of_cell(const wm__table_head *head, uint32_t index) {
    return index < head->has_row_names
               ? (wm__slice){WM__ROW_NAME, strlen(WM__ROW_NAME)}
               : spanned(head, wm__key_of(head, index - head->has_row_names));
}

wm_status wm__list_csv_columns(const wm__table_head *head, wm__field *columns) {
    wm_status status = WM_OK;
    for (uint32_t i = 0; status == WM_OK && i < head->columns + head->has_row_names; i++) {
        char *name = strndup(name_of_cell(head, i).data, name_of_cell(head, i).size);
        status = name ? wm__add_child(columns, name, "u") : wm__fail_memory();
        free(name);
    }
    return status;
}

bool wm__is_usual_csv(const wm__table_head *head) {
    return (head->dialect.separator == ',' || head->dialect.separator == ';') &&
           head->dialect.quoting == WM__DOUBLED_QUOTES && !head->has_row_names &&
           !head->fills_rows && !head->allows_trailing_separator;
}

static bool is_blank(char byte) {
    return byte && strchr(" \t\n\r\f", byte);
}

static wm__slice trimmed(wm__slice text) {
    for (; text.size && is_blank(*text.data); text.size--)
        text.data++;
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

static bool is_missing(const wm__table_head *head, wm__slice text) {
    const wm__slice all = spanned(head, head->missing), bare = trimmed(text);
    for (const char *at = all.data; at < all.data + all.size; at += strlen(at) + 1)
        if (strlen(at) == bare.size && memcmp(at, bare.data, bare.size) == 0)
            return true;
    return false;
}

// An empty cell with no quotes is a null, which has no data. `room` holds what has had escapes.
static wm__slice text_of(const wm__table_head *head, wm__cell cell, wm__buffer *room) {
    wm__slice text = {cell.text, cell.size};
    if (cell.has_escapes && wm__reserve(room, cell.size))
        text = (wm__slice){room->data, wm__unescape_cell(head->dialect, cell, room->data)};
    if (head->trims && !cell.is_quoted)
        text = trimmed(text);
    return (text.size || cell.is_quoted) && !is_missing(head, text) ? text : (wm__slice){0};
}

static wm_status add_cells(wm__slice row, const wm__table_head *head, wm__buffer *room,
                           wm__buffer *to) {
    const char *end = row.data + row.size;
    const uint32_t named = head->columns + head->has_row_names;
    wm__cells cells = {row.data, end, head->dialect, true};
    wm__cell cell;
    uint32_t count = 0;
    for (; count < named && wm__next_cell(&cells, &cell); count++) {
        if (cell.is_broken)
            return refuse(row.data, end, "a field goes on after its closing quote");
        if (to && !put_member(to, count, name_of_cell(head, count), text_of(head, cell, room)))
            return refuse_bytes(row.data, end);
    }
    const bool has_more =
        wm__next_cell(&cells, &cell) && (!head->allows_trailing_separator || cells.has_more ||
                                         trimmed((wm__slice){cell.text, cell.size}).size);
    if (has_more || (count < named && !head->fills_rows))
        return refuse(row.data, end, "it does not have a field for each column");
    for (; to && count < named; count++)
        put_member(to, count, name_of_cell(head, count), (wm__slice){0});
    if (to)
        put(to, "}\n");
    return WM_OK;
}

static wm_status add_quoted_line(wm__cells cells, const wm__field *columns, wm__buffer *room,
                                 wm__buffer *to) {
    const wm__table_head plain = {.dialect = cells.dialect};
    const char *line = cells.next;
    const size_t count = WM__SIZE(columns->children);
    wm__cell cell;
    for (size_t i = 0; i < count; i++) {
        if (!wm__next_cell(&cells, &cell) || cells.has_more != (i + 1 < count))
            return refuse_width(line, cells.end, count, "");
        if (cell.is_broken)
            return refuse(line, cells.end, "a field goes on after its closing quote");
        if (!put_member(to, i, name_of(columns->children.items + i), text_of(&plain, cell, room)))
            return refuse_bytes(line, cells.end);
    }
    put(to, "}\n");
    return WM_OK;
}

wm_status wm__quoted_lines_to_json(wm__slice text, const wm__field *columns, char separator,
                                   wm__buffer *to) {
    const wm__text_format format = {.csv = {separator, WM__DOUBLED_QUOTES}};
    const char *end = text.data + text.size;
    wm__buffer room = {0};
    wm_status status = WM_OK;
    size_t size;
    for (const char *at = text.data; status == WM_OK && at != end; at += size) {
        size = wm__first_ending(&format, at, (size_t)(end - at), false);
        status = size ? add_quoted_line((wm__cells){at, at + size - 1, format.csv, true}, columns,
                                        &room, to)
                      : refuse(at, end, "it has no line ending");
    }
    if (status == WM_OK)
        status = wm__allocated(!room.failed && !to->failed);
    wm__buffer_free(&room);
    return status;
}

// The bytes of a JSON object that is all of a line, with its ending; or 0.
static size_t object_bytes(const char *at, const char *end) {
    wm__json_cursor in = {at, end, NULL};
    if (*at != '{')
        return 0;
    wm__take_json_value(&in);
    return !in.problem && in.at != end && *in.at == '\n' ? (size_t)(in.at + 1 - at) : 0;
}

wm_status wm__csv_to_json(wm__slice text, const wm__csv_rows *rows, wm__buffer *to) {
    const char *end = text.data + text.size;
    wm__buffer room = {0};
    wm_status status = WM_OK;
    size_t size;
    for (const char *at = text.data; status == WM_OK && at != end; at += size) {
        if (rows->has_objects && (size = object_bytes(at, end)))
            wm__append(to, at, size);
        else if ((size = wm__first_ending(&rows->format, at, (size_t)(end - at), false)))
            status = add_cells(
                (wm__slice){at, size - 1 - (size > 1 && memcmp(at + size - 2, "\r\n", 2) == 0)},
                rows->head, &room, to);
        else
            status = refuse(at, end, "it has no line ending");
    }
    if (status == WM_OK)
        status = wm__allocated(!room.failed && !(to && to->failed));
    wm__buffer_free(&room);
    return status;
}

// ---- From JSON ----

static wm__json_cursor cursor_on(wm__slice text) {
    return (wm__json_cursor){text.data, text.data + text.size, NULL};
}

// Gives where the next row starts. False at the end, or after a problem.
static bool next_row(wm__json_cursor *in, const char **row) {
    const char first = wm__peek_json(in);
    if (in->at == in->end)
        return false;
    *row = in->at;
    return wm__require(in, first == '{', "it is not a JSON object");
}

bool wm__are_json_lines(wm__slice text) {
    const char *at = text.data, *end = at + text.size;
    for (size_t size; at != end; at += size) {
        size = object_bytes(at, end);
        if (!size || memchr(at, '\n', size - 1) || memchr(at, '\r', size))
            return false;
    }
    return true;
}

wm_status wm__json_to_lines(wm__slice text, wm__buffer *to) {
    wm__json_cursor in = cursor_on(text);
    const char *row = text.data;
    wm__reserve(to, text.size);
    while (next_row(&in, &row)) {
        const wm__slice object = wm__take_json_value(&in);
        const size_t start = to->size;
        wm__append(to, object.data, object.size);
        // No string has a line ending of its own.
        if (memchr(object.data, '\n', object.size) || memchr(object.data, '\r', object.size))
            for (size_t at = start; at < to->size; at++)
                to->data[at] =
                    (char)(to->data[at] == '\n' || to->data[at] == '\r' ? ' ' : to->data[at]);
        put(to, "\n");
    }
    WM__TRY(wm__refuse_row(&in, row, text));
    return wm__buffer_status(to);
}

static void put_quoted(wm__buffer *to, wm__slice text, bool for_excel) {
    const char *at = text.data, *end = at + text.size;
    put(to, for_excel && wm__could_be_formula(text.data, text.size) ? "\"'" : "\"");
    for (const char *quote; (quote = memchr(at, '"', (size_t)(end - at))); at = quote + 1) {
        wm__append(to, at, (size_t)(quote + 1 - at));
        put(to, "\"");
    }
    wm__append(to, at, (size_t)(end - at));
    put(to, "\"");
}

void wm__put_csv_header(const wm__field *columns, bool for_excel, wm__buffer *to) {
    put(to, for_excel ? WM__UTF8_MARK : "");
    WM__FOR (column, columns->children) {
        put_quoted(to, name_of(column), for_excel);
        put(to, column == WM__LAST(columns->children) ? "\n" : ",");
    }
}

// Finds each column's value, which has no data if the row lacks it.
static void find_values(wm__json_cursor *in, const wm__field *columns, wm__buffer *key,
                        wm__slice *values) {
    memset(values, 0, WM__SIZE(columns->children) * sizeof *values);
    for (size_t count = 0, next = 0; wm__next_json_item(in, '}', count); count++, next++) {
        wm__take_json_key(in, key);
        const wm__field *column = wm__find_child(columns, key, next);
        if (!wm__require(in, column, "it has a member that no column is for"))
            return;
        next = (size_t)(column - columns->children.items);
        wm__require(in, !values[next].data, "it has the same key twice");
        values[next] = wm__take_json_value(in);
    }
}

static void put_value(wm__buffer *to, wm__slice value, bool for_excel, wm__buffer *room) {
    wm__json_cursor in = cursor_on(value);
    if (*value.data == '"') {
        wm__resize(room, 0);
        wm__take_json_text(&in, room);
        put_quoted(to, (wm__slice){wm__buffer_text(room), room->size}, for_excel);
    } else if (*value.data == '[' || *value.data == '{') {
        put_quoted(to, value, for_excel);
    } else if (*value.data != 'n') {
        wm__append(to, value.data, value.size);
    }
}

wm_status wm__json_to_csv(wm__slice text, const wm__field *columns, bool for_excel,
                          wm__buffer *to) {
    const size_t count = WM__SIZE(columns->children);
    wm__json_cursor in = cursor_on(text);
    wm__slice *values = malloc(count * sizeof *values + 1);
    wm__buffer room = {0};
    const char *row = text.data;
    WM__TRY(wm__allocated(values));
    while (next_row(&in, &row)) {
        const size_t start = to->size;
        find_values(&in, columns, &room, values);
        for (size_t i = 0; i < count && !in.problem; i++) {
            put(to, i ? "," : "");
            if (values[i].data)
                put_value(to, values[i], for_excel, &room);
        }
        // Readers pass over an empty line.
        put(to, to->size == start ? "\"\"\n" : "\n");
    }
    const bool has_memory = !room.failed && !to->failed;
    wm__buffer_free(&room);
    free(values);
    WM__TRY(wm__allocated(has_memory));
    return wm__refuse_row(&in, row, text);
}

// ---- Parquet ----

static bool append(void *buffer, const char *bytes, size_t size) {
    return wm__append(buffer, bytes, size);
}

static wm_status check_writing(bool has_succeeded, const char *cause) {
    return has_succeeded
               ? WM_OK
               : wm__fail(WM_EOUTPUT,
                          "cannot write these rows as Parquet: %s; write --format jsonl", cause);
}

// Rows may be sparse, so a batch is also limited by its cells.
static wm_status fill_batch(wm__json_builder *builder, const wm__field *columns, wm__slice text,
                            ArrowArray *batch) {
    enum { MOST_CELLS = 8 << 20 };
    const int64_t most_rows = (int64_t)(MOST_CELLS / (WM__SIZE(columns->children) + 1));
    const char *row = text.data;
    WM__TRY(wm__begin_array(columns, batch));
    while (batch->length < most_rows && next_row(&builder->in, &row))
        wm__add_json(builder, columns, batch);
    WM__TRY(wm__refuse_row(&builder->in, row, text));
    WM__TRY(wm__buffer_status(&builder->text));
    return wm__finish_array(batch);
}

wm_status wm__json_to_parquet(wm__slice text, wm__parquet_writing how, wm__buffer *to,
                              wm__parquet_footer **footer) {
    wm__json_builder builder = {.in = cursor_on(text)};
    char cause[WM__PARQUET_ERROR_BYTES];
    wm_status status;
    wm__reserve(to, text.size);
    do {
        ArrowSchema schema;
        ArrowArray batch = {0};
        status = fill_batch(&builder, how.columns, text, &batch);
        if (status == WM_OK)
            status = wm__export_field(how.columns, &schema);
        if (status == WM_OK)
            status =
                check_writing(how.plugin->encode(&schema, &batch, how.codec,
                                                 (wm__parquet_sink){to, append}, footer, cause),
                              cause);
        if (batch.release)
            batch.release(&batch);
        wm__peek_json(&builder.in);
    } while (status == WM_OK && builder.in.at != builder.in.end);
    wm__buffer_free(&builder.text);
    return status;
}

wm_status wm__join_footers(const wm__parquet_plugin *plugin, wm__parquet_footer **footer,
                           const wm__parquet_footer *more) {
    char cause[WM__PARQUET_ERROR_BYTES];
    return check_writing(plugin->join(footer, more, cause), cause);
}

wm_status wm__put_footer(const wm__parquet_plugin *plugin, const wm__parquet_footer *footer,
                         wm__buffer *to) {
    char cause[WM__PARQUET_ERROR_BYTES];
    return check_writing(plugin->write_footer(footer, (wm__parquet_sink){to, append}, cause),
                         cause);
}
