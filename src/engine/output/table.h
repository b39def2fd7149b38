/* An output of --format csv, excel-csv, jsonl or parquet.
 *
 * The job itself writes its pairs as CSV or JSON. The host turns those into Parquet, and whole rows
 * into any format. Where only the rows themselves tell their columns, they wait: see
 * waiting_rows.h.
 */
#ifndef WM_ENGINE_OUTPUT_TABLE_H
#define WM_ENGINE_OUTPUT_TABLE_H

#include "engine/input/row_source.h"
#include "engine/output/encoding.h"

typedef enum { WM__NO_TABLE, WM__OF_PAIRS, WM__OF_LINES, WM__OF_ROWS } wm__table_content;

typedef struct {
    bool keeps_format; /* The job does, and --format is not given. */
    bool may_be_csv;   /* It is CSV if the first table is, whatever the settings have. */
    wm__table_content content;
    wm__pair_style style;
    wm__buffer labels;               /* For that style: see job/quoting.h. */
    wm__row_source *source;          /* The run's. */
    const wm__table_head *first_csv; /* Of a chain's input. It names the columns if no row does. */
    const char *codec;               /* Parquet's. */

    pthread_mutex_t lock;
    atomic_bool has_columns;
    wm__field columns;
    wm__field columns_if_empty;
} wm__table_output;

/* Settles all that does not depend on the input's rows. */
wm_status wm__choose_table(wm__run_output *output, const wm__codec *codec);
void wm__table_output_free(wm__table_output *table);

/* Once an input has been opened: whether only all the rows will tell their columns. */
bool wm__needs_all_rows(const wm__run_output *output);
/* The input's types, or NULL. */
const wm__field *wm__column_hints(const wm__table_output *table);
/* Gives the encoding its header. With `wm__needs_all_rows`, the caller has filled in the columns.
 * From any thread, and any number of times. */
wm_status wm__settle_columns(wm__run_output *output);

/* Replaces the job's text by JSON, or by the output's format. */
wm_status wm__convert_to_json(const wm__run_output *output, wm__buffer *text);
wm_status wm__convert_to_table(wm__run_output *output, wm__encoded *piece);

#endif
