#include "engine/run/saved_reduce.h"

#include "engine/checkpoint/pace.h"
#include "engine/checkpoint/ranges.h"
#include "engine/exec/worker.h"
#include "engine/run/run.h"

// One slow range must not put off the next save for hours.
#define LONGEST_EPOCH_NS UINT64_C(600000000000)

// Without a function of the job's own, redoing a range takes no longer than printing saved text.
// After a combine each key has one value, and a rerun would count its carries twice.
bool wm__saves_reduce(const wm_run *run) {
    return run->exec.settings.checkpoint.size && run->exec.info.reduces && !run->exec.info.combines;
}

static wm__finished_range as_finished(const wm_run *run, const wm__range *range) {
    wm__finished_range finished = {.part = range->part};
    wm__edges_of_range(&run->exec, range, &finished.from, &finished.to);
    wm__clip_to_own_keys(&run->shuffle, &finished.from, &finished.to);
    return finished;
}

static bool is_done(const wm__finished_ranges *done, const wm__finished_range *range) {
    size_t low = 0;
    if (wm__compare_samples(&range->from, &range->to) >= 0)
        return true;
    for (size_t high = WM__SIZE(*done); low < high;) {
        const size_t middle = (low + high) / 2;
        if (wm__compare_samples(&done->items[middle].from, &range->from) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && wm__compare_samples(&range->from, &done->items[low - 1].to) < 0;
}

// A range then lies wholly inside a finished one, or outside all of them.
static wm_status plan_the_rest(wm_run *run) {
    const wm__finished_ranges done = wm__finished_ranges_of(&run->checkpoint);
    wm__plan *plan = &run->reduce.plan;
    size_t kept = 0;
    WM__FOR (range, done) {
        if (!range->sequence) {
            WM__PUSH(plan->given_cuts, range->from);
            WM__PUSH(plan->given_cuts, range->to);
        }
        run->exec.totals.groups += wm__rank_info_of(run->exec.comm).rank ? 0 : range->groups;
        run->exec.totals.grouped_pairs += wm__rank_info_of(run->exec.comm).rank ? 0 : range->pairs;
    }
    WM__TRY(wm__buffer_status(&plan->given_cuts.buffer));
    WM__TRY(wm__run_workers(&run->exec, wm__plan_ranges, plan, 1));
    WM__FOR (range, plan->ranges) {
        const wm__finished_range edges = as_finished(run, range);
        if (!is_done(&done, &edges))
            plan->ranges.items[kept++] = *range;
    }
    wm__resize(&plan->ranges.buffer, kept * sizeof(wm__range));
    return WM_OK;
}

// Lists the ranges from `first` up to where the workers have stopped.
static wm_status list_finished(wm_run *run, uint64_t first, wm__finished_ranges *own) {
    const wm__reduce_stage *stage = &run->reduce;
    const wm__range *ranges = stage->plan.ranges.items;
    for (uint64_t i = first; i < stage->first_range; i++)
        WM__PUSH(*own, as_finished(run, &ranges[i]));
    WM__FOR (text, stage->saved_text->batches) {
        wm__finished_range piece = as_finished(run, &ranges[text->split]);
        const wm__spill *spill = &text->pairs;
        piece.sequence = text->sequence + 1;
        piece.text =
            (wm__stored){spill->file->number, spill->file->salt, spill->start, text->bytes};
        WM__PUSH(*own, piece);
    }
    wm__free_batches(&stage->saved_text->batches);
    return wm__buffer_status(&own->buffer);
}

static wm_status reduce_epoch(wm_run *run, wm__finished_ranges *own) {
    wm__reduce_stage *stage = &run->reduce;
    const wm__totals *totals = &run->exec.totals;
    const uint64_t first = stage->first_range, left = WM__SIZE(stage->plan.ranges) - first;
    const uint64_t groups = totals->groups, pairs = totals->grouped_pairs;
    WM__TRY(wm__run_workers(&run->exec, wm__reduce_ranges, stage, left));
    stage->first_range += wm__min(run->exec.units_taken, left);
    WM__TRY(list_finished(run, first, own));
    if (own->buffer.size) {
        own->items->groups = totals->groups - groups;
        own->items->pairs = totals->grouped_pairs - pairs;
    }
    return WM_OK;
}

static wm_status has_any_rank_more(wm_run *run, bool *has_more) {
    wm__buffer flags = {0};
    wm__append(&flags, "+", run->reduce.first_range < WM__SIZE(run->reduce.plan.ranges));
    const wm_status status = wm__join_payloads(run->exec.comm, &flags);
    *has_more = flags.size;
    wm__buffer_free(&flags);
    return status;
}

// The wait for an epoch's last ranges counts as part of its save.
static wm_status reduce_in_epochs(wm_run *run) {
    wm__pace pace = wm__begin_pace(&run->exec);
    for (bool has_more = true; has_more;) {
        wm__finished_ranges own = {0};
        uint64_t interval = wm__min(wm__saving_interval(&pace, 0), LONGEST_EPOCH_NS);
        WM__TRY(wm__broadcast(run->exec.comm, &interval, sizeof interval));
        run->reduce.deadline = wm__now_ns() + interval;
        wm_status status = reduce_epoch(run, &own);
        if (status == WM_OK && (status = has_any_rank_more(run, &has_more)) == WM_OK)
            status = wm__add_finished_ranges(&run->checkpoint, &own, has_more);
        wm__buffer_free(&own.buffer);
        WM__TRY(status);
        wm__note_save(&pace, 0, wm__min(run->reduce.deadline, wm__now_ns()));
    }
    return WM_OK;
}

wm_status wm__reduce_and_save(wm_run *run) {
    wm__sorted_runs text = {&run->exec, .saved_to = &run->checkpoint.disk};
    WM__TRY(plan_the_rest(run));
    run->reduce.saved_text = &text;
    const wm_status status = reduce_in_epochs(run);
    run->reduce.saved_text = NULL;
    wm__free_batches(&text.batches);
    return status == WM_OK ? wm__take_finished_text(&run->checkpoint) : status;
}
