/* A Parquet file among the inputs, through the plug-in. */
#ifndef WM_FORMAT_PARQUET_FILE_H
#define WM_FORMAT_PARQUET_FILE_H

#include "format/arrow/reader.h"
#include "format/arrow/wanted.h"
#include "format/parquet/plugin.h"
#include "storage/inputs.h"

/* Threads may share one whose footer has been read. */
typedef struct {
    atomic_uint holders;
    const wm__parquet_plugin *plugin;
    wm__input *input;
    uint64_t stored_bytes;
    wm__parquet_file *footer; /* NULL until it is read. */
    int groups;
    uint64_t rows;
} wm__parquet_input;

wm_status wm__hold_parquet(const wm__parquet_plugin *plugin, const wm__input *input,
                           wm__parquet_input **file);
/* Accepts NULL. */
void wm__release_parquet(wm__parquet_input *file);
/* Unless it has been read. */
wm_status wm__read_footer(wm__parquet_input *file);

typedef struct {
    int first_group, end_group;
    uint64_t first_row;
    uint64_t buffer_bytes;
} wm__row_groups;

/* A reader that has the schema, with the folders named like day=1 as columns, and no rows yet.
 * Close it even after a failure. The file must outlast it. */
wm_status wm__open_parquet(const wm__parquet_input *file, wm__arrow_reader **reader);
/* Starts the reader again, at the first row of the groups, with the columns that are wanted. */
wm_status wm__read_row_groups(const wm__parquet_input *file, wm__row_groups groups,
                              wm__wanted_columns *wanted, wm__arrow_reader *reader);

#endif
