/* Moves a fold's table into a larger one, or turns its slots into pairs. */
#ifndef WM_BACKEND_KERNELS_TABLES_H
#define WM_BACKEND_KERNELS_TABLES_H

#include "backend/kernels/common.h"

typedef struct {
    wm__table from, to;
} wm__move_slots_args;

WM__KERNEL(move_slots) {
    const wm__slot *old = wm__slot_at(a->from.slots, a->from.slot_bytes, i);
    if (old->state == WM__SLOT_EMPTY)
        return;
    wm__slot *slot;
    uint32_t probe = 0;
    do
        slot = wm__table_slot(&a->to, old->state, probe++);
    while (!wm__take_slot(&slot->state, old->state));
    slot->key_bytes = old->key_bytes;
    for (uint32_t word = 1; word < a->to.slot_bytes / 8; word++)
        ((uint64_t *)slot)[word] = ((const uint64_t *)old)[word];
}

/* One scan adds up both: the pairs above this bit, and their bytes below it. */
enum { WM__SLOT_COUNT_SHIFT = 40 };

typedef struct {
    const char *slots;
    uint32_t slot_bytes, value_bytes;
    uint64_t *counts; /* Scanned between the two kernels. */
    char *pairs;
    wm__item *items;
    uint32_t shift; /* 2^shift threads drain each slot, and share the words of its key. */
} wm__measure_slots_args, wm__drain_slots_args;

WM__SHARED_FUNCTION uint64_t wm__counted_bytes(uint64_t packed_count) {
    return packed_count & (((uint64_t)1 << WM__SLOT_COUNT_SHIFT) - 1);
}

WM__KERNEL(measure_slots) {
    const wm__slot *slot = wm__slot_at(a->slots, a->slot_bytes, i);
    a->counts[i] =
        slot->state == WM__SLOT_EMPTY
            ? 0
            : (uint64_t)1 << WM__SLOT_COUNT_SHIFT | wm__pair_bytes(slot->key_bytes, a->value_bytes);
}

WM__KERNEL(drain_slots) {
    const uint64_t index = i >> a->shift, threads = (uint64_t)1 << a->shift,
                   first = i & (threads - 1);
    if (a->counts[index] == a->counts[index + 1])
        return;
    const wm__slot *slot = wm__slot_at(a->slots, a->slot_bytes, index);
    const uint64_t *key = wm__slot_key(slot), words = wm__words(slot->key_bytes);
    wm__pair *pair = (wm__pair *)(a->pairs + wm__counted_bytes(a->counts[index]));
    uint64_t *out = (uint64_t *)(pair + 1);
    for (uint64_t word = first; word < words; word += threads)
        out[word] = key[word];
    if (first)
        return;
    pair->key_bytes = slot->key_bytes;
    pair->value_bytes = a->value_bytes;
    for (uint64_t word = 0; word < wm__words(a->value_bytes); word++)
        out[words + word] = ((const uint64_t *)(slot + 1))[word];
    a->items[a->counts[index] >> WM__SLOT_COUNT_SHIFT] = wm__item_of_key(pair, key);
}

#endif
