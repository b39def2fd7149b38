/* Adds up what the ranks have counted. */
#include "engine/distributed/agree.h"

#include "base/files.h"
#include "engine/call/messages.h"
#include "engine/profile/paths.h"
#include "engine/run/run.h"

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
    char place[WM__COUNTER_NAME_BYTES - 32];
} tally;

static atomic_uint_fast64_t *totals_of(wm_run *run) {
    return (atomic_uint_fast64_t *)&run->totals;
}

void wm__give_tally(wm_run *run, wm__buffer *gift) {
    wm__buffer *skipped = &wm__outermost(run)->skipped.untold;
    tally own = {.counter_bytes = run->counters.size,
                 .skipped_bytes = skipped->size,
                 .carries = wm__carries_so_far(&run->sums),
                 .parameters_read = run->parameters_read};
    char host[HOST_NAME_MAX + 1] = "";
    if (gethostname(host, sizeof host - 1) != 0)
        strcpy(host, "?");
    snprintf(own.place, sizeof own.place, "%.*s, %.30s", (int)wm__min(strcspn(host, "."), 30), host,
             wm_run_device(run));
    for (int i = 0; i < TOTALS; i++)
        own.totals[i] = totals_of(run)[i];
    wm__append(gift, &own, sizeof own);
    wm__append(gift, run->counters.data, run->counters.size);
    wm__append(gift, skipped->data, skipped->size);
    wm__append(gift, &(uint64_t){0}, -gift->size % 8);
    wm__resize(skipped, 0);
}

wm__gift wm__after_tally(wm__gift gift) {
    const tally *given = (const tally *)gift.bytes;
    uint64_t size = sizeof *given + given->counter_bytes + wm__round_up(given->skipped_bytes, 8);
    return (wm__gift){gift.bytes + size, gift.size - size};
}

static void add_shares(wm_run *run, unsigned rank, const tally *given) {
    char name[WM__COUNTER_NAME_BYTES + 1];
    wm__totals own;
    memcpy(&own, given->totals, sizeof own);
    snprintf(name, sizeof name, "Rank %u (%s)", rank, given->place);
    wm__add_row(run, "Map input records by rank", name, own.records);
    if (run->info.groups)
        wm__add_row(run, "Reduce input records by rank", name, own.grouped_pairs);
    if (own.straight_pairs)
        wm__add_row(run, "Records sent straight by rank", name, own.straight_pairs);
}

wm_status wm__take_tallies(wm_run *run, const wm__gathering *all) {
    for (int i = 0; i < TOTALS; i++)
        totals_of(run)[i] = 0;
    wm__resize(&run->counters, 0);
    run->sums = (wm__sums){0};
    for (unsigned rank = 0; rank < wm__seat_in(run->team).ranks; rank++) {
        const tally *given = (const tally *)wm__gift_of(all, rank).bytes;
        const wm__buffer counters = {(char *)(given + 1), given->counter_bytes, 0, false};
        for (int i = 0; i < TOTALS; i++)
            totals_of(run)[i] += given->totals[i];
        WM__EACH (const wm__counter, counter, counters)
            WM__TRY(wm__add_to_counter(run, counter));
        WM__TRY(wm__take_skipped(run, wm__buffer_end(&counters), given->skipped_bytes));
        wm__add_carries(&run->sums, &given->carries);
        run->parameters_read |= given->parameters_read;
        add_shares(run, rank, given);
    }
    WM__TRY(wm__check_sums(&run->sums, run->job->name));
    return wm__buffer_status(&run->summary);
}

// `all` is NULL for a rank that is alone.
static wm_status write_traffic(const wm_run *run, const wm__gathering *all) {
    wm__buffer text = {0};
    wm__appendf(&text, "from,to,bytes\n");
    for (unsigned from = 0; all && from < wm__seat_in(run->team).ranks; from++) {
        const wm__gift sent = wm__gift_of(all, from);
        for (unsigned to = 0; to < sent.size / sizeof(uint64_t); to++)
            if (((const uint64_t *)sent.bytes)[to])
                wm__appendf(&text, "%u,%u,%" PRIu64 "\n", from, to,
                            ((const uint64_t *)sent.bytes)[to]);
    }
    const wm_status status = wm__save_account(run, WM__TRAFFIC, &text);
    wm__buffer_free(&text);
    return status;
}

wm_status wm__save_traffic(wm_run *run) {
    const wm__seat seat = wm__seat_in(run->team);
    wm__gathering all;
    if (!run->settings.traffic.size)
        return WM_OK;
    if (!run->team)
        return write_traffic(run, NULL);
    WM__TRY(wm__team_gather(run->team, run->traffic,
                            run->traffic ? seat.ranks * sizeof *run->traffic : 0, &all));
    wm_status status = seat.rank ? WM_OK : write_traffic(run, &all);
    wm__gathering_free(&all);
    return status;
}
