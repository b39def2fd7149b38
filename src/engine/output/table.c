#include "engine/output/table.h"

#include "engine/core/parameters.h"
#include "engine/core/python_job.h"
#include "engine/data/column_names.h"
#include "engine/output/kinds.h"
#include "format/rows.h"

static wm__output_format format_of(const wm__run_output *output) {
    const wm__table_output *table = &output->table;
    return table->may_be_csv && table->source->kind == WM__CSV_ROWS ? WM__CSV_FORMAT
                                                                    : output->exec->settings.format;
}

static const char *extension_of(const wm__run_output *output) {
    static const char *const extensions[] = {[WM__CSV_FORMAT] = ".csv",
                                             [WM__EXCEL_FORMAT] = ".csv",
                                             [WM__JSONL_FORMAT] = ".jsonl",
                                             [WM__PARQUET_FORMAT] = ".parquet"};
    return extensions[format_of(output)];
}

static bool is_csv(const wm__run_output *output) {
    return format_of(output) == WM__CSV_FORMAT || format_of(output) == WM__EXCEL_FORMAT;
}

static wm__slice text_in(const wm__buffer *buffer) {
    return (wm__slice){wm__buffer_text(buffer), buffer->size};
}

// ---- Before the run ----

static wm_status choose_codec(wm__run_output *output, const wm__codec *codec) {
    static const char *const known[] = {"snappy", "zstd", "gzip", "lz4"};
    const char *name = codec ? wm__codec_name(codec) : "snappy";
    output->table.codec = output->exec->settings.compression.is_declined ? "uncompressed" : name;
    for (size_t i = 0; i < WM__COUNT(known); i++)
        if (strcmp(name, known[i]) == 0)
            return WM_OK;
    return wm__fail(WM_EARGUMENT, "Parquet has no %s; --compress it with snappy, zstd, gzip or lz4",
                    name);
}

static void add_label(wm__buffer *labels, wm__slice text) {
    enum { WORD_TEXT_BYTES = 7 };
    for (size_t at = 0; at <= text.size; at += WORD_TEXT_BYTES) {
        char word[WORD_TEXT_BYTES + 1] = "";
        word[WORD_TEXT_BYTES] = (char)wm__min(text.size - at, WORD_TEXT_BYTES);
        memcpy(word, text.data + at, (size_t)word[WORD_TEXT_BYTES]);
        wm__append(labels, word, sizeof word);
    }
}

static wm_status make_labels(wm__table_output *table) {
    const bool is_json = table->style == WM__AS_JSON;
    wm__buffer text = {0};
    WM__FOR (column, table->columns.children) {
        wm__resize(&text, 0);
        wm__appendf(&text, "%s",
                    column != table->columns.children.items ? ","
                    : is_json                               ? "{"
                                                            : "");
        if (is_json &&
            wm__put_json_string(&text, (wm__slice){column->name, column->name_bytes}, false))
            wm__append(&text, ":", 1);
        add_label(&table->labels, text_in(&text));
    }
    add_label(&table->labels, is_json ? (wm__slice){"}\n", 2} : (wm__slice){"\n", 1});
    table->labels.failed |= text.failed;
    wm__buffer_free(&text);
    return wm__buffer_status(&table->labels);
}

// A pair that is only a text is a row, if the job has any and the column has no name.
static wm_status choose_for_pairs(wm__run_output *output, const wm__pair_type *type,
                                  bool has_rows) {
    wm__table_output *table = &output->table;
    const wm__job_info *info = &output->exec->info;
    const wm__type_kind key = wm__kind_of_type(&type->key), value = wm__kind_of_type(&type->value);
    const char *names = wm__given_columns(output->exec);
    if (has_rows && !names &&
        ((key == WM__BYTES_TYPE && value == WM__NO_TYPE) ||
         (key == WM__NO_TYPE && value == WM__BYTES_TYPE))) {
        table->content = WM__OF_ROWS;
        return WM_OK;
    }
    table->content = WM__OF_PAIRS;
    table->style = format_of(output) == WM__CSV_FORMAT     ? WM__AS_CSV
                   : format_of(output) == WM__EXCEL_FORMAT ? WM__AS_EXCEL_CSV
                                                           : WM__AS_JSON;
    WM__TRY(wm__add_pair_columns(type, names, info->columns ? NULL : info, &table->columns));
    return make_labels(table);
}

