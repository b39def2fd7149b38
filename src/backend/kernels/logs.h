/* Puts the pieces of an attempt's log, which a GPU writes in any order, into the order of calls. */
#ifndef WM_BACKEND_KERNELS_LOGS_H
#define WM_BACKEND_KERNELS_LOGS_H

#include "backend/kernels/common.h"

typedef struct {
    const wm__piece *pieces;
    const uint64_t *heap;
    const uint64_t *counts; /* Scanned. */
} wm__log;

WM__SHARED_FUNCTION uint32_t wm__place_of(const wm__log *log, const wm__piece *piece) {
    return (uint32_t)log->counts[piece->call] + piece->nth;
}

typedef struct {
    wm__log log;
    const void **sources;
    uint64_t *sizes;
} wm__arrange_text_args;

WM__KERNEL(arrange_text) {
    wm__piece piece = a->log.pieces[i];
    uint32_t place = wm__place_of(&a->log, &piece);
    a->sources[place] = a->log.heap + piece.word;
    a->sizes[place] = piece.bytes;
}

typedef struct {
    wm__log log;
    wm__item *items;
} wm__arrange_pairs_args;

WM__KERNEL(arrange_pairs) {
    wm__piece piece = a->log.pieces[i];
    a->items[wm__place_of(&a->log, &piece)] =
        wm__make_item((const wm__pair *)(a->log.heap + piece.word));
}

typedef struct {
    const wm__item *items;
    const void **sources; /* Or NULL. */
    uint64_t *sizes;
    uint64_t with_keys; /* The pairs after so many are only their values. */
} wm__measure_pairs_args;

WM__KERNEL(measure_pairs) {
    const wm__pair *pair = a->items[i].pair;
    const bool has_key = i < a->with_keys;
    a->sizes[i] = has_key ? wm__pair_bytes(pair->key_bytes, pair->value_bytes)
                          : 8 * wm__words(pair->value_bytes);
    if (a->sources)
        a->sources[i] = has_key ? (const void *)pair : wm__pair_value(pair);
}

#endif
