#include "engine/distributed/totals.h"

#include "base/files.h"
#include "engine/exec/counters.h"
#include "engine/exec/shares.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TOTALS = sizeof(wm__totals) / sizeof(atomic_uint_fast64_t) };

// The counters follow it, and then what was skipped, padded to whole words.
typedef struct {
    uint64_t totals[TOTALS], counter_bytes, skipped_bytes;
    wm__carries carries;
    uint64_t parameters_read;
    wm__rank_share share;
    char place[WM__COUNTER_NAME_BYTES - 32];
} rank_totals;

static atomic_uint_fast64_t *totals_of(wm__exec *exec) {
    return (atomic_uint_fast64_t *)&exec->totals;
}

void wm__add_rank_totals(wm__exec *exec, wm__buffer *skipped, wm__buffer *payload) {
    rank_totals own = {.counter_bytes = exec->counters.buffer.size,
                       .skipped_bytes = skipped->size,
                       .carries = wm__carries_so_far(&exec->sums),
                       .parameters_read = exec->parameters_read,
                       .share = wm__own_share(exec)};
    char host[HOST_NAME_MAX + 1] = "";
    if (gethostname(host, sizeof host - 1) != 0)
        strcpy(host, "?");
    snprintf(own.place, sizeof own.place, "%.*s, %.30s", (int)wm__min(strcspn(host, "."), 30), host,
             wm__device_name(exec));
    for (int i = 0; i < TOTALS; i++)
        own.totals[i] = totals_of(exec)[i];
    wm__append(payload, &own, sizeof own);
    wm__append(payload, exec->counters.buffer.data, exec->counters.buffer.size);
    wm__append(payload, skipped->data, skipped->size);
    wm__append(payload, &(uint64_t){0}, -payload->size % 8);
    wm__resize(skipped, 0);
}

wm__payload wm__after_rank_totals(wm__payload payload) {
    const rank_totals *given = (const rank_totals *)payload.bytes;
    uint64_t size = sizeof *given + given->counter_bytes + wm__round_up(given->skipped_bytes, 8);
    return (wm__payload){payload.bytes + size, payload.size - size};
}

static void add_rows(wm__exec *exec, unsigned rank, const rank_totals *given) {
    char name[WM__COUNTER_NAME_BYTES + 1];
    wm__totals own;
    memcpy(&own, given->totals, sizeof own);
    snprintf(name, sizeof name, "Rank %u (%s)", rank, given->place);
    wm__add_row(exec, "Map input records by rank", name, own.records);
    if (exec->info.groups)
        wm__add_row(exec, "Reduce input records by rank", name, own.grouped_pairs);
    if (own.gpu_direct_pairs)
        wm__add_row(exec, "Records sent straight by rank", name, own.gpu_direct_pairs);
}

static wm_status take_shares(wm__exec *exec, const wm__gathered *all) {
    WM__ARRAY(wm__rank_share) shares = {0};
    for (unsigned rank = 0; rank < wm__rank_info_of(exec->comm).ranks; rank++)
        WM__PUSH(shares, ((const rank_totals *)wm__payload_of(all, rank).bytes)->share);
    wm_status status = wm__buffer_status(&shares.buffer);
    if (status == WM_OK)
        status = wm__note_step(exec, shares.items);
    wm__buffer_free(&shares.buffer);
    return status;
}

wm_status wm__take_rank_totals(wm__exec *exec, wm__bad_records *skipped, const wm__gathered *all) {
    WM__TRY(take_shares(exec, all));
    for (int i = 0; i < TOTALS; i++)
        totals_of(exec)[i] = 0;
    wm__resize(&exec->counters.buffer, 0);
    exec->sums = (wm__sums){0};
    for (unsigned rank = 0; rank < wm__rank_info_of(exec->comm).ranks; rank++) {
        const rank_totals *given = (const rank_totals *)wm__payload_of(all, rank).bytes;
        const wm__buffer counters = {(char *)(given + 1), given->counter_bytes, 0, false};
        for (int i = 0; i < TOTALS; i++)
            totals_of(exec)[i] += given->totals[i];
        WM__EACH (const wm__counter, counter, counters)
            WM__TRY(wm__add_to_counter(exec, counter));
        WM__TRY(wm__take_skipped(skipped, wm__buffer_end(&counters), given->skipped_bytes));
        wm__add_carries(&exec->sums, &given->carries);
        exec->parameters_read |= given->parameters_read;
        add_rows(exec, rank, given);
    }
    WM__TRY(wm__check_sums(&exec->sums, exec->job->name));
    return wm__buffer_status(&exec->summary.buffer);
}
