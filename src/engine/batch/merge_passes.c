#include "engine/batch/merge_passes.h"

#include "engine/batch/merge.h"
#include "engine/exec/exec.h"
#include "engine/exec/worker.h"

#include <stdlib.h>

// The least piece of a run that is worth the search for it, by tier.
static const uint64_t least_piece_bytes[] = {0, 4 * WM__KIB, 64 * WM__KIB};
enum { LEAST_FAN_IN = 16, LEAST_EARLY_FAN_IN = 4 };

static uint64_t fan_in_for(const wm__exec *exec, uint64_t piece_bytes) {
    return wm__max(exec->executors[WM__PRIMARY].tuning.range_bytes / piece_bytes, LEAST_FAN_IN);
}

static uint64_t runs_in_pass(const wm__sorted_runs *runs) {
    return WM__SIZE(runs->batches) - runs->passes.first;
}

static uint64_t divide_pass(wm__sorted_runs *runs, uint64_t wanted_sets, uint64_t fan_in) {
    uint64_t nbatches = runs_in_pass(runs),
             sets = wm__max(wanted_sets, wm__divide_up(nbatches, fan_in));
    runs->passes.runs_per_set = wm__divide_up(nbatches, sets);
    return wm__divide_up(nbatches, runs->passes.runs_per_set);
}

void wm__note_sorted_run(wm__sorted_runs *runs, const wm__batch *batch) {
    wm__merge_passes *state = &runs->passes;
    state->made++;
    // A rank's runs are not neighbours in the input.
    if (batch->tier != WM__ON_DISK || runs->exec->settings.checkpoint.size || runs->exec->comm)
        return;
    // An input of unknown size is taken to be half read.
    uint64_t done = wm__max(runs->exec->progress.done_bytes, 1),
             total = runs->exec->progress.total_bytes;
    double ahead = total ? (double)(total - wm__min(done, total)) / (double)done : 1;
    double expected = (double)++state->on_disk + (double)state->made * ahead;
    // Runs that are on disk already gain nothing by it.
    bool just_filled = state->on_disk <= state->first + runs->exec->nworkers;
    if (just_filled && runs_in_pass(runs) >= LEAST_EARLY_FAN_IN * (uint64_t)runs->exec->nworkers &&
        expected > (double)fan_in_for(runs->exec, least_piece_bytes[WM__ON_DISK]))
        state->early = true;
}

uint64_t wm__plan_early_pass(wm__sorted_runs *runs) {
    wm__sort_batches(runs->batches.items + runs->passes.first, runs_in_pass(runs));
    return divide_pass(runs, runs->exec->nworkers,
                       fan_in_for(runs->exec, least_piece_bytes[WM__ON_HOST]));
}

uint64_t wm__plan_merge_pass(wm__sorted_runs *runs) {
    uint64_t spilled = 0, cost = 0, weight = 0;
    runs->passes.early = false;
    runs->passes.first = 0;
    WM__FOR (batch, runs->batches) {
        spilled += batch->tier != WM__ON_DEVICE;
        cost += least_piece_bytes[batch->tier];
        weight += wm__weight((wm__size){batch->count, batch->bytes});
    }
    if (!cost)
        return 0;
    uint64_t range_bytes = runs->exec->executors[WM__PRIMARY].tuning.range_bytes;
    uint64_t fan_in = fan_in_for(runs->exec, cost / spilled), last_fan_in = fan_in;
    // No range crosses a part, so many parts make smaller ranges.
    if (runs->exec->reducers > wm__max(weight / range_bytes, runs->exec->nworkers))
        last_fan_in = wm__max(weight / runs->exec->reducers / (cost / spilled), LEAST_FAN_IN);
    if (spilled <= last_fan_in)
        return 0;
    // A pass costs the same however few it leaves, so it leaves just enough for every worker.
    return divide_pass(runs, wm__min(last_fan_in, 4ul * runs->exec->nworkers), fan_in);
}

// The merged run takes the place of the first, and the others are left empty.
static void merge_set(wm__lane *lane, wm__batch *members, uint64_t nbatches, bool early) {
    wm__placement placement = wm__for_sorted_runs(lane->worker->exec);
    placement.pool = early ? NULL : placement.pool;
    wm__batch_set set = wm__open_batches(lane, members, nbatches);
    wm__position *from = wm__new_positions(lane, &set, false),
                 *to = wm__new_positions(lane, &set, true);
    if (from && to) {
        wm__batch merged = wm__merge(lane, &set, (wm__key_slice){from, to}, placement);
        merged.split = members[0].split;
        merged.sequence = members[0].sequence;
        for (uint64_t i = 0; i < nbatches; i++) {
            lane->worker->exec->progress.done_bytes += early ? 0 : members[i].bytes;
            wm__batch_free(&members[i]);
            members[i].bytes = 0;
        }
        members[0] = merged;
    }
    free(from);
    free(to);
    wm__give_back(&set.views);
}

void wm__merge_sets(wm__worker *worker, void *context) {
    wm__sorted_runs *runs = context;
    uint64_t nbatches = runs_in_pass(runs), each = runs->passes.runs_per_set;
    while (wm__take_unit(worker, wm__divide_up(nbatches, each))) {
        uint64_t first = worker->unit * each;
        merge_set(wm__lane_of(worker, WM__PRIMARY),
                  runs->batches.items + runs->passes.first + first, wm__min(each, nbatches - first),
                  runs->passes.early);
        wm__end_unit(worker);
    }
}

void wm__finish_merge_pass(wm__sorted_runs *runs) {
    wm__batch *kept = runs->batches.items;
    WM__FOR (batch, runs->batches)
        if (batch->bytes)
            *kept++ = *batch;
    wm__resize(&runs->batches.buffer, (size_t)((char *)kept - runs->batches.buffer.data));
    runs->passes.first = runs->passes.on_disk = WM__SIZE(runs->batches);
    runs->passes.early = false;
}
