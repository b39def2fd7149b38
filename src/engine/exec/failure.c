#include "engine/exec/failure.h"

#include <string.h>

wm_status wm__check_unit_wanted(const wm__exec *exec, uint64_t unit) {
    return unit < exec->failure.unit ? WM_OK : wm__fail(WM_ESTOPPED, "the run was stopped");
}

wm_status wm__check_wanted(const wm__worker *worker) {
    return wm__check_unit_wanted(worker->exec, worker->unit);
}

void wm__record_failure(wm__exec *exec, uint64_t unit, wm_status status) {
    pthread_mutex_lock(&exec->lock);
    if (unit < exec->failure.unit && (status != WM_ESTOPPED || exec->failure.status == WM_OK)) {
        exec->failure.status = status;
        strcpy(exec->failure.error, wm_last_error());
    }
    exec->failure.unit = wm__min(exec->failure.unit, unit);
    exec->stop = true;
    pthread_cond_broadcast(&exec->changed);
    if (exec->step)
        wm__record_failure(exec->step, 0, status);
    pthread_mutex_unlock(&exec->lock);
}

wm_status wm__run_status(wm__exec *exec) {
    pthread_mutex_lock(&exec->lock);
    wm_status status = exec->failure.status;
    if (status == WM_ECRASH && exec->failure.suspects.size)
        wm__describe("%s crashed on the GPU %s (%s); to find the line, run it again with --debug",
                     exec->job->name, exec->failure.suspects.data, exec->failure.error);
    else if (status == WM_ECRASH)
        wm__describe("the GPU crashed outside the code of %s (%s); the job may have written out of "
                     "bounds, which --debug shows",
                     exec->job->name, exec->failure.error);
    else if (status != WM_OK)
        wm__describe("%s", exec->failure.error);
    pthread_mutex_unlock(&exec->lock);
    return status;
}
