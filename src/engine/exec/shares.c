#include "engine/exec/shares.h"

#include <stdio.h>

// Later steps count only in the sums.
enum { MOST_SHARES = 1 << 16 };

// The slowest rank is the victim of skew if it had this many times the mean of the records.
#define SKEW 1.2

wm__stopwatch wm__start_stopwatch(wm__exec *exec) {
    wm__stopwatch now = {wm__now_ns(), 0, 0};
    for (unsigned worker = 0; exec->comm && worker < exec->nworkers; worker++) {
        const wm__track *track = wm__track_of(exec, worker);
        for (int i = 0; track && i < WM__ACTIVITIES; i++)
            *(i == WM__EXCHANGING ? &now.waiting_ns : &now.busy_ns) += track->totals[i];
    }
    return now;
}

double wm__seconds_worked(wm__exec *exec, wm__stopwatch start) {
    const wm__stopwatch end = wm__start_stopwatch(exec);
    const double seconds = 1e-9 * (double)(end.time - start.time);
    const double busy = (double)(end.busy_ns - start.busy_ns);
    const double waiting = (double)(end.waiting_ns - start.waiting_ns);
    return waiting > 0 ? seconds * busy / (busy + waiting) : seconds;
}

uint64_t wm__bytes_sent(wm__exec *exec) {
    const uint64_t *traffic = wm__outermost(exec)->traffic;
    uint64_t bytes = 0;
    for (unsigned rank = 0; traffic && rank < wm__rank_info_of(exec->comm).ranks; rank++)
        bytes += traffic[rank];
    return bytes;
}

wm__rank_share wm__own_share(wm__exec *exec) {
    wm__rank_share own = exec->share.so_far;
    own.records[WM__MAP_PHASE] = exec->totals.records;
    own.records[WM__REDUCE_PHASE] = exec->totals.grouped_pairs;
    own.bytes_sent = wm__bytes_sent(exec) - exec->share.sent_before;
    return own;
}

// Without skew, each rank would have taken the mean of all. A straggler would have taken that of
// the others.
static void count_lost_time(wm__step_log *all, const wm__rank_share *shares, unsigned ranks,
                            int phase) {
    const wm__rank_share *slowest = shares;
    double seconds = 0, records = 0;
    for (const wm__rank_share *each = shares; each < shares + ranks; each++) {
        slowest = each->seconds[phase] > slowest->seconds[phase] ? each : slowest;
        seconds += each->seconds[phase];
        records += (double)each->records[phase];
    }
    const double longest = slowest->seconds[phase];
    if ((double)slowest->records[phase] > SKEW * records / ranks)
        all->skew_seconds += longest - seconds / ranks;
    else if (ranks > 1)
        all->straggler_seconds += longest - (seconds - longest) / (ranks - 1);
}

static void add_share(wm__rank_share *sum, const wm__rank_share *share) {
    for (int phase = 0; phase < WM__PHASES; phase++) {
        sum->seconds[phase] += share->seconds[phase];
        sum->records[phase] += share->records[phase];
    }
    sum->bytes_sent += share->bytes_sent;
}

wm_status wm__note_step(wm__exec *exec, const wm__rank_share *shares) {
    wm__timeline *timeline = &wm__outermost(exec)->timeline;
    wm__step_log *all = &timeline->ranks;
    const unsigned ranks = wm__rank_info_of(exec->comm).ranks;
    if (!all->sums)
        return WM_OK;
    for (int phase = 0; phase < WM__PHASES; phase++)
        count_lost_time(all, shares, ranks, phase);
    for (unsigned rank = 0; rank < ranks; rank++)
        add_share(&all->sums[rank], &shares[rank]);
    if (WM__SIZE(all->of_steps) + ranks > MOST_SHARES)
        return WM_OK;
    wm__step step = {exec->share.start - timeline->start, wm__now_ns() - timeline->start, ""};
    snprintf(step.job, sizeof step.job, "%s", exec->job->name);
    WM__TRY(wm__allocated(wm__append(&all->of_steps.buffer, shares, ranks * sizeof *shares)));
    return wm__allocated(WM__PUSH(all->steps, step));
}

void wm__step_log_free(wm__step_log *shares) {
    wm__buffer_free(&shares->steps.buffer);
    wm__buffer_free(&shares->of_steps.buffer);
    free(shares->sums);
}
