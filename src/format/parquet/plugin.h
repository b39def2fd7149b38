/* What the engine needs of Apache Arrow's Parquet library. Each version of that has an ABI of its
 * own, so plugin.cpp is compiled for the one that is installed, as jobs are for the machine.
 *
 * A function that returns false has described its failure in `error`. Valid as C and C++. */
#ifndef WM_FORMAT_PARQUET_PLUGIN_H
#define WM_FORMAT_PARQUET_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

enum { WM__PARQUET_ERROR_BYTES = 1024 };

/* A file's bytes. Only the thread that has called the plug-in reads them. */
typedef struct {
    void *context;
    uint64_t size;
    bool (*read)(void *context, uint64_t offset, char *to, size_t size);
} wm__parquet_source;

typedef struct {
    void *context;
    bool (*write)(void *context, const char *bytes, size_t size);
} wm__parquet_sink;

typedef struct {
    uint64_t rows, bytes; /* Before compression. */
} wm__row_group;

/* A column that is the same text in all rows of a file. */
typedef struct {
    const char *name, *value; /* The value is NULL for a null. */
} wm__partition;

typedef struct {
    int first_group, end_group;
    const bool *is_selected; /* For each of the schema's own fields; NULL for none. */
    const wm__partition *partitions;
    size_t npartitions;
    uint64_t buffer_bytes; /* For all the columns together. */
    uint64_t least_read_bytes;
} wm__parquet_reading;

/* The footer of a file that is read; and that of row groups that have been written. */
typedef struct wm__parquet_file wm__parquet_file;
typedef struct wm__parquet_footer wm__parquet_footer;

typedef struct {
    bool (*open)(wm__parquet_source source, wm__parquet_file **file, char *error);
    void (*close)(wm__parquet_file *file);
    int (*count_groups)(const wm__parquet_file *file);
    wm__row_group (*describe_group)(const wm__parquet_file *file, int index);
    /* From any thread. The stream's schema has all fields, and then the partitions that are none of
     * those. Its batches have only the selected ones. */
    bool (*read)(const wm__parquet_file *file, wm__parquet_source source,
                 const wm__parquet_reading *how, struct ArrowArrayStream *stream, char *error);

    /* A file is PAR1, row groups, and their footer. This writes a batch as row groups that may lie
     * anywhere, adds them to `*footer`, which starts as NULL, and releases the schema and the
     * batch.
     */
    bool (*encode)(struct ArrowSchema *schema, struct ArrowArray *batch, const char *codec,
                   wm__parquet_sink sink, wm__parquet_footer **footer, char *error);
    /* For row groups that follow those of `*footer`. */
    bool (*join)(wm__parquet_footer **footer, const wm__parquet_footer *more, char *error);
    bool (*write_footer)(const wm__parquet_footer *footer, wm__parquet_sink sink, char *error);
    void (*free_footer)(wm__parquet_footer *footer);
} wm__parquet_plugin;

#endif
