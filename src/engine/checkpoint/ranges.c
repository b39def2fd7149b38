#include "engine/checkpoint/ranges.h"

wm__finished_ranges wm__finished_ranges_of(const wm__checkpoint *checkpoint) {
    return (wm__finished_ranges){checkpoint->sections[WM__RANGES_SECTION]};
}

static int in_order(const void *a, const void *b) {
    const wm__finished_range *x = a, *y = b;
    const int order = wm__compare_samples(&x->from, &y->from);
    return order ? order : wm__order(x->sequence, y->sequence);
}

wm_status wm__add_finished_ranges(wm__checkpoint *checkpoint, wm__finished_ranges *own,
                                  bool saves) {
    wm__buffer *all = &checkpoint->sections[WM__RANGES_SECTION];
    wm__comm *comm = checkpoint->exec->comm;
    WM__TRY(comm ? wm__disk_sync(&checkpoint->disk) : WM_OK);
    WM__TRY(wm__join_payloads(comm, &own->buffer));
    WM__FOR (range, *own)
        wm__keep_stored(checkpoint, range->text);
    wm__append(all, own->buffer.data, own->buffer.size);
    wm__buffer_sort(all, sizeof(wm__finished_range), in_order);
    WM__TRY(wm__buffer_status(all));
    return saves ? wm__checkpoint_save_reduce(checkpoint) : WM_OK;
}

static bool is_own(const wm__exec *exec, const wm__finished_range *range, double share_before) {
    const wm__rank_info rank_info = wm__rank_info_of(exec->comm);
    if (!exec->reducers)
        return (unsigned)(share_before * rank_info.ranks) == rank_info.rank;
    return range->part >= wm__first_part_of(exec, rank_info.rank) &&
           range->part < wm__first_part_of(exec, rank_info.rank + 1);
}

wm_status wm__take_finished_text(wm__checkpoint *checkpoint) {
    const wm__finished_ranges all = wm__finished_ranges_of(checkpoint);
    wm__batches *texts = &checkpoint->runs->batches;
    double bytes = 1, before = 0;
    bool takes = false;
    wm__free_batches(texts);
    WM__FOR (range, all)
        bytes += (double)range->text.bytes;
    WM__FOR (range, all) {
        wm__batch text = {.tier = WM__ON_DISK,
                          .bytes = range->text.bytes,
                          .sequence = range->sequence - 1,
                          .series = wm__series_of(checkpoint->output, (uint32_t)range->part)};
        if (!range->sequence)
            takes = is_own(checkpoint->exec, range, before / bytes);
        before += (double)text.bytes;
        if (!takes || !text.bytes)
            continue;
        WM__TRY(wm__open_stored(checkpoint, range->text, &text.pairs));
        WM__PUSH(*texts, text);
    }
    return wm__buffer_status(&texts->buffer);
}
