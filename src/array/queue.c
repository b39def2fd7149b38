/* A queue from start to end. From its first call after a wait up to the next wait it is busy: the
 * engine's lanes and communicator are then its own. */
#include "array/queue.h"

#include "array/main_calls.h"
#include "engine/exec/counters.h"
#include "engine/run/run.h"

#include <string.h>

const char *const wm__array_count_names[WM__ARRAY_COUNTS] = {"Launches",
                                                             "Pieces",
                                                             "Bytes to the device",
                                                             "Bytes from the device",
                                                             "Bytes within the device",
                                                             "Bytes to disk",
                                                             "Bytes sent"};

static wm_status create_own_run(wm_queue *queue) {
    wm_job *job = NULL;
    wm_status status = wm__job_create(queue->engine, "the queue", &job);
    if (status == WM_OK)
        status = wm_run_create(job, &queue->run);
    if (status != WM_OK)
        wm_job_destroy(job);
    else
        queue->exec = &queue->run->exec;
    return status;
}

static wm_status create_queue(wm_engine *engine, wm_flow *flow, wm_queue **queue) {
    if (!(*queue = malloc(sizeof **queue)))
        return wm__fail_memory();
    **queue = (wm_queue){engine,
                         flow ? flow->run : NULL,
                         flow,
                         flow ? &flow->run->exec : NULL,
                         .cache = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                   .disk = WM__DISK_INITIALIZER},
                         .inbox.lock = PTHREAD_MUTEX_INITIALIZER,
                         .combine_lock = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_task = PTHREAD_COND_INITIALIZER,
                         .has_room = PTHREAD_COND_INITIALIZER,
                         .end = &(*queue)->first,
                         .failed_task = WM__UNSET};
    wm_status status = flow ? WM_OK : create_own_run(*queue);
    if (status != WM_OK) {
        free(*queue);
        *queue = NULL;
    }
    return status;
}

wm_status wm_queue_create(wm_engine *engine, wm_queue **queue) {
    return create_queue(engine, NULL, queue);
}

wm_status wm_queue_set(wm_queue *queue, const char *option, const char *value) {
    if (queue->is_started || queue->flow)
        return wm__fail(WM_EARGUMENT, "set %s before the queue's first use, or on its flow's run",
                        option);
    if (strcmp(option, "check") == 0 || strcmp(option, "temp-dir") == 0 ||
        strcmp(option, "identity") == 0)
        return wm_run_set(queue->run, option, value);
    if (wm__starts_with(option, "warpmill.test."))
        return wm_run_define(queue->run, option, value);
    return wm__fail(WM_EARGUMENT,
                    "a queue has the options check, temp-dir and identity, but no %.100s", option);
}

int64_t wm_queue_counter(const wm_queue *queue, const char *name) {
    for (int i = 0; queue && i < WM__ARRAY_COUNTS; i++)
        if (strcmp(wm__array_count_names[i], name) == 0)
            return (int64_t)queue->counts[i];
    return 0;
}

static wm_status status_of(const wm_queue *queue) {
    const wm_status status = queue->flow ? queue->flow->status : queue->status;
    return status == WM_OK
               ? status
               : wm__fail(status, "%s", queue->flow ? queue->flow->error : queue->error);
}

// ---- Busy and idle ----

static void ignore_stop(void *context, wm_status status) {
    (void)context;
    (void)status;
}

static void ignore_tick(void *context) {
    (void)context;
}

static wm_status start(wm_queue *queue) {
    WM__DOING(WM__STARTING);
    queue->is_started = true;
    queue->rank_info = wm__rank_info_of(queue->exec->comm);
    WM__TRY(queue->flow ? WM_OK : wm__prepare_run(queue->run));
    WM__TRY(wm__engine_choose(queue->engine));
    WM__TRY(wm__share_gpu(queue->engine, queue->exec->comm));
    queue->checks = queue->exec->settings.checks || queue->engine->settings.debug;
    WM__TRY(wm__open_chunk_cache(queue));
    return wm__start_array_workers(queue);
}

static wm_status give_engine_back(void *context) {
    wm_queue *queue = context;
    const bool was_busy = queue->is_busy;
    return wm__make_way(queue) || !was_busy ? WM_OK : status_of(queue);
}

static wm_status become_busy(wm_queue *queue) {
    wm_engine *engine = queue->engine;
    WM__TRY(engine->user.context == queue ? WM_OK : wm__take_engine_back(engine));
    engine->user.give_back = give_engine_back;
    engine->user.context = queue;
    queue->is_busy = true;
    if (!queue->flow)
        queue->exec->comm = engine->comm;
    WM__TRY(
        wm__begin_work(queue->exec->comm, &(wm__watcher){ignore_stop, ignore_tick, NULL,
                                                         queue->exec->settings.timeout_seconds}));
    WM__TRY(queue->is_started ? WM_OK : start(queue));
    wm__lend(queue, false);
    queue->cache.has_asked_for_room = false;
    wm__fit_chunk_cache(queue, false);
    return queue->exec->comm ? wm__open_inbox(queue) : WM_OK;
}

