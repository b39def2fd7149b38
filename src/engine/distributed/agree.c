#include "engine/distributed/agree.h"

#include "base/files.h"
#include "engine/run/run.h"

#include <stdlib.h>
#include <string.h>

enum { JOB, SETTINGS, INPUTS };

typedef struct {
    wm__identity_hashes identity;
    uint64_t split_bytes, workers;
    uint8_t sync[16];
} proposal;

static wm_status refuse_difference(int what, unsigned rank) {
    static const char *const differences[] = {
        "has another job than rank 0; give all the same file",
        "has other parameters or options than rank 0; give all the same",
        "finds other inputs than rank 0; put them on storage that all ranks see",
    };
    return wm__fail(what == INPUTS ? WM_EINPUT : WM_EARGUMENT, "rank %u %s", rank,
                    differences[what]);
}

static wm_status settle(wm_run *run, const wm__gathering *all) {
    const proposal *first = (const proposal *)wm__gift_of(all, 0).bytes;
    memcpy(run->encoding.sequence.sync, first->sync, sizeof first->sync);
    for (unsigned rank = 0; rank < wm__seat_in(run->team).ranks; rank++) {
        const proposal *other = (const proposal *)wm__gift_of(all, rank).bytes;
        if (wm__gift_of(all, rank).size != sizeof *other ||
            other->identity.job != first->identity.job)
            return refuse_difference(JOB, rank);
        if (other->identity.settings != first->identity.settings)
            return refuse_difference(SETTINGS, rank);
        if (other->identity.inputs != first->identity.inputs)
            return refuse_difference(INPUTS, rank);
        run->splitter.split_bytes = wm__min(run->splitter.split_bytes, other->split_bytes);
        run->least_workers = wm__min(run->least_workers, other->workers);
    }
    // The ranks' pieces may come together in one file.
    wm__resize(&run->encoding.header, 0);
    return run->settings.is_sequence
               ? wm__write_sequence_header(&run->encoding.sequence, &run->encoding.header)
               : WM_OK;
}

wm_status wm__agree(wm_run *run, unsigned workers) {
    proposal own = {{0}, run->splitter.split_bytes, run->least_workers = workers, {0}};
    wm__gathering all;
    if (!run->team)
        return WM_OK;
    WM__TRY(wm__identify_for_ranks(run, &own.identity));
    memcpy(own.sync, run->encoding.sequence.sync, sizeof own.sync);
    WM__TRY(wm__team_gather(run->team, &own, sizeof own, &all));
    wm_status status = settle(run, &all);
    wm__gathering_free(&all);
    return status;
}

wm_status wm__compare_lists(wm_run *run, const wm__input_list *list) {
    uint64_t hash = 0;
    wm__gathering all;
    if (!run->team)
        return WM_OK;
    WM__TRY(wm__hash_shared_inputs(list, &hash));
    WM__TRY(wm__team_gather(run->team, &hash, sizeof hash, &all));
    unsigned rank = 0, ranks = wm__seat_in(run->team).ranks;
    while (rank < ranks &&
           memcmp(wm__gift_of(&all, rank).bytes, wm__gift_of(&all, 0).bytes, sizeof hash) == 0)
        rank++;
    wm__gathering_free(&all);
    return rank < ranks ? refuse_difference(INPUTS, rank) : WM_OK;
}

uint64_t wm__exchange_bytes(const wm_run *run) {
    return run->team ? wm__min(run->job->engine->cpu.budget / 16, 512 * WM__MIB) : 0;
}

wm_status wm__open_exchange(wm_run *run, wm__exchange_options options, wm__exchange **exchange) {
    wm_run *whole = wm__outermost(run);
    uint64_t test_bytes = run->settings.test.exchange_bytes;
    *exchange = NULL;
    if (!whole->traffic &&
        !(whole->traffic = calloc(wm__seat_in(run->team).ranks, sizeof *whole->traffic)))
        return wm__fail_memory();
    options.way = run->job->engine->settings.way;
    options.memory_bytes = test_bytes ? test_bytes : wm__exchange_bytes(run);
    options.traffic = whole->traffic, options.most_packet_bytes = WM__PACKET_BYTES;
    return wm__exchange_open(run->team, options, exchange);
}

