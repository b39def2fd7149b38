/* Joins a dataset's batches into a table of side data, and indexes that by key. */
#ifndef WM_BACKEND_KERNELS_LOOKUPS_H
#define WM_BACKEND_KERNELS_LOOKUPS_H

#include "backend/kernels/common.h"

typedef struct {
    wm__batch_view from;
    char *pairs;
    uint64_t *offsets; /* From the first of these pairs on, which the caller sets. */
    uint64_t shift;    /* What a pair's offset gains. */
} wm__place_pairs_args;

WM__KERNEL(place_pairs) {
    const uint64_t *from = (const uint64_t *)wm__batch_pair(&a->from, i);
    uint64_t start = a->from.offsets[i] + a->shift;
    a->offsets[i + 1] = a->from.offsets[i + 1] + a->shift;
    for (uint64_t word = 0; word < (a->from.offsets[i + 1] - a->from.offsets[i]) / 8; word++)
        ((uint64_t *)(a->pairs + start))[word] = from[word];
}

typedef wm__lookup_table wm__index_pairs_args;

/* Of pairs with one key, the slot ends up with the first. */
WM__KERNEL(index_pairs) {
    const wm__pair *pair = wm__batch_pair(&a->pairs, i);
    uint64_t hash = wm__hash_key(wm__pair_key(pair), pair->key_bytes);
    uint64_t own = hash >> WM__LOOKUP_INDEX_BITS << WM__LOOKUP_INDEX_BITS | (i + 1);
    for (uint64_t at = hash;; at++) {
        uint64_t *slot = &a->slots[at & a->slot_mask], held = wm__fill_word(slot, own);
        if (!held)
            return;
        if ((held ^ own) >> WM__LOOKUP_INDEX_BITS == 0 &&
            wm__has_key(wm__batch_pair(&a->pairs, wm__index_in_slot(held)), wm__pair_key(pair),
                        pair->key_bytes)) {
            wm__lower_word(slot, own);
            return;
        }
    }
}

#endif
