#include "engine/exec/worker.h"

#include "engine/exec/failure.h"
#include "engine/exec/progress.h"

#include <string.h>

typedef struct {
    wm__worker *worker;
    wm__worker_function *work;
    void *context;
} assignment;

static wm_status do_assignment(void *context) {
    const assignment *given = context;
    wm__track *earlier = wm__use_track(wm__track_of(given->worker->exec, given->worker->index));
    given->worker->unit = 0;
    given->work(given->worker, given->context);
    wm__end_unit(given->worker);
    wm__use_track(earlier);
    return WM_OK;
}

// No more workers start than there are units, since each GPU lane costs time to open. This thread
// is the first.
wm_status wm__run_workers(wm__exec *exec, wm__worker_function *work, void *context,
                          uint64_t units) {
    assignment assignments[WM__MOST_WORKERS];
    uint64_t count = wm__min(exec->nworkers, units);
    exec->units_taken = 0;
    for (uint64_t i = 1; i < count; i++) {
        assignments[i] = (assignment){&exec->workers[i], work, context};
        wm_status status =
            wm__thread_start(&exec->workers[i].thread, do_assignment, &assignments[i]);
        if (status != WM_OK)
            wm__record_failure(exec, 0, status);
    }
    if (count)
        do_assignment(&(assignment){exec->workers, work, context});
    for (uint64_t i = 1; i < count; i++)
        wm__thread_join(&exec->workers[i].thread, WM_OK);
    return wm__run_status(exec);
}

bool wm__take_unit(wm__worker *worker, uint64_t units) {
    return worker->status == WM_OK && !worker->exec->stop &&
           (worker->unit = worker->exec->units_taken++) < units;
}

// A crash fails every lane of a GPU, and any that was running the job's code may have caused it.
static void add_suspect(const wm__lane *lane) {
    wm__exec *exec = lane->worker->exec;
    char place[WM__WORK_TEXT_BYTES];
    exec->failure.describe_work(lane, place, sizeof place);
    pthread_mutex_lock(&exec->lock);
    if (!strstr(wm__buffer_text(&exec->failure.suspects), place))
        wm__appendf(&exec->failure.suspects, "%s%s", exec->failure.suspects.size ? "; or " : "",
                    place);
    pthread_mutex_unlock(&exec->lock);
}

void wm__end_unit(wm__worker *worker) {
    wm__lane *lane = &worker->lanes[WM__PRIMARY];
    if (worker->status == WM_ECRASH && (lane->calling || lane->calls_aside))
        add_suspect(lane);
    lane->calling = lane->calls_aside = false;
    if (worker->status != WM_OK)
        wm__record_failure(worker->exec, worker->unit, worker->status);
    wm__finish_unit(worker);
    wm__report_progress(worker->exec);
}

wm_status wm__make_workers(wm__exec *exec) {
    exec->workers = calloc(exec->nworkers, sizeof *exec->workers);
    for (unsigned i = 0; exec->workers && i < exec->nworkers; i++)
        exec->workers[i] = (wm__worker){exec, i, .writers = {{.folder = i}, {.folder = i}}};
    return wm__allocated(exec->workers);
}

void wm__free_workers(wm__exec *exec) {
    for (unsigned i = 0; exec->workers && i < exec->nworkers; i++)
        wm__worker_free(&exec->workers[i]);
    free(exec->workers);
    exec->workers = NULL;
}