static wm_status choose_content(wm__run_output *output) {
    wm__table_output *table = &output->table;
    const wm__job_info *info = &output->exec->info;
    const char *names = wm__given_columns(output->exec);
    const bool has_header =
        !info->header_param || wm__find_parameter(&output->exec->settings, info->header_param);
    const bool has_rows = info->makes_rows || info->keeps_format || (info->uses_row && has_header);
    // A job in Python makes a row of each result. The names here are for a table with no rows.
    if (wm__is_python(output->exec->job)) {
        table->content = WM__OF_ROWS;
        return names ? wm__add_named_columns(names, &table->columns_if_empty) : WM_OK;
    }
    if (!info->output.key_type && info->separator_param && !info->makes_rows && !names)
        return wm__fail(WM_EARGUMENT,
                        "%s prints fields with no names, so --format needs them; add --columns "
                        "NAME,NAME,...",
                        output->exec->job->name);
    if (!info->output.key_type) {
        table->content = has_rows && !names ? WM__OF_ROWS : WM__OF_LINES;
        return table->content == WM__OF_ROWS
                   ? WM_OK
                   : wm__add_named_columns(names ? names : "line", &table->columns);
    }
    wm__pair_type type = {0};
    wm_status status = wm__read_pair_type(&info->output, &type);
    if (status == WM_OK)
        status = choose_for_pairs(output, &type, has_rows);
    wm__pair_type_free(&type);
    return status;
}

wm_status wm__choose_table(wm__run_output *output, const wm__codec *codec) {
    wm__table_output *table = &output->table;
    const wm__exec *exec = output->exec;
    const bool is_parquet = format_of(output) == WM__PARQUET_FORMAT;
    if (is_parquet && exec->comm && !output->kind->has_parts)
        return wm__fail(WM_EARGUMENT, "several ranks write Parquet only into a folder; name one");
    WM__TRY(is_parquet ? choose_codec(output, codec) : WM_OK);
    WM__TRY(wm__make_field("", "+s", &table->columns));
    WM__TRY(choose_content(output));
    output->encoding.extension = extension_of(output);
    output->encoding.is_used |= is_parquet || table->content != WM__OF_PAIRS;
    table->source->is_wanted = table->content == WM__OF_ROWS;
    table->source->is_written = wm__is_python(exec->job)
                                    ? exec->info.keeps_format && !exec->settings.columns.size
                                    : exec->info.uses_row;
    table->source->must_be_alike = !exec->info.makes_rows && !exec->settings.merges_columns &&
                                   (format_of(output) != WM__JSONL_FORMAT || table->may_be_csv);
    table->source->gives_types = is_parquet;
    return table->content == WM__OF_ROWS ? WM_OK : wm__settle_columns(output);
}

void wm__table_output_free(wm__table_output *table) {
    wm__field_free(&table->columns);
    wm__field_free(&table->columns_if_empty);
    wm__buffer_free(&table->labels);
}

// ---- Columns ----

static const wm__table_head *csv_head(const wm__table_output *table) {
    const wm__row_source *source = table->source;
    return source->kind == WM__CSV_ROWS && source->is_written
               ? (const wm__table_head *)source->head.data
               : NULL;
}

static bool omits_header(const wm__table_output *table) {
    const wm__table_head *head = table->first_csv ? table->first_csv : csv_head(table);
    return table->keeps_format && head && !head->header.bytes;
}

static bool keeps_csv(const wm__run_output *output) {
    const wm__table_head *head = csv_head(&output->table);
    return head && format_of(output) == WM__CSV_FORMAT && !output->exec->info.makes_rows &&
           wm__is_usual_csv(head) && (head->header.bytes || omits_header(&output->table));
}

bool wm__needs_all_rows(const wm__run_output *output) {
    const wm__row_source *source = output->table.source;
    return output->table.content == WM__OF_ROWS && format_of(output) != WM__JSONL_FORMAT &&
           (!source->must_be_alike || source->kind == WM__JSON_ROWS);
}

const wm__field *wm__column_hints(const wm__table_output *table) {
    return table->source->kind == WM__TYPED_ROWS && !wm__find_unreadable(&table->source->typed)
               ? &table->source->typed
               : NULL;
}

static wm_status take_input_columns(wm__table_output *table) {
    const wm__field *typed = wm__column_hints(table);
    const wm__table_head *head = table->first_csv ? table->first_csv : csv_head(table);
    WM__FOR (column, table->columns_if_empty.children)
        WM__TRY(wm__add_child(&table->columns, column->name, "u"));
    if (table->columns.children.buffer.size)
        return WM_OK;
    if (head)
        return wm__list_csv_columns(head, &table->columns);
    if (!typed || !table->source->is_written || typed->shape != WM__STRUCT_FIELD)
        return WM_OK;
    wm__field_free(&table->columns);
    return wm__copy_field_tree(typed, &table->columns);
}

