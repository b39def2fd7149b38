/* Finds the calls of an attempt that are long, and enters those that the host has made. */
#ifndef WM_BACKEND_KERNELS_CALLS_H
#define WM_BACKEND_KERNELS_CALLS_H

#include "backend/kernels/common.h"

/* Call i has edges[i] up to edges[i + 1], or with no `edges` only i. Those count bytes, or with
 * `offsets` the pairs that start there. */
typedef struct {
    const uint32_t *edges;
    const uint64_t *offsets;
} wm__call_sizes;

typedef struct {
    uint32_t index;    /* Of its record or group. */
    uint32_t bytes;    /* Up to UINT32_MAX. */
    uint32_t from, to; /* Its edges. */
} wm__long_call;

typedef struct {
    wm__call_sizes sizes;
    uint64_t least_bytes;
    uint8_t *is_long;
    uint32_t *count;
    wm__long_call *list; /* In no order. */
} wm__list_long_calls_args;

WM__KERNEL(list_long_calls) {
    const uint32_t *edges = a->sizes.edges;
    const uint32_t from = edges ? edges[i] : (uint32_t)i, to = edges ? edges[i + 1] : from + 1;
    const uint64_t bytes =
        a->sizes.offsets ? a->sizes.offsets[to] - a->sizes.offsets[from] : to - from;
    const wm__long_call found = {(uint32_t)i, bytes < UINT32_MAX ? (uint32_t)bytes : UINT32_MAX,
                                 from, to};
    a->is_long[i] = bytes > a->least_bytes;
    if (a->is_long[i])
        a->list[wm__take_next(a->count)] = found;
}

typedef struct {
    uint64_t call, count;
} wm__call_count;

typedef struct {
    const wm__call_count *made;
    uint64_t *counts;
} wm__set_counts_args;

WM__KERNEL(set_counts) {
    a->counts[a->made[i].call] = a->made[i].count;
}

#endif
