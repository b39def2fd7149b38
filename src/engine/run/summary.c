#include "engine/run/summary.h"

#include "engine/exec/counters.h"
#include "engine/run/run.h"

#include <stdio.h>
#include <string.h>

wm_status wm__add_to_summary(wm_run *parent, const wm_run *step) {
    wm__add_row(&parent->exec, "Flow", "Steps", !wm__has_steps(step->exec.job));
    WM__FOR (row, step->exec.summary)
        wm__add_row(&parent->exec,
                    row->group == step->exec.job->name ? parent->exec.job->name : row->group,
                    row->name, (uint64_t)row->value);
    return wm__buffer_status(&parent->exec.summary.buffer);
}

wm_status wm__count_skipped(wm_run *run) {
    if (run->exec.settings.most_bad_records)
        wm__add_row(&run->exec, "Skipped", "Bad records", run->skipped.records);
    if (run->exec.settings.skip_bad_files)
        wm__add_row(&run->exec, "Skipped", "Bad files", run->skipped.files);
    return wm__buffer_status(&run->exec.summary.buffer);
}

wm_status wm__make_summary(wm_run *run) {
    const wm__totals *totals = &run->exec.totals;
    wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, "Map input records", totals->records);
    wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, "Map output records",
                run->exec.info.groups ? totals->pairs : totals->lines);
    if (run->exec.info.groups) {
        wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, "Combine input records",
                    run->exec.info.combines ? totals->pairs : 0);
        wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, "Combine output records",
                    run->exec.info.combines ? totals->grouped_pairs : 0);
        wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, "Reduce input groups", totals->groups);
        wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, "Reduce input records",
                    totals->grouped_pairs);
        wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, "Reduce output records", totals->lines);
        wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, "Spilled Records", totals->spilled_pairs);
    }
    static const char *const tiers[] = {"Runs on the device", "Runs on the host", "Runs on disk"};
    for (size_t tier = 0; run->exec.settings.test.tier && tier < WM__COUNT(tiers); tier++)
        wm__add_row(&run->exec, "Test", tiers[tier], totals->runs_in_tier[tier]);
    if (run->exec.settings.test.routes) {
        wm__add_row(&run->exec, "Test", "Calls routed to the host", totals->host_calls);
        wm__add_row(&run->exec, "Test", "Splits routed to the host", totals->host_splits);
    }
    if (run->exec.settings.test.round_bytes)
        wm__add_row(&run->exec, "Test", "Bytes inflated on the device", totals->inflated_bytes);
    if (run->input.reads_datasets)
        wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, "Dataset bytes copied",
                    totals->copied_bytes);
    wm__add_row(&run->exec, WM__INPUT_COUNTERS, "Bytes Read",
                run->input.splitter.bytes_read + totals->bundled_bytes);
    wm__add_row(&run->exec, WM__OUTPUT_COUNTERS, "Bytes Written", totals->bytes_written);
    wm__sort_counters(&run->exec);
    WM__FOR (counter, run->exec.counters)
        if (!wm__is_hidden_counter(counter))
            wm__add_row(&run->exec, run->exec.job->name, counter->name, (uint64_t)counter->value);
    return wm__buffer_status(&run->exec.summary.buffer);
}

bool wm_run_counter_at(const wm_run *run, size_t index, const char **group, const char **name,
                       int64_t *value) {
    if (index >= WM__SIZE(run->exec.summary))
        return false;
    const wm__summary_row *row = run->exec.summary.items + index;
    *group = row->group;
    *name = row->name;
    *value = row->value;
    return true;
}

int64_t wm_run_counter(const wm_run *run, const char *name) {
    int64_t value = 0;
    WM__FOR (row, run->exec.summary) {
        if (strcmp(row->name, name) == 0 && row->group == run->exec.job->name)
            return row->value;
        value = strcmp(row->name, name) == 0 ? row->value : value;
    }
    return value;
}

bool wm_run_time_at(const wm_run *run, size_t index, const char **activity, double *seconds) {
    if (index >= WM__ACTIVITIES || run->exec.timeline.shares[index].seconds <= 0)
        return false;
    *activity = wm__activities[run->exec.timeline.shares[index].activity].name;
    *seconds = run->exec.timeline.shares[index].seconds;
    return true;
}

bool wm_run_share_at(const wm_run *run, size_t step, unsigned rank, wm_share *share) {
    const wm__timeline *timeline = &run->exec.timeline;
    const wm__step_log *all = &timeline->ranks;
    const bool is_sum = step == WM_ALL_STEPS;
    if (!all->sums || rank >= all->nranks || (!is_sum && step >= WM__SIZE(all->steps)))
        return false;
    const wm__rank_share *own =
        is_sum ? &all->sums[rank] : &all->of_steps.items[step * all->nranks + rank];
    const wm__step *when =
        is_sum ? &(wm__step){.end = timeline->nanoseconds} : &all->steps.items[step];
    *share = (wm_share){is_sum ? run->exec.job->name : when->job, 1e-9 * (double)when->start,
                        1e-9 * (double)(when->end - when->start), own->seconds[WM__MAP_PHASE],
                        own->seconds[WM__REDUCE_PHASE],           own->records[WM__MAP_PHASE],
                        own->records[WM__REDUCE_PHASE],           own->bytes_sent};
    return true;
}
