#include "report/ranks.h"

#include "base/common.h"
#include "report/html.h"

enum { MOST_SHOWN_STEPS = 200, MOST_RANKS_WITH_AMOUNTS = 10 };

#define SHARE_HEADS                                                                                \
    "<th class=number>Map<th class=number>Records<th class=number>Reduce<th class=number>Records"  \
    "<th class=number>Sent\n"

static void put_share(const wm__rank_share *share, wm__buffer *page) {
    for (int phase = 0; phase < WM__PHASES; phase++) {
        wm__appendf(page, "<td class=number>");
        wm__put_seconds(page, share->seconds[phase]);
        wm__appendf(page, "<td class=number>");
        wm__put_count(page, (int64_t)share->records[phase]);
    }
    wm__appendf(page, "<td class=number>");
    wm__put_amount(page, (double)share->bytes_sent, "B");
    wm__appendf(page, "\n");
}

// The longest times, and the sums of the rest.
static wm__rank_share join_shares(const wm__rank_share *shares, unsigned ranks) {
    wm__rank_share all = {0};
    for (const wm__rank_share *each = shares; each < shares + ranks; each++) {
        for (int phase = 0; phase < WM__PHASES; phase++) {
            if (each->seconds[phase] > all.seconds[phase])
                all.seconds[phase] = each->seconds[phase];
            all.records[phase] += each->records[phase];
        }
        all.bytes_sent += each->bytes_sent;
    }
    return all;
}

void wm__put_steps(const wm__facts *facts, wm__buffer *page) {
    const wm__step_log *all = facts->by_rank;
    wm__appendf(page, "<table><tr><th>Step<th>Job<th class=number>Time" SHARE_HEADS);
    for (size_t i = 0; i < wm__min(WM__SIZE(all->steps), MOST_SHOWN_STEPS); i++) {
        const wm__step *step = &all->steps.items[i];
        const wm__rank_share share =
            join_shares(&all->of_steps.items[i * all->nranks], all->nranks);
        wm__appendf(page, "<tr><td>%zu<td>", i + 1);
        wm__put_string(page, step->job);
        wm__appendf(page, "<td class=number>");
        wm__put_seconds(page, 1e-9 * (double)(step->end - step->start));
        put_share(&share, page);
    }
    wm__appendf(page, "</table>\n<p class=note>A step's time includes compiling and waiting.%s%s",
                all->nranks > 1 ? " Map and reduce are those of the slowest rank." : "",
                WM__SIZE(all->steps) > MOST_SHOWN_STEPS ? " --json has the later steps." : "");
}

void wm__put_ranks(const wm__facts *facts, wm__buffer *page) {
    wm__appendf(page, "<table><tr><th>Rank" SHARE_HEADS);
    for (unsigned rank = 0; rank < facts->nranks; rank++) {
        wm__appendf(page, "<tr><td>%u", rank);
        put_share(&facts->by_rank->sums[rank], page);
    }
    wm__appendf(page, "</table>\n<p class=note>These times leave out the waits for other ranks.");
}

static uint64_t bytes_between(const wm__facts *facts, unsigned from, unsigned to) {
    const wm__buffer *row = &facts->ranks[from].traffic;
    return row->size ? ((const uint64_t *)row->data)[to] : 0;
}

static void put_cell(const wm__facts *facts, unsigned from, unsigned to, uint64_t most,
                     wm__buffer *page) {
    const double bytes = (double)bytes_between(facts, from, to);
    wm__appendf(page, "<td style=\"background:rgb(214 95 166/%d%%)\" title=\"%u to %u: ",
                (int)(80 * bytes / (double)most), from, to);
    wm__put_amount(page, bytes, "B");
    wm__appendf(page, "\">");
    if (facts->nranks <= MOST_RANKS_WITH_AMOUNTS)
        wm__put_amount(page, bytes, "B");
}

void wm__put_traffic(const wm__facts *facts, wm__buffer *page) {
    const unsigned ranks = facts->nranks;
    const bool is_small = ranks <= MOST_RANKS_WITH_AMOUNTS;
    uint64_t most = 1;
    if (ranks > WM__MOST_SHOWN_RANKS) {
        wm__appendf(page, "<p class=note>For over %d ranks, use --traffic.", WM__MOST_SHOWN_RANKS);
        return;
    }
    for (unsigned i = 0; i < ranks * ranks; i++)
        most = wm__max(most, bytes_between(facts, i / ranks, i % ranks));
    wm__appendf(page, "<table class=matrix>%s", is_small ? "<tr><th>" : "");
    for (unsigned to = 0; is_small && to < ranks; to++)
        wm__appendf(page, "<th>to %u", to);
    for (unsigned from = 0; from < ranks; from++) {
        wm__appendf(page, is_small ? "\n<tr><th>from %u" : "\n<tr>", from);
        for (unsigned to = 0; to < ranks; to++)
            put_cell(facts, from, to, most, page);
    }
    wm__appendf(page, "</table>\n<p class=note>A row is what one rank sent, and a column what one "
                      "received. Bytes that take several hops count on each.");
}
