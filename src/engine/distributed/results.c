#include "engine/distributed/results.h"

#include "engine/data/data.h"
#include "engine/distributed/datasets.h"
#include "engine/distributed/totals.h"

#include <stdlib.h>

static int by_number(const void *a, const void *b) {
    return wm__order(((const wm__stretch_of_text *)a)->number,
                     ((const wm__stretch_of_text *)b)->number);
}

// Each rank has numbered its parts from a range of its own, which leaves gaps. They stay where
// files cannot be renamed yet.
static wm_status renumber_parts(wm__run_output *output, const wm__gift *gifts) {
    wm__buffer parts = {0};
    for (unsigned rank = 0; rank < wm__seat_in(output->exec->team).ranks; rank++)
        wm__append(&parts, gifts[rank].bytes, gifts[rank].size);
    wm__buffer_sort(&parts, sizeof(wm__stretch_of_text), by_number);
    wm_status status = wm__buffer_status(&parts);
    uint32_t next = 0;
    WM__EACH (const wm__stretch_of_text, part, parts) {
        char from[PATH_MAX], to[PATH_MAX];
        if (status == WM_OK && part->number != next && !output->exec->info.names_outputs &&
            !output->only_appends &&
            (status = wm__name_part(output, "", (uint32_t)part->number, from)) == WM_OK &&
            (status = wm__name_part(output, "", next, to)) == WM_OK)
            status = wm__output_rename(output->folder, from, to);
        next++;
    }
    const bool has_first =
        parts.size && (!output->only_appends || !((wm__stretch_of_text *)parts.data)->number);
    wm__buffer_free(&parts);
    return status == WM_OK && !output->exec->reducers ? wm__ensure_first_part(output, has_first)
                                                      : status;
}

static wm_status join_result(wm__run_output *output) {
    wm__buffer head = {0};
    wm__append(&head, output->encoding.header.data, output->encoding.header.size);
    wm_status status =
        output->exec->totals.bytes_written ? WM_OK : wm__encode_nothing(output, &head);
    if (status == WM_OK && (status = wm__buffer_status(&head)) == WM_OK)
        status = wm__join_texts(output->exec, &output->result, &output->stretches, &head,
                                !output->prints);
    output->exec->totals.bytes_written += head.size;
    wm__buffer_free(&head);
    WM__TRY(status);
    output->result->is_plain = !output->encoding.is_used;
    if (!output->prints || wm__seat_in(output->exec->team).rank)
        return WM_OK;
    return wm__finish_standard_output(output, output->result->file);
}

// Rank 0 may have added an empty part, which has a header.
static wm_status share_bytes_written(wm__run_output *output) {
    wm__gathering all;
    WM__TRY(wm__team_gather(output->exec->team, &(uint64_t){output->exec->totals.bytes_written},
                            sizeof(uint64_t), &all));
    output->exec->totals.bytes_written = *(const uint64_t *)wm__gift_of(&all, 0).bytes;
    wm__gathering_free(&all);
    return WM_OK;
}

static wm_status take_results(wm__run_output *output, wm__skipped *skipped,
                              const wm__gathering *all) {
    const wm__seat seat = wm__seat_in(output->exec->team);
    WM__TRY(wm__take_tallies(output->exec, skipped, all));
    if (output->target == WM__TO_TEXT)
        return join_result(output);
    wm__gift *gifts = malloc(seat.ranks * sizeof *gifts);
    if (!gifts)
        return wm__fail_memory();
    for (unsigned rank = 0; rank < seat.ranks; rank++)
        gifts[rank] = wm__after_tally(wm__gift_of(all, rank));
    wm_status status = output->target == WM__TO_PAIRS
                           ? wm__list_all_batches(output->exec, output->result, gifts)
                       : seat.rank ? WM_OK
                                   : renumber_parts(output, gifts);
    free(gifts);
    return status == WM_OK && output->encoding.is_used ? share_bytes_written(output) : status;
}

wm_status wm__conclude(wm__run_output *output, wm__skipped *skipped) {
    wm__buffer gift = {0};
    wm__gathering all = {0};
    if (!output->exec->team)
        return WM_OK;
    wm__give_tally(output->exec, &skipped->untold, &gift);
    if (output->target == WM__TO_PAIRS)
        wm__give_batches(output->result, &gift);
    else if (output->target == WM__TO_FOLDER)
        wm__append(&gift, output->stretches.data, output->stretches.size);
    wm_status status = wm__buffer_status(&gift);
    if (status == WM_OK &&
        (status = wm__team_gather(output->exec->team, gift.data, gift.size, &all)) == WM_OK)
        status = take_results(output, skipped, &all);
    wm__gathering_free(&all);
    wm__buffer_free(&gift);
    return status;
}
