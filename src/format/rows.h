/* Turns the rows that a job has printed into a table's. Any two formats meet in JSON, with an
 * object for each row. Each function appends to `to`. */
#ifndef WM_FORMAT_ROWS_H
#define WM_FORMAT_ROWS_H

#include "format/arrow/fields.h"
#include "format/json_values.h"
#include "format/parquet/plugin.h"
#include "format/text.h"

/* For a cursor that has found a problem in the row that starts there. */
wm_status wm__refuse_row(const wm__json_cursor *in, const char *row, wm__slice text);

/* Each line is a text for each column, with the separator between them. */
wm_status wm__lines_to_json(wm__slice text, const wm__field *columns, wm__slice separator,
                            wm__buffer *to);
/* The same, but the texts may have RFC 4180's quotes. */
wm_status wm__quoted_lines_to_json(wm__slice text, const wm__field *columns, char separator,
                                   wm__buffer *to);

/* A table as it has been read. */
typedef struct {
    const wm__table_head *head;
    wm__text_format format;
    bool has_objects; /* Some rows have been changed, and so are JSON. */
} wm__csv_rows;

/* All are texts. */
wm_status wm__list_csv_columns(const wm__table_head *head, wm__field *columns);
/* Whether any reader of CSV takes its header and rows as they are. */
bool wm__is_usual_csv(const wm__table_head *head);
/* With no `to` it only checks the rows. */
wm_status wm__csv_to_json(wm__slice text, const wm__csv_rows *rows, wm__buffer *to);

/* One row to a line, and otherwise as they are. */
wm_status wm__json_to_lines(wm__slice text, wm__buffer *to);
/* Whether that would change nothing. */
bool wm__are_json_lines(wm__slice text);

void wm__put_csv_header(const wm__field *columns, bool for_excel, wm__buffer *to);
wm_status wm__json_to_csv(wm__slice text, const wm__field *columns, bool for_excel, wm__buffer *to);

typedef struct {
    const wm__parquet_plugin *plugin;
    const char *codec;
    const wm__field *columns;
} wm__parquet_writing;

/* Writes row groups, and adds them to the footer, even if there are no rows. */
wm_status wm__json_to_parquet(wm__slice text, wm__parquet_writing how, wm__buffer *to,
                              wm__parquet_footer **footer);
wm_status wm__join_footers(const wm__parquet_plugin *plugin, wm__parquet_footer **footer,
                           const wm__parquet_footer *more);
wm_status wm__put_footer(const wm__parquet_plugin *plugin, const wm__parquet_footer *footer,
                         wm__buffer *to);

#endif
