/* Cuts an Arrow stream into slices of its batches. */
#ifndef WM_FORMAT_ARROW_READER_H
#define WM_FORMAT_ARROW_READER_H

#include "format/arrow/schema.h"

#include <stdatomic.h>

/* It is released with the last slice that holds it. */
typedef struct {
    ArrowArray array;
    atomic_uint holders;
} wm__arrow_batch;

typedef struct {
    wm__arrow_batch *batch;
    uint64_t first, rows;
} wm__arrow_slice;

typedef struct {
    ArrowArrayStream stream;
    const char *name; /* Borrowed. */
    wm__arrow_schema schema;
    wm__arrow_slice rest; /* Of the latest batch. */
    uint64_t next_row;
    bool is_taken;   /* A run has begun to read it. */
    bool is_file;    /* Its name is a path. */
    bool gives_rows; /* The job gets each whole row, as JSON. */
} wm__arrow_reader;

/* Takes the stream over, also if it fails. Close the reader either way. */
wm_status wm__open_arrow(ArrowArrayStream *stream, const char *name, wm__arrow_reader **reader);
void wm__close_arrow(wm__arrow_reader *reader);

/* Drops the stream, and takes over one whose first row has that number. It may be NULL. */
void wm__replace_stream(wm__arrow_reader *reader, ArrowArrayStream *stream, uint64_t first_row);
/* Passes over the rows before that one. */
wm_status wm__skip_to_row(wm__arrow_reader *reader, uint64_t row);
/* For a job that is to get whole rows, or none. */
wm_status wm__give_rows(wm__arrow_reader *reader, bool gives_rows);

/* Appends slices of up to `most_rows` rows, which take up to `room` bytes unless they are one row.
 * At the end of the stream it appends none. */
wm_status wm__cut_arrow(wm__arrow_reader *reader, uint64_t most_rows, uint64_t room,
                        wm__buffer *slices, uint64_t *bytes);
/* From any thread. */
void wm__free_arrow_slices(wm__buffer *slices);

wm_status wm__refuse_broken_batch(const wm__arrow_reader *reader, const wm__arrow_column *column);

#endif
