/* Cuts sorted runs into key ranges, and a sorted range into groups. */
#ifndef WM_BACKEND_KERNELS_GROUPS_H
#define WM_BACKEND_KERNELS_GROUPS_H

#include "backend/kernels/common.h"

/* The start of a pair's group, as far as it fits. */
typedef struct {
    uint64_t bytes, key[31];
} wm__sample;

WM__SHARED_FUNCTION void wm__fill_sample(wm__sample *sample, const uint64_t *key, uint64_t bytes) {
    sample->bytes = bytes < sizeof sample->key ? bytes : sizeof sample->key;
    for (uint64_t word = 0; word < wm__words(sample->bytes); word++)
        sample->key[word] = key[word];
}

typedef struct {
    const wm__batch_view *places; /* A view's first pair is sampled, if it has one. */
    bool has_group_fields;
    wm__sample *samples;
} wm__sample_batches_args;

WM__KERNEL(sample_batches) {
    if (!a->places[i].count)
        return;
    const wm__pair *pair = wm__batch_pair(&a->places[i], 0);
    wm__fill_sample(&a->samples[i], wm__pair_key(pair), wm__group_bytes(pair, a->has_group_fields));
}

/* Takes one entry of a map's log from each `stride`. One past the end has UINT64_MAX bytes. */
typedef struct {
    const char *entries;
    const uint64_t *heap;
    uint64_t count, first, stride, seed;
    uint32_t slot_bytes; /* 0 if the entries are pieces. */
    bool has_group_fields;
    wm__sample *samples;
} wm__sample_log_args;

WM__SHARED_FUNCTION uint64_t wm__draw(uint64_t seed) {
    return wm__hash_key(&seed, sizeof seed);
}

WM__KERNEL(sample_log) {
    const uint64_t index = a->first + i * a->stride + wm__draw(a->seed + i) % a->stride;
    if (index >= a->count) {
        a->samples[i].bytes = UINT64_MAX;
    } else if (a->slot_bytes) {
        const wm__slot *slot = wm__slot_at(a->entries, a->slot_bytes, index);
        wm__fill_sample(
            &a->samples[i], wm__slot_key(slot),
            wm__group_bytes_of(wm__slot_key(slot), slot->key_bytes, a->has_group_fields));
    } else {
        const wm__pair *pair =
            (const wm__pair *)(a->heap + ((const wm__piece *)a->entries)[index].word);
        wm__fill_sample(&a->samples[i], wm__pair_key(pair),
                        wm__group_bytes(pair, a->has_group_fields));
    }
}

/* A place between two pairs of a run. */
typedef struct {
    uint64_t index, byte;
} wm__position;

typedef struct {
    const wm__batch_view *batches; /* Empty for a run that is not on this device. */
    const uint64_t *key;
    uint32_t key_bytes;
    wm__position *positions; /* After the pairs that sort before the key. */
    uint32_t shift;
} wm__bound_batches_args;

WM__KERNEL(bound_batches) {
    i >>= a->shift;
    const wm__batch_view *batch = &a->batches[i];
    uint64_t low = 0, high = batch->count;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        const wm__pair *pair = wm__batch_pair(batch, middle);
        if (wm__compare_keys(wm__pair_key(pair), pair->key_bytes, a->key, a->key_bytes) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    a->positions[i].index = low;
    a->positions[i].byte = batch->count ? batch->offsets[low] : 0;
}

typedef struct {
    const wm__batch_view *pieces;
    const uint64_t *counts_before;
    uint64_t npieces;
    wm__item *items;
} wm__gather_batches_args;

WM__KERNEL(gather_batches) {
    uint64_t piece = wm__find_place(a->counts_before, a->npieces, i);
    a->items[i] = wm__make_item(wm__batch_pair(&a->pieces[piece], i - a->counts_before[piece]));
}

typedef struct {
    const wm__item *items;
    uint64_t count;
    bool has_group_fields;
    uint64_t *marks; /* 1 for the first item of a group. Scanned between the two kernels. */
    uint32_t *groups;
    uint32_t shift;
} wm__mark_groups_args, wm__list_groups_args;

WM__KERNEL(mark_groups) {
    i >>= a->shift;
    const wm__item *item = &a->items[i];
    a->marks[i] =
        i == 0 || (a->has_group_fields ? wm__compare_groups(item[-1].pair, item->pair, true)
                                       : wm__compare_items(item - 1, item, false)) != 0;
}

WM__KERNEL(list_groups) {
    if (a->marks[i] != a->marks[i + 1])
        a->groups[a->marks[i]] = (uint32_t)i;
    if (i + 1 == a->count)
        a->groups[a->marks[i + 1]] = (uint32_t)a->count;
}

#endif
