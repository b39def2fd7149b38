#include "engine/call/crash.h"

#include "engine/exec/worker.h"
#include "engine/input/location.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_NAMED_FILES = 4 };

// A signal handler calls this too, so it allocates nothing.
static void describe_work(const wm__lane *lane, bool knows_call, char *text, size_t size) {
    static const char *const functions[] = {"map", "combine", "reduce", "combine"};
    const wm__exec *exec = lane->worker->exec;
    const wm__split *split = lane->worker->split;
    const char *function = functions[lane->entry];
    if (!split) {
        snprintf(text, size, "in %s, on the pairs from %s", function,
                 wm__buffer_text(&exec->inputs_name));
    } else if (knows_call && lane->entry == WM__MAP) {
        const wm__attempt_args *args = lane->args;
        uint32_t call = args->first + args->outcome->running;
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
    if (running_kernel) {
        snprintf(text, size, "the kernel %s crashed", running_kernel);
        return true;
    }
    if (!lane || lane->backend != &wm__cpu_backend)
        return false;
    char place[WM__WORK_TEXT_BYTES];
    describe_work(lane, true, place, sizeof place);
    snprintf(text, size, "%s crashed %s", lane->worker->exec->job->name, place);
    return true;
}

void wm__describe_work(const wm__lane *lane, char *text, size_t size) {
    describe_work(lane, false, text, size);
}
