#include "engine/batch/sort.h"

#include "base/common.h"

// `sets` is 0 for items that have their keys' heads.
static void skip_common_bytes(wm__lane *lane, wm__item *items, uint64_t count, uint64_t sets) {
    const wm__find_common_args args = {
        items, wm__stream_zeros(lane, wm__max(sets, 1) * sizeof(uint32_t)), sets};
    WM__LAUNCH(lane, find_common, count, args);
    WM__LAUNCH(lane, skip_common, count, args);
}

static void sort_ties(wm__lane *lane, wm__mark_ties_args ties) {
    const uint64_t total = wm__scan_total(lane, ties.marks, ties.count), count = (uint32_t)total;
    ties.tied = WM__STREAM_ARRAY(lane, wm__item, count);
    WM__LAUNCH(lane, take_ties, ties.count, ties);
    skip_common_bytes(lane, ties.tied, count, total >> 32);
    wm__sort_once(lane, ties.tied, count, false);
    WM__LAUNCH(lane, return_ties, ties.count, ties);
}

void wm__sort(wm__lane *lane, wm__item *items, uint64_t count) {
    if (count < 2)
        return;
    skip_common_bytes(lane, items, count, 0);
    const wm__mark_ties_args ties = {items, count, wm__stream_zeros(lane, sizeof(uint32_t)),
                                     WM__STREAM_ARRAY(lane, uint64_t, count + 1), NULL};
    const size_t mark = wm__mark(&lane->stream_blocks);
    wm__sort_once(lane, items, count, true);
    WM__LAUNCH(lane, mark_ties, count, ties);
    uint32_t is_unsorted;
    wm__read(lane, &is_unsorted, ties.is_unsorted, sizeof is_unsorted);
    if (!is_unsorted)
        return;
    wm__give_back_since(&lane->stream_blocks, mark);
    sort_ties(lane, ties);
}
