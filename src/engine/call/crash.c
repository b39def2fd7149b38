#include "engine/call/crash.h"

#include "engine/exec/worker.h"
#include "engine/input/kinds.h"
#include "engine/input/location.h"

#include <inttypes.h>
#include <stdio.h>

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
        split->kind->name_record(split, args->starts ? args->starts[call] : call, place);
        snprintf(text, size, "in map, on %s", place);
    } else {
        const size_t used = (size_t)snprintf(text, size, "in %s, on ", function);
        split->kind->name_split(split, text + used, size - used);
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
    if (!lane || !lane->backend->is_host)
        return false;
    char place[WM__WORK_TEXT_BYTES];
    describe_work(lane, true, place, sizeof place);
    snprintf(text, size, "%s crashed %s", lane->worker->exec->job->name, place);
    return true;
}

void wm__describe_work(const wm__lane *lane, char *text, size_t size) {
    describe_work(lane, false, text, size);
}
