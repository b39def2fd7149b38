/* Cuts the inputs into numbered splits of whole records. Small files share a split. */
#ifndef WM_ENGINE_SPLITS_H
#define WM_ENGINE_SPLITS_H

#include "format/source.h"
#include "format/text.h"

#include <pthread.h>

/* One input's part of a split. */
typedef struct {
    const wm__input *input;
    uint64_t offset, size;
    char *bytes;     /* NULL if they have yet to be read from the file. */
    uint32_t ending; /* Bytes that finish an unterminated last record. */
} wm__extent;

typedef struct wm__split {
    uint64_t number, size;
    wm__buffer extents;
    wm__buffer starts; /* Of each record, as uint32_t, when the host has found them. */
} wm__split;

typedef struct {
    pthread_mutex_t lock;
    wm_engine *engine;
    const wm__input *next_input, *end_input;
    const atomic_bool *stop;
    wm__text_format format;
    uint64_t split_bytes, record_bytes, records_left;
    wm__source source;
    uint64_t splits, bytes_read;
    bool failed, warned;
} wm__splitter;

/* From any thread. After the last split, there are no extents. Sets the number even if it fails. */
wm_status wm__next_split(wm__splitter *splitter, wm__split *split);
void wm__splitter_close(wm__splitter *splitter);
void wm__split_free(wm__split *split);

/* The input and offset of a byte of the split's text, in which extents follow each other. */
const wm__input *wm__locate(const wm__split *split, uint64_t byte, uint64_t *offset);

wm_status wm__refuse_long_record(const wm__input *input, uint64_t offset, uint64_t limit);

#endif
