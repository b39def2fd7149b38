#include "engine/exec/exec.h"

#include "engine/exec/shares.h"

wm_status wm__exec_init(wm__exec *exec, wm_job *job) {
    *exec = (wm__exec){.job = job,
                       .access = WM__ACCESS_INITIALIZER(&exec->stop),
                       .disk = WM__DISK_INITIALIZER,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER,
                       .failure.unit = UINT64_MAX,
                       .progress.lock = PTHREAD_MUTEX_INITIALIZER};
    return wm__run_settings_init(&exec->settings);
}

void wm__exec_free(wm__exec *exec) {
    wm__run_settings_free(&exec->settings);
    wm__access_free(&exec->access);
    wm__buffer_free(&exec->inputs_name);
    wm__buffer_free(&exec->failure.suspects);
    wm__buffer_free(&exec->counters.buffer);
    wm__buffer_free(&exec->summary.buffer);
    wm__strings_free(&exec->group_names);
    wm__step_log_free(&exec->timeline.ranks);
    free(exec->traffic);
}

wm__exec *wm__outermost(wm__exec *exec) {
    while (exec->parent)
        exec = exec->parent;
    return exec;
}

const char *wm__temp_dir(const wm__exec *exec) {
    return exec->disk.folders.buffer.size ? *exec->disk.folders.items : NULL;
}

wm__track *wm__track_of(wm__exec *exec, unsigned worker) {
    wm__track *tracks = wm__outermost(exec)->timeline.tracks;
    return tracks ? &tracks[worker] : NULL;
}

const char *wm__device_name(const wm__exec *exec) {
    const wm__device *device = exec->executors[WM__PRIMARY].device;
    return device ? device->info.name : "no device";
}
