#include "engine/exec/progress.h"

// With the run's lock held.
static wm__progress own_progress(const wm__exec *exec) {
    if (!exec->step)
        return (wm__progress){(uint64_t)exec->progress.phase, exec->progress.done_bytes,
                              exec->progress.total_bytes};
    pthread_mutex_lock(&exec->step->lock);
    wm__progress progress = own_progress(exec->step);
    pthread_mutex_unlock(&exec->step->lock);
    return progress;
}

wm_phase wm__read_progress(const wm__exec *exec, uint64_t *done_bytes, uint64_t *total_bytes) {
    pthread_mutex_lock((pthread_mutex_t *)&exec->lock);
    wm__progress all = own_progress(exec);
    // Every rank knows all of the input, but only its own pairs.
    if (exec->progress.others.phase == all.phase) {
        all.done += exec->progress.others.done;

        all.total +=
            all.phase == WM_REDUCING && !exec->job->run_streaming ? exec->progress.others.total : 0;
    }
    pthread_mutex_unlock((pthread_mutex_t *)&exec->lock);
    *total_bytes = all.total;
    *done_bytes = all.total ? wm__min(all.done, all.total) : all.done;
    return (wm_phase)all.phase;
}

void wm__report_progress(wm__exec *exec) {
    uint64_t done, total;
    wm__read_gauges(exec);
    exec = wm__outermost(exec);
    if (!exec->progress.on_progress)
        return;
    pthread_mutex_lock(&exec->progress.lock);
    wm_phase phase = wm__read_progress(exec, &done, &total);
    exec->progress.on_progress(exec->progress.context, phase, done, total);
    pthread_mutex_unlock(&exec->progress.lock);
}

void wm__trade_progress(void *context) {
    wm__exec *exec = context;
    wm__progress others;
    pthread_mutex_lock(&exec->lock);
    wm__progress own = own_progress(exec);
    pthread_mutex_unlock(&exec->lock);
    wm__share_progress(exec->comm, own, &others);
    pthread_mutex_lock(&exec->lock);
    exec->progress.others = others;
    pthread_mutex_unlock(&exec->lock);
}

void wm__begin_phase(wm__exec *exec, wm_phase phase, uint64_t total_bytes) {
    exec->progress.done_bytes = 0;
    exec->progress.total_bytes = total_bytes;
    exec->progress.phase = (int)phase;
    wm__report_progress(exec);
}