static int by_number(const void *a, const void *b) {
    return wm__order(((const wm__stretch_of_text *)a)->number,
                     ((const wm__stretch_of_text *)b)->number);
}

// Each rank has numbered its parts from a range of its own, which leaves gaps. They stay where
// files cannot be renamed yet.
static wm_status renumber_parts(wm_run *run, const wm__gift *gifts) {
    wm__buffer parts = {0};
    for (unsigned rank = 0; rank < wm__seat_in(run->team).ranks; rank++)
        wm__append(&parts, gifts[rank].bytes, gifts[rank].size);
    wm__buffer_sort(&parts, sizeof(wm__stretch_of_text), by_number);
    wm_status status = wm__buffer_status(&parts);
    uint32_t next = 0;
    WM__EACH (const wm__stretch_of_text, part, parts) {
        char from[PATH_MAX], to[PATH_MAX];
        if (status == WM_OK && part->number != next && !run->info.names_outputs &&
            !run->parts.only_appends &&
            (status = wm__name_part(run, "", (uint32_t)part->number, from)) == WM_OK &&
            (status = wm__name_part(run, "", next, to)) == WM_OK)
            status = wm__output_rename(run->parts.output, from, to);
        next++;
    }
    const bool has_first =
        parts.size && (!run->parts.only_appends || !((wm__stretch_of_text *)parts.data)->number);
    wm__buffer_free(&parts);
    return status == WM_OK && !run->reducers ? wm__ensure_first_part(run, has_first) : status;
}

static wm_status join_result(wm_run *run) {
    wm__buffer head = {0};
    wm__append(&head, run->encoding.header.data, run->encoding.header.size);
    wm_status status = run->totals.bytes_written ? WM_OK : wm__encode_nothing(run, &head);
    if (status == WM_OK && (status = wm__buffer_status(&head)) == WM_OK)
        status =
            wm__join_texts(run, &run->result, &run->parts.stretches, &head, !run->parts.prints);
    run->totals.bytes_written += head.size;
    wm__buffer_free(&head);
    WM__TRY(status);
    run->result->is_plain = !run->encoding.is_used;
    if (!run->parts.prints || wm__seat_in(run->team).rank)
        return WM_OK;
    return wm__finish_standard_output(run, run->result->file);
}

// Rank 0 may have added an empty part, which has a header.
static wm_status share_bytes_written(wm_run *run) {
    wm__gathering all;
    WM__TRY(
        wm__team_gather(run->team, &(uint64_t){run->totals.bytes_written}, sizeof(uint64_t), &all));
    run->totals.bytes_written = *(const uint64_t *)wm__gift_of(&all, 0).bytes;
    wm__gathering_free(&all);
    return WM_OK;
}

static wm_status take_results(wm_run *run, const wm__gathering *all) {
    const wm__seat seat = wm__seat_in(run->team);
    WM__TRY(wm__take_tallies(run, all));
    if (run->parts.target == WM__TO_TEXT)
        return join_result(run);
    wm__gift *gifts = malloc(seat.ranks * sizeof *gifts);
    if (!gifts)
        return wm__fail_memory();
    for (unsigned rank = 0; rank < seat.ranks; rank++)
        gifts[rank] = wm__after_tally(wm__gift_of(all, rank));
    wm_status status = run->parts.target == WM__TO_PAIRS ? wm__list_all_batches(run, gifts)
                       : seat.rank                       ? WM_OK
                                                         : renumber_parts(run, gifts);
    free(gifts);
    return status == WM_OK && run->encoding.is_used ? share_bytes_written(run) : status;
}

wm_status wm__conclude(wm_run *run) {
    wm__buffer gift = {0};
    wm__gathering all = {0};
    if (!run->team)
        return WM_OK;
    wm__give_tally(run, &gift);
    if (run->parts.target == WM__TO_PAIRS)
        wm__give_batches(run, &gift);
    else if (run->parts.target == WM__TO_FOLDER)
        wm__append(&gift, run->parts.stretches.data, run->parts.stretches.size);
    wm_status status = wm__buffer_status(&gift);
    if (status == WM_OK &&
        (status = wm__team_gather(run->team, gift.data, gift.size, &all)) == WM_OK)
        status = take_results(run, &all);
    wm__gathering_free(&all);
    wm__buffer_free(&gift);
    return status;
}
