#include "engine/batch/sort.h"

#include "engine/exec/exec.h"

// Each round takes the items that still tie, and gives them heads from further on in their keys.
enum { MOST_ROUNDS = 2 };

uint32_t wm__key_shift(const wm__lane *lane) {
    return !lane->backend->is_host && lane->worker->exec->totals.has_huge_keys ? WM__WARP_SHIFT : 0;
}

// `sets` is 0 for items that have their keys' heads.
static void skip_common_bytes(wm__lane *lane, wm__item *items, uint64_t count, uint64_t sets) {
    const wm__find_common_args args = {items,
                                       wm__stream_zeros(lane, wm__max(sets, 1) * sizeof(uint32_t)),
                                       sets, wm__key_shift(lane)};
    WM__LAUNCH(lane, find_common, count << args.shift, args);
    WM__LAUNCH(lane, skip_common, count, args);
}

// The back end's sort makes fewer comparisons, but has one thread for each. Returns the items.
static wm__item *sort_huge_keys(wm__lane *lane, wm__item *items, uint64_t count) {
    const uint32_t shift = wm__key_shift(lane);
    wm__item *spare = WM__STREAM_ARRAY(lane, wm__item, count);
    for (uint64_t half = 1; half < count; half *= 2) {
        wm__item *merged = spare;
        WM__LAUNCH(lane, merge_halves, count << shift, {items, merged, count, half, shift});
        spare = items;
        items = merged;
    }
    return items;
}

static void sort_round(wm__lane *lane, wm__item *items, uint64_t count, int round) {
    wm__mark_ties_args ties = {items, count, wm__stream_zeros(lane, sizeof(wm__tie_status)),
                               WM__STREAM_ARRAY(lane, uint64_t, count + 1),
                               .shift = wm__key_shift(lane)};
    wm__tie_status outcome;
    const size_t mark = wm__mark(&lane->stream_blocks);
    wm__sort_once(lane, items, count, true);
    WM__LAUNCH(lane, mark_ties, count << ties.shift, ties);
    wm__read(lane, &outcome, ties.outcome, sizeof outcome);
    if (!outcome.is_unsorted)
        return;
    wm__give_back_since(&lane->stream_blocks, mark);

    const uint64_t total = wm__scan_total(lane, ties.marks, count), tied = (uint32_t)total;
    ties.tied = WM__STREAM_ARRAY(lane, wm__item, tied);
    WM__LAUNCH(lane, take_ties, count, ties);
    skip_common_bytes(lane, ties.tied, tied, total >> 32);
    if (!outcome.has_huge_keys || !wm__has_fallback(lane))
        wm__sort_once(lane, ties.tied, tied, false);
    else if (round < MOST_ROUNDS)
        sort_round(lane, ties.tied, tied, round + 1);
    else
        ties.tied = sort_huge_keys(lane, ties.tied, tied);
    WM__LAUNCH(lane, return_ties, count, ties);
}

void wm__sort(wm__lane *lane, wm__item *items, uint64_t count) {
    if (count < 2)
        return;
    skip_common_bytes(lane, items, count, 0);
    sort_round(lane, items, count, 1);
}
