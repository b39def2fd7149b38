/* The table that a run's rows come from, for an output that writes those rows. */
#ifndef WM_ENGINE_INPUT_ROW_SOURCE_H
#define WM_ENGINE_INPUT_ROW_SOURCE_H

#include "format/arrow/fields.h"
#include "format/table.h"
#include "format/text.h"
#include "job/abi.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum { WM__NO_ROWS, WM__CSV_ROWS, WM__JSON_ROWS, WM__TYPED_ROWS } wm__row_kind;

/* See same_columns.h. */
typedef struct {
    wm__buffer file, names;
} wm__first_columns;

/* The first table stands for all. Once `kind` has been set, only `first_columns` changes. */
typedef struct {
    pthread_mutex_t lock;
    bool is_wanted;
    bool is_written;    /* The rows themselves reach the output, and not only their types. */
    bool must_be_alike; /* Typed rows are written as they come, so later ones cannot differ. */
    bool gives_types;   /* Later values take the first table's types, where they fit. */
    _Atomic wm__row_kind kind;
    wm__buffer name;
    wm__buffer head; /* Of CSV. */
    wm__text_format format;
    wm__field typed;
    wm__first_columns first_columns[WM__MOST_PORTS]; /* By map. */
} wm__row_source;

/* Every rank must see the first table, so it is not left to a worker. */
static inline bool wm__awaits_table(const wm__row_source *rows) {
    return rows->is_wanted && !rows->kind;
}

/* From any thread, for each table that is opened. */
wm_status wm__note_text_table(wm__row_source *rows, const char *name, const wm__buffer *head,
                              const wm__text_format *format);
wm_status wm__note_typed_table(wm__row_source *rows, const char *name, const wm__field *typed);
/* Makes the first table of `from` the first of `to`, which has none yet. */
wm_status wm__copy_row_source(const wm__row_source *from, wm__row_source *to);
/* Whether its rows, as JSON, have escapes for bytes. `first` may be NULL. */
bool wm__has_binary_columns(const wm__row_source *first);
/* Makes the head of a step's JSON again, so that its fields read as those of the run's input did.
 * `first` is NULL if that had no columns. */
wm_status wm__describe_rows_of_step(const wm__row_source *first, const wm__table_options *options,
                                    wm__buffer *head);
void wm__row_source_free(wm__row_source *rows);

#endif