bool wm__begin_call(wm_queue *queue) {
    if (!wm__keep(queue, WM_OK) || queue->failed_task != WM__UNSET)
        return false;
    if (queue->is_busy || wm__keep(queue, become_busy(queue)))
        return true;
    queue->failed_task = 0;
    return false;
}

bool wm__finish(wm_queue *queue) {
    if (!queue || !queue->is_busy)
        return queue && wm__keep(queue, WM_OK);
    wm__comm *comm = queue->exec->comm;
    wm_status status = wm__wait_for_tasks(queue, !wm__keep(queue, WM_OK) && (comm || queue->flow));
    // A launch's failure came before any that the program's thread has met since.
    if (status == WM_OK || (status == WM_ESTOPPED && !wm__keep(queue, WM_OK)))
        status = status_of(queue);
    if (status == WM_OK && comm)
        status = wm__exchange_finish(queue->inbox.exchange);
    wm__exchange_close(queue->inbox.exchange);
    queue->inbox.exchange = NULL;
    queue->is_busy = queue->leaves_room = false;
    status = wm__end_work(comm, status);
    if (status != WM_OK && comm)
        queue->failed_task = 0;
    *(queue->flow ? &queue->flow->status : &queue->status) = WM_OK;
    return wm__keep(queue, status);
}

bool wm__make_way(wm_queue *queue) {
    const bool is_well = wm__finish(queue);
    wm_status status = WM_OK;
    if (is_well && queue->workers &&
        (status = wm__open_lane(queue->device, 0, &queue->workers->lane)) == WM_OK)
        status = wm__shrink_chunk_cache(queue->workers, queue->device->budget / 2);
    wm__lend(queue, true);
    return wm__keep(queue, status);
}

static void repeat_wait(wm_flow *flow, const wm__main_call *call) {
    (void)call;
    (void)wm_queue_wait(wm_flow_queue(flow));
}

wm_status wm_queue_wait(wm_queue *queue) {
    WM__MAIN_CALL(wm__engine_of_queue(queue), repeat_wait, .size = 0);
    if (!queue)
        return wm__fail(WM_EARGUMENT, "there is no queue; check what made it");
    wm__finish(queue);
    const wm_status status = status_of(queue);
    if (!queue->flow && queue->failed_task == WM__UNSET)
        queue->status = WM_OK;
    return status;
}

static void free_kernels(wm_queue *queue) {
    WM__FOR (kernel, queue->kernels) {
        if ((*kernel)->program)
            queue->device->backend->unload(queue->device->handle, (*kernel)->program);
        free(*kernel);
    }
    wm__buffer_free(&queue->kernels.buffer);
    wm__destroy_jobs(&queue->files);
}

void wm_queue_destroy(wm_queue *queue) {
    if (!queue || (queue->flow && queue->flow->queue == queue))
        return;
    wm__finish(queue);
    if (queue->engine->user.context == queue)
        queue->engine->user.context = NULL;
    wm__stop_array_workers(queue);
    WM__FOR (array, queue->arrays) {
        wm__forget_saved(queue->flow, *array);
        wm__release_array(*array);
    }
    wm__buffer_free(&queue->arrays.buffer);
    free_kernels(queue);
    wm__close_chunk_cache(queue);
    if (!queue->flow) {
        wm_job *job = queue->exec->job;
        wm__close_connections(&queue->exec->access);
        wm__disk_free(&queue->exec->disk);
        wm_run_destroy(queue->run);
        wm_job_destroy(job);
    }
    free(queue);
}

// ---- A flow's queue ----

// Each rank adds its own, and the summary is the same on all.
static wm_status add_counts(wm_queue *queue) {
    wm_run *run = queue->run;
    uint64_t own[WM__ARRAY_COUNTS];
    wm__gathered all = {0};
    for (int i = 0; i < WM__ARRAY_COUNTS; i++)
        own[i] = i == WM__LAUNCHES && queue->rank_info.rank ? 0 : queue->counts[i];
    WM__TRY(run->exec.comm ? wm__allgather(run->exec.comm, own, sizeof own, &all) : WM_OK);
    for (unsigned rank = 0; rank < queue->rank_info.ranks; rank++)
        for (int i = 0; i < WM__ARRAY_COUNTS; i++)
            wm__add_row(&run->exec, "Arrays", wm__array_count_names[i],
                        run->exec.comm ? ((const uint64_t *)wm__payload_of(&all, rank).bytes)[i]
                                       : own[i]);
    wm__gathered_free(&all);
    run->exec.executors[WM__PRIMARY].device = queue->device;
    return wm__buffer_status(&run->exec.summary.buffer);
}

static void close_queue(wm_flow *flow) {
    wm_queue *queue = flow->queue;
    if (wm__finish(queue) && queue->is_started)
        wm__keep(queue, add_counts(queue));
    flow->queue = NULL;
    wm_queue_destroy(queue);
}

wm_queue *wm_flow_queue(wm_flow *flow) {
    if (!flow->queue)
        wm__keep_in_flow(flow, create_queue(flow->run->exec.job->engine, flow, &flow->queue));
    flow->close_queue = close_queue;
    return flow->queue;
}
