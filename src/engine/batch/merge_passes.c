#include "engine/batch/merge_passes.h"

#include "engine/batch/merge.h"
#include "engine/run/run.h"

#include <stdlib.h>

// The least piece of a run that is worth the search for it, by tier.
static const uint64_t least_piece_bytes[] = {0, 4 * WM__KIB, 64 * WM__KIB};
enum { LEAST_FAN_IN = 16, LEAST_EARLY_FAN_IN = 4 };

static uint64_t fan_in_for(const wm_run *run, uint64_t piece_bytes) {
    return wm__max(run->sides[WM__MAIN].tuning.range_bytes / piece_bytes, LEAST_FAN_IN);
}

static uint64_t runs_in_pass(const wm_run *run) {
    return WM__LENGTH(run->runs, wm__batch) - run->regrouping.first;
}

static uint64_t divide_pass(wm_run *run, uint64_t wanted_sets, uint64_t fan_in) {
    uint64_t nruns = runs_in_pass(run), sets = wm__max(wanted_sets, wm__divide_up(nruns, fan_in));
    run->regrouping.runs_per_set = wm__divide_up(nruns, sets);
    return wm__divide_up(nruns, run->regrouping.runs_per_set);
}

void wm__note_run(wm_run *run, const wm__batch *batch) {
    wm__regrouping *state = &run->regrouping;
    state->made++;
    // A rank's runs are not neighbours in the input.
    if (batch->tier != WM__ON_DISK || run->settings.checkpoint.size || run->team)
        return;
    // An input of unknown size is taken to be half read.
    uint64_t done = wm__max(run->done_bytes, 1), total = run->total_bytes;
    double ahead = total ? (double)(total - wm__min(done, total)) / (double)done : 1;
    double expected = (double)++state->on_disk + (double)state->made * ahead;
    // Runs that are on disk already gain nothing by it.
    bool just_filled = state->on_disk <= state->first + run->nworkers;
    if (just_filled && runs_in_pass(run) >= LEAST_EARLY_FAN_IN * (uint64_t)run->nworkers &&
        expected > (double)fan_in_for(run, least_piece_bytes[WM__ON_DISK]))
        state->early = true;
}

uint64_t wm__plan_early_regrouping(wm_run *run) {
    wm__sort_runs((wm__batch *)run->runs.data + run->regrouping.first, runs_in_pass(run));
    return divide_pass(run, run->nworkers, fan_in_for(run, least_piece_bytes[WM__ON_HOST]));
}

uint64_t wm__plan_regrouping(wm_run *run) {
    uint64_t spilled = 0, cost = 0, weight = 0;
    run->regrouping.early = false;
    run->regrouping.first = 0;
    WM__EACH (const wm__batch, batch, run->runs) {
        spilled += batch->tier != WM__ON_DEVICE, cost += least_piece_bytes[batch->tier];
        weight += wm__weight((wm__size){batch->count, batch->bytes});
    }
    if (!cost)
        return 0;
    uint64_t range_bytes = run->sides[WM__MAIN].tuning.range_bytes;
    uint64_t fan_in = fan_in_for(run, cost / spilled), last_fan_in = fan_in;
    // No range crosses a part, so many parts make smaller ranges.
    if (run->reducers > wm__max(weight / range_bytes, run->nworkers))
        last_fan_in = wm__max(weight / run->reducers / (cost / spilled), LEAST_FAN_IN);
    if (spilled <= last_fan_in)
        return 0;
    // A pass costs the same however few it leaves, so it leaves just enough for every worker.
    return divide_pass(run, wm__min(last_fan_in, 4ul * run->nworkers), fan_in);
}

// The merged run takes the place of the first, and the others are left empty.
static void merge_runs(wm__lane *lane, wm__batch *runs, uint64_t nruns) {
    bool early = lane->worker->run->regrouping.early;
    wm__run_set set = wm__open_runs(lane, runs, nruns);
    wm__position *from = wm__new_positions(lane, &set, false),
                 *to = wm__new_positions(lane, &set, true);
    if (from && to) {
        wm__batch merged =
            wm__merge(lane, &set, (wm__stretch){from, to}, early ? WM__TO_DISK : WM__ANYWHERE);
        merged.split = runs[0].split, merged.sequence = runs[0].sequence;
        for (uint64_t i = 0; i < nruns; i++) {
            lane->worker->run->done_bytes += early ? 0 : runs[i].bytes;
            wm__batch_free(&runs[i]);
            runs[i].bytes = 0;
        }
        runs[0] = merged;
    }
    free(from), free(to);
    wm__give_back(&set.views);
}

void wm__regroup_runs(wm__worker *worker) {
    wm_run *run = worker->run;
    uint64_t nruns = runs_in_pass(run), each = run->regrouping.runs_per_set;
    while (wm__take_unit(worker, wm__divide_up(nruns, each))) {
        uint64_t first = worker->unit * each;
        merge_runs(wm__lane_of(worker, WM__MAIN),
                   (wm__batch *)run->runs.data + run->regrouping.first + first,
                   wm__min(each, nruns - first));
        wm__end_unit(worker);
    }
}

void wm__finish_regrouping(wm_run *run) {
    wm__batch *kept = (wm__batch *)run->runs.data;
    WM__EACH (const wm__batch, batch, run->runs)
        if (batch->bytes)
            *kept++ = *batch;
    wm__resize(&run->runs, (size_t)((char *)kept - run->runs.data));
    run->regrouping.first = run->regrouping.on_disk = WM__LENGTH(run->runs, wm__batch);
    run->regrouping.early = false;
}