static wm_status make_header(wm__run_output *output) {
    wm__encoding *encoding = &output->encoding;
    const wm__table_head *head = csv_head(&output->table);
    wm__buffer plain = {0};
    const bool has_header = !omits_header(&output->table);
    if (has_header && keeps_csv(output)) {
        wm__append(&plain, (const char *)head + head->header.start, head->header.bytes);
        wm__append(&plain, "\n", 1);
    } else if (has_header && is_csv(output)) {
        wm__put_csv_header(&output->table.columns, format_of(output) == WM__EXCEL_FORMAT, &plain);
    } else if (format_of(output) == WM__PARQUET_FORMAT) {
        wm__append(&plain, WM__PARQUET_MARK, strlen(WM__PARQUET_MARK));
    }
    wm_status status = wm__buffer_status(&plain);
    if (status == WM_OK && plain.size)
        status = wm__append_compressed(encoding, &plain, &encoding->header);
    wm__buffer_free(&encoding->plain_header);
    encoding->plain_header = plain;
    return status;
}

static wm_status settle(wm__run_output *output) {
    wm__table_output *table = &output->table;
    WM__TRY(table->columns.children.buffer.size ? WM_OK : take_input_columns(table));
    // Readers refuse a file with no columns.
    if (!table->columns.children.buffer.size && format_of(output) == WM__PARQUET_FORMAT)
        WM__TRY(wm__add_child(&table->columns, "line", "u"));
    WM__TRY(make_header(output));
    output->encoding.extension = extension_of(output);
    table->has_columns = true;
    return WM_OK;
}

wm_status wm__settle_columns(wm__run_output *output) {
    wm__table_output *table = &output->table;
    if (!table->content || table->has_columns)
        return WM_OK;
    pthread_mutex_lock(&table->lock);
    const wm_status status = table->has_columns ? WM_OK : settle(output);
    pthread_mutex_unlock(&table->lock);
    return status;
}

// ---- Converting ----

static wm_status replace(wm__buffer *text, wm__buffer *converted, wm_status status) {
    wm__buffer_free(text);
    *text = *converted;
    return status;
}

static wm__csv_rows csv_rows(const wm__run_output *output) {
    return (wm__csv_rows){csv_head(&output->table), output->table.source->format,
                          output->exec->info.makes_rows};
}

wm_status wm__convert_to_json(const wm__run_output *output, wm__buffer *text) {
    const wm__table_output *table = &output->table;
    const wm__csv_rows rows = csv_rows(output);
    wm__buffer json = {0};
    if (table->content == WM__OF_LINES && output->exec->info.separator_param)
        return replace(text, &json,
                       wm__quoted_lines_to_json(text_in(text), &table->columns,
                                                wm__named_separator(output->exec, '\t'), &json));
    if (table->content == WM__OF_LINES)
        return replace(text, &json,
                       wm__lines_to_json(text_in(text), &table->columns,
                                         text_in(&output->exec->settings.separator), &json));
    return rows.head ? replace(text, &json, wm__csv_to_json(text_in(text), &rows, &json)) : WM_OK;
}

wm_status wm__convert_to_table(wm__run_output *output, wm__encoded *piece) {
    const wm__table_output *table = &output->table;
    wm__buffer *text = &piece->bytes, converted = {0};
    WM__TRY(wm__settle_columns(output));
    const wm__csv_rows rows = csv_rows(output);
    if (keeps_csv(output))
        return wm__csv_to_json(text_in(text), &rows, NULL);
    WM__TRY(wm__convert_to_json(output, text));
    if (format_of(output) == WM__PARQUET_FORMAT) {
        const wm__parquet_writing how = {output->exec->job->engine->parquet, table->codec,
                                         &table->columns};
        return replace(text, &converted,
                       wm__json_to_parquet(text_in(text), how, &converted, &piece->footer));
    }
    if (table->content == WM__OF_PAIRS || (!is_csv(output) && wm__are_json_lines(text_in(text))))
        return WM_OK;
    return replace(text, &converted,
                   is_csv(output)
                       ? wm__json_to_csv(text_in(text), &table->columns,
                                         format_of(output) == WM__EXCEL_FORMAT, &converted)
                       : wm__json_to_lines(text_in(text), &converted));
}
