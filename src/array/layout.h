/* An array: its chunks, and which rank has each. Every rank knows them all. */
#ifndef WM_ARRAY_LAYOUT_H
#define WM_ARRAY_LAYOUT_H

#include "array/chunks.h"

#include <warpmill/array.h>

typedef struct {
    const char *name;
    wm__parameter_type as; /* Without dimensions. */
} wm__element_type;

extern const wm__element_type wm__element_types[WM_FLOAT64 + 1];

struct wm_array {
    wm_queue *queue;
    atomic_uint references; /* The program, and launches that have not ended. */
    wm_type type;
    uint32_t element_bytes;
    wm_shape shape;
    wm__box whole;
    int64_t *edges[WM__AXES]; /* One more than there are chunks along the axis. */
    int64_t counts[WM__AXES];
    wm__chunk *chunks; /* In the order of elements. An owner may be WM__EVERY_RANK. */
    uint64_t number;   /* From 1, in its queue. */
    bool is_written;   /* It may hold more than zeros. */
};

/* Of any rank alike. */
typedef struct {
    unsigned ranks;
    uint64_t most_chunk_bytes;
} wm__layout_limits;

/* The array has its type and shape. Free its edges and chunks even after a failure. */
wm_status wm__lay_out(wm_array *array, const char *distribution, wm__layout_limits limits);

/* Along the axis, the chunk that has the index, or the nearest. */
int64_t wm__chunk_along(const wm_array *array, int axis, int64_t index);

/* Visits the chunks that overlap a box. */
#define WM__EACH_CHUNK(chunk, array, box)                                                          \
    for (wm__chunk *chunk = NULL; (chunk = wm__next_chunk(array, box, chunk));)
wm__chunk *wm__next_chunk(const wm_array *array, const wm__box *box, wm__chunk *last);

static inline int wm__first_axis(const wm_array *array) {
    return WM__AXES - array->shape.dimensions;
}

#endif
