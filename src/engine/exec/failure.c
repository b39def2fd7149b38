/* Settles which of the workers' failures a run reports, and says where a crash happened. */
#include "engine/run/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { PLACE_BYTES = 2048, MOST_NAMED_FILES = 4 };

wm_status wm__check_wanted(const wm__worker *worker) {
    return worker->unit < worker->run->failed_unit ? WM_OK
                                                   : wm__fail(WM_ESTOPPED, "the run was stopped");
}

void wm__record_failure(wm_run *run, uint64_t unit, wm_status status) {
    pthread_mutex_lock(&run->lock);
    if (unit < run->failed_unit && (status != WM_ESTOPPED || run->failure == WM_OK)) {
        run->failure = status;
        strcpy(run->error, wm_last_error());
    }
    run->failed_unit = wm__min(run->failed_unit, unit);
    run->stop = true;
    pthread_cond_broadcast(&run->changed);
    if (run->step)
        wm__record_failure(run->step, 0, status);
    pthread_mutex_unlock(&run->lock);
}

// A signal handler calls this too, so it allocates nothing.
static void describe_work(const wm__lane *lane, bool knows_call, char *text, size_t size) {
    static const char *const functions[] = {"map", "combine", "reduce", "combine"};
    const wm_run *run = lane->worker->run;
    const wm__split *split = lane->worker->split;
    const char *function = functions[lane->entry];
    if (!split) {
        size_t count = WM__LENGTH(run->sources, wm_data *);
        snprintf(text, size, "in %s, on the pairs from %s%s", function,
                 count ? (*(wm_data **)run->sources.data)->name : "generate",
                 count > 1 ? " and the other inputs" : "");
    } else if (knows_call && lane->entry == WM__MAP) {
        const wm__attempt_args *args = lane->args;
        uint32_t call = args->first + args->report->running;
        char place[WM__PLACE_BYTES];
        wm__describe_place(split, args->starts ? args->starts[call] : call, place);
        snprintf(text, size, "in map, on %s", place);
    } else if (split->rows) {
        snprintf(text, size, "in %s, on %s%s %" PRIu64 " to %" PRIu64, function,
                 split->dataset ? split->dataset->name : "",
                 split->batch     ? ", pairs"
                 : split->dataset ? ", rows"
                                  : "rows",
                 split->first_row, split->first_row + split->rows - 1);
    } else {
        const wm__extent *extents = (const wm__extent *)split->extents.data;
        size_t count = WM__LENGTH(split->extents, wm__extent);
        size_t used = (size_t)snprintf(text, size, "in %s, on ", function);
        for (size_t i = 0; i < count && i < MOST_NAMED_FILES && used < size; i++)
            used += (size_t)snprintf(
                text + used, size - used, "%s%s, bytes %" PRIu64 " to %" PRIu64, i ? " or " : "",
                extents[i].input->path, extents[i].offset, extents[i].offset + extents[i].size);
        if (count > MOST_NAMED_FILES && used < size)
            snprintf(text + used, size - used, " or the files up to %s",
                     extents[count - 1].input->path);
    }
}

static _Thread_local const char *running_kernel;

void wm__note_running_kernel(const char *name) {
    running_kernel = name;
}

bool wm_describe_crash(char *text, size_t size) {
    const wm__lane *lane = wm__calling_lane();
    if (running_kernel)
        return snprintf(text, size, "the kernel %s crashed", running_kernel), true;
    if (!lane || lane->backend != &wm__cpu_backend)
        return false;
    char place[PLACE_BYTES];
    describe_work(lane, true, place, sizeof place);
    snprintf(text, size, "%s crashed %s", lane->worker->run->job->name, place);
    return true;
}

// A crash fails every lane of a GPU, and any that was running the job's code may have caused it.
static void add_suspect(const wm__lane *lane) {
    wm_run *run = lane->worker->run;
    char place[PLACE_BYTES];
    describe_work(lane, false, place, sizeof place);
    pthread_mutex_lock(&run->lock);
    if (!strstr(wm__buffer_text(&run->suspects), place))
        wm__appendf(&run->suspects, "%s%s", run->suspects.size ? "; or " : "", place);
    pthread_mutex_unlock(&run->lock);
}

void wm__end_unit(wm__worker *worker) {
    wm__lane *lane = &worker->lanes[WM__MAIN];
    if (worker->status == WM_ECRASH && lane->calling)
        add_suspect(lane);
    lane->calling = false;
    if (worker->status != WM_OK)
        wm__record_failure(worker->run, worker->unit, worker->status);
    wm__finish_unit(worker);
    wm__report_progress(worker->run);
}

wm_status wm__run_status(wm_run *run) {
    pthread_mutex_lock(&run->lock);
    wm_status status = run->failure;
    if (status == WM_ECRASH && run->suspects.size)
        wm__describe("%s crashed on the GPU %s (%s); to find the line, run it again with --debug",
                     run->job->name, run->suspects.data, run->error);
    else if (status == WM_ECRASH)
        wm__describe("the GPU crashed outside the code of %s (%s); the job may have written out of "
                     "bounds, which --debug shows",
                     run->job->name, run->error);
    else if (status != WM_OK)
        wm__describe("%s", run->error);
    pthread_mutex_unlock(&run->lock);
    return status;
}
