/* A run's counters, under Hadoop's names. */
#include "engine/call/messages.h"
#include "engine/run/run.h"

#include <stdio.h>
#include <string.h>

// A new row follows the last of its group.
void wm__add_row(wm_run *run, const char *group, const char *name, uint64_t value) {
    size_t at = run->summary.size;
    WM__EACH (wm__summary_row, row, run->summary) {
        if (strcmp(row->group, group) != 0)
            continue;
        if (strcmp(row->name, name) == 0) {
            row->value = (int64_t)((uint64_t)row->value + value);
            return;
        }
        at = (size_t)((char *)(row + 1) - run->summary.data);
    }
    wm__summary_row added = {group, .value = (int64_t)value};
    snprintf(added.name, sizeof added.name, "%s", name);
    if (!wm__append(&run->summary, &added, sizeof added))
        return;
    memmove(run->summary.data + at + sizeof added, run->summary.data + at,
            run->summary.size - sizeof added - at);
    memcpy(run->summary.data + at, &added, sizeof added);
}

wm_status wm__add_to_summary(wm_run *whole, const wm_run *step) {
    wm__add_row(whole, "Flow", "Steps", !wm__has_steps(step->job));
    WM__EACH (const wm__summary_row, row, step->summary)
        wm__add_row(whole, row->group == step->job->name ? whole->job->name : row->group, row->name,
                    (uint64_t)row->value);
    return wm__buffer_status(&whole->summary);
}

wm_status wm__count_skipped(wm_run *run) {
    if (run->settings.most_bad_records)
        wm__add_row(run, "Skipped", "Bad records", run->skipped.records);
    if (run->settings.skip_bad_files)
        wm__add_row(run, "Skipped", "Bad files", run->skipped.files);
    return wm__buffer_status(&run->summary);
}

wm_status wm__make_summary(wm_run *run) {
    const wm__totals *totals = &run->totals;
    wm__add_row(run, WM__FRAMEWORK_COUNTERS, "Map input records", totals->records);
    wm__add_row(run, WM__FRAMEWORK_COUNTERS, "Map output records",
                run->info.groups ? totals->pairs : totals->lines);
    if (run->info.groups) {
        wm__add_row(run, WM__FRAMEWORK_COUNTERS, "Combine input records",
                    run->info.combines ? totals->pairs : 0);
        wm__add_row(run, WM__FRAMEWORK_COUNTERS, "Combine output records",
                    run->info.combines ? totals->grouped_pairs : 0);
        wm__add_row(run, WM__FRAMEWORK_COUNTERS, "Reduce input groups", totals->groups);
        wm__add_row(run, WM__FRAMEWORK_COUNTERS, "Reduce input records", totals->grouped_pairs);
        wm__add_row(run, WM__FRAMEWORK_COUNTERS, "Reduce output records", totals->lines);
        wm__add_row(run, WM__FRAMEWORK_COUNTERS, "Spilled Records", totals->spilled_pairs);
    }
    static const char *const tiers[] = {"Runs on the device", "Runs on the host", "Runs on disk"};
    for (size_t tier = 0; run->settings.test.tier && tier < WM__COUNT(tiers); tier++)
        wm__add_row(run, "Test", tiers[tier], totals->runs_in_tier[tier]);
    if (run->reads_datasets)
        wm__add_row(run, WM__FRAMEWORK_COUNTERS, "Dataset bytes copied", totals->copied_bytes);
    wm__add_row(run, WM__INPUT_COUNTERS, "Bytes Read",
                run->splitter.bytes_read + totals->bundled_bytes);
    wm__add_row(run, WM__OUTPUT_COUNTERS, "Bytes Written", totals->bytes_written);
    wm__sort_counters(run);
    WM__EACH (const wm__counter, counter, run->counters)
        if (!wm__is_hidden_counter(counter))
            wm__add_row(run, run->job->name, counter->name, (uint64_t)counter->value);
    return wm__buffer_status(&run->summary);
}

bool wm_run_counter_at(const wm_run *run, size_t index, const char **group, const char **name,
                       int64_t *value) {
    if (index >= WM__LENGTH(run->summary, wm__summary_row))
        return false;
    const wm__summary_row *row = (const wm__summary_row *)run->summary.data + index;
    *group = row->group, *name = row->name, *value = row->value;
    return true;
}

int64_t wm_run_counter(const wm_run *run, const char *name) {
    int64_t value = 0;
    WM__EACH (const wm__summary_row, row, run->summary) {
        if (strcmp(row->name, name) == 0 && row->group == run->job->name)
            return row->value;
        value = strcmp(row->name, name) == 0 ? row->value : value;
    }
    return value;
}
