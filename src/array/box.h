/* Boxes of indices, and where they lie in memory. */
#ifndef WM_ARRAY_BOX_H
#define WM_ARRAY_BOX_H

#include "backend/kernels/arrays.h"
#include "base/error.h"

static inline int64_t wm__lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t wm__greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t wm__width(const wm__box *box, int axis) {
    return wm__greater(box->to[axis] - box->from[axis], 0);
}

uint64_t wm__volume(const wm__box *box);
wm__box wm__overlap(const wm__box *a, const wm__box *b);
/* The least box that holds both. */
wm__box wm__hull(const wm__box *a, const wm__box *b);
bool wm__holds(const wm__box *outer, const wm__box *inner);
/* The index of the box's nth element. */
void wm__index_in(const wm__box *box, uint64_t nth, int64_t index[WM__AXES]);

/* Visits a box in the order of its elements, in boxes of at most so many. */
#define WM__EACH_SLICE(slice, box, most)                                                           \
    for (wm__box slice = {0}; wm__next_slice(box, most, &slice);)
bool wm__next_slice(const wm__box *box, uint64_t most, wm__box *slice);

/* The elements of a box, one after another. */
typedef struct {
    char *at;
    wm__box box;
    bool is_on_device;
} wm__place;

wm__rows wm__rows_of(const wm__place *place, const wm__box *box, uint32_t element_bytes);
/* Makes rows longer and fewer, where they follow each other in both. */
void wm__join_rows(wm__rows *a, wm__rows *b);

typedef wm_status wm__read_at(void *context, uint64_t offset, char *to, size_t size);
/* Reads a box, out of a larger one that is stored as a place would be. */
wm_status wm__read_rows(const wm__box *stored, const wm__box *box, uint32_t element_bytes, char *to,
                        wm__read_at *read, void *context);

/* Fills a text of WM__SHAPE_BYTES with so many numbers, between commas. */
enum { WM__SHAPE_BYTES = 72 };
const char *wm__print_numbers(const int64_t *numbers, int count, char *text);

#endif
