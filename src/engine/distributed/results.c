#include "engine/distributed/results.h"

#include "engine/data/data.h"
#include "engine/distributed/datasets.h"
#include "engine/distributed/totals.h"
#include "engine/exec/shares.h"
#include "engine/output/standard_output.h"

#include <stdlib.h>

static int by_number(const void *a, const void *b) {
    return wm__order(((const wm__text_segment *)a)->number, ((const wm__text_segment *)b)->number);
}

// Each rank has numbered its parts from a range of its own, which leaves gaps. They stay where
// files cannot be renamed yet.
static wm_status renumber_parts(wm__run_output *output, const wm__payload *payloads) {
    wm__text_segments parts = {0};
    for (unsigned rank = 0; rank < wm__rank_info_of(output->exec->comm).ranks; rank++)
        wm__append(&parts.buffer, payloads[rank].bytes, payloads[rank].size);
    WM__SORT(parts, by_number);
    wm_status status = wm__buffer_status(&parts.buffer);
    uint32_t next = 0;
    WM__FOR (part, parts) {
        char from[PATH_MAX], to[PATH_MAX];
        if (status == WM_OK && part->number != next && !output->exec->info.names_outputs &&
            !output->only_appends &&
            (status = wm__name_part(output, "", (uint32_t)part->number, from)) == WM_OK &&
            (status = wm__name_part(output, "", next, to)) == WM_OK)
            status = wm__output_rename(output->folder, from, to);
        next++;
    }
    const bool has_first = parts.buffer.size && (!output->only_appends || !parts.items->number);
    wm__buffer_free(&parts.buffer);
    return status == WM_OK && !output->exec->reducers ? wm__ensure_first_part(output, has_first)
                                                      : status;
}

static wm_status join_result(wm__run_output *output) {
    wm__buffer head = {0};
    wm__encoded_list nothing = {0};
    wm__append(&head, output->encoding.header.data, output->encoding.header.size);
    wm_status status =
        output->exec->totals.bytes_written ? WM_OK : wm__encode_nothing(output, &nothing);
    WM__FOR (piece, nothing)
        wm__append(&head, piece->bytes.data, piece->bytes.size);
    wm__encoded_free(output, &nothing);
    if (status == WM_OK && (status = wm__buffer_status(&head)) == WM_OK)
        status = wm__join_texts(output->exec, &output->result, &output->segments, &head,
                                !output->prints);
    output->exec->totals.bytes_written += head.size;
    wm__buffer_free(&head);
    WM__TRY(status);
    output->result->is_plain = !output->encoding.is_used && !output->table.content;
    if (!output->prints || wm__rank_info_of(output->exec->comm).rank)
        return WM_OK;
    return wm__finish_standard_output(output, output->result->file);
}

// Rank 0 may have added an empty part, which has a header.
static wm_status share_bytes_written(wm__run_output *output) {
    uint64_t bytes = output->exec->totals.bytes_written;
    WM__TRY(wm__broadcast(output->exec->comm, &bytes, sizeof bytes));
    output->exec->totals.bytes_written = bytes;
    return WM_OK;
}

static wm_status take_results(wm__run_output *output, wm__bad_records *skipped,
                              const wm__gathered *all) {
    const wm__rank_info rank_info = wm__rank_info_of(output->exec->comm);
    WM__TRY(wm__take_rank_totals(output->exec, skipped, all));
    if (!output->kind->has_parts && !output->kind->keeps_pairs)
        return join_result(output);
    wm__payload *payloads = malloc(rank_info.ranks * sizeof *payloads);
    if (!payloads)
        return wm__fail_memory();
    for (unsigned rank = 0; rank < rank_info.ranks; rank++)
        payloads[rank] = wm__after_rank_totals(wm__payload_of(all, rank));
    wm_status status = output->kind->keeps_pairs
                           ? wm__list_all_batches(output->exec, output->result, payloads)
                       : rank_info.rank ? WM_OK
                                        : renumber_parts(output, payloads);
    free(payloads);
    return status == WM_OK && (output->encoding.is_used || output->table.content)
               ? share_bytes_written(output)
               : status;
}

wm_status wm__conclude(wm__run_output *output, wm__bad_records *skipped) {
    wm__buffer payload = {0};
    wm__gathered all = {0};
    if (!output->exec->comm) {
        const wm__rank_share share = wm__own_share(output->exec);
        return wm__note_step(output->exec, &share);
    }
    wm__add_rank_totals(output->exec, &skipped->untold, &payload);
    if (output->kind->keeps_pairs)
        wm__give_batches(output->result, &payload);
    else if (output->kind->has_parts)
        wm__append(&payload, output->segments.buffer.data, output->segments.buffer.size);
    wm_status status = wm__buffer_status(&payload);
    if (status == WM_OK &&
        (status = wm__allgather(output->exec->comm, payload.data, payload.size, &all)) == WM_OK)
        status = take_results(output, skipped, &all);
    wm__gathered_free(&all);
    wm__buffer_free(&payload);
    return status;
}
