/* Cuts sorted runs into key ranges, and a sorted range into groups. */
#ifndef WM_BACKEND_KERNELS_GROUPS_H
#define WM_BACKEND_KERNELS_GROUPS_H

#include "backend/kernels/common.h"

typedef struct {
    const char *pairs;
    const uint64_t *offsets; /* One more than `count`. */
    uint64_t count;
} wm__run_view;

WM__SHARED_FUNCTION const wm__pair *wm__run_pair(const wm__run_view *run, uint64_t index) {
    return (const wm__pair *)(run->pairs + run->offsets[index]);
}

/* A sample from each `step` bytes of the runs laid end to end. */
typedef struct {
    const wm__run_view *runs;
    const uint64_t *bytes_before;
    uint64_t nruns, step;
    wm__item *samples;
} wm__sample_runs_args;

WM__KERNEL(sample_runs) {
    // Runs of equal size would otherwise all be sampled at the same keys.
    uint64_t byte = i * a->step + ((i + 1) * 0x9e3779b97f4a7c15 >> 24) % a->step;
    uint64_t index = wm__find_place(a->bytes_before, a->nruns, byte);
    const wm__run_view *run = &a->runs[index];
    uint64_t pair = wm__find_place(run->offsets, run->count, byte - a->bytes_before[index]);
    a->samples[i] = wm__make_item(wm__run_pair(run, pair));
}

/* The place before a pair's group; or, with no pair, before a part. Without --reducers every key
 * is in part 0. */
typedef struct {
    const wm__pair *pair;
    uint32_t part;
} wm__cut;

typedef struct {
    const wm__run_view *runs;
    wm__cut from, to;
    bool partitioned, has_group_fields;
    uint64_t *firsts, *counts;
} wm__bound_runs_args;

WM__SHARED_FUNCTION uint32_t wm__part_of_head(uint64_t head, bool partitioned) {
    return partitioned ? (uint32_t)(head >> (64 - 8 * WM__PARTITION_BYTES)) : 0;
}

WM__SHARED_FUNCTION uint64_t wm__pairs_before(const wm__bound_runs_args *a, const wm__run_view *run,
                                              wm__cut cut) {
    uint64_t low = 0, high = run->count;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        const wm__pair *pair = wm__run_pair(run, middle);
        if (cut.pair ? wm__compare_groups(pair, cut.pair, a->has_group_fields) < 0
                     : wm__part_of_head(wm__make_item(pair).head[0], a->partitioned) < cut.part)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

WM__KERNEL(bound_runs) {
    a->firsts[i] = wm__pairs_before(a, &a->runs[i], a->from);
    a->counts[i] = wm__pairs_before(a, &a->runs[i], a->to) - a->firsts[i];
}

typedef struct {
    const wm__run_view *runs;
    const uint64_t *firsts, *counts_before;
    uint64_t nruns;
    wm__item *items;
} wm__gather_runs_args;

WM__KERNEL(gather_runs) {
    uint64_t index = wm__find_place(a->counts_before, a->nruns, i);
    uint64_t pair = a->firsts[index] + i - a->counts_before[index];
    a->items[i] = wm__make_item(wm__run_pair(&a->runs[index], pair));
}

typedef struct {
    const wm__item *items;
    uint64_t count;
    bool has_group_fields;
    uint64_t *marks; /* 1 for the first item of a group. Scanned between the two kernels. */
    uint32_t *groups;
} wm__mark_groups_args, wm__list_groups_args;

WM__KERNEL(mark_groups) {
    const wm__item *item = &a->items[i];
    a->marks[i] =
        i == 0 || (a->has_group_fields ? wm__compare_groups(item[-1].pair, item->pair, true)
                                       : wm__compare_items(item - 1, item)) != 0;
}

WM__KERNEL(list_groups) {
    if (a->marks[i] != a->marks[i + 1])
        a->groups[a->marks[i]] = (uint32_t)i;
    if (i + 1 == a->count)
        a->groups[a->marks[i + 1]] = (uint32_t)a->count;
}

typedef struct {
    uint32_t group, first, end;
} wm__long_group;

typedef struct {
    const uint32_t *groups; /* NULL if each item is a group. */
    const uint64_t *bytes_before;
    uint64_t long_bytes;
    uint8_t *is_long;
    uint32_t *count;
    wm__long_group *list; /* In no order. */
} wm__list_long_groups_args;

WM__KERNEL(list_long_groups) {
    wm__long_group found = {(uint32_t)i, a->groups ? a->groups[i] : (uint32_t)i,
                            a->groups ? a->groups[i + 1] : (uint32_t)i + 1};
    a->is_long[i] = a->bytes_before[found.end] - a->bytes_before[found.first] > a->long_bytes;
    if (a->is_long[i])
        a->list[wm__take_next(a->count)] = found;
}

#endif
