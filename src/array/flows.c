/* A flow's queue. */
#include "array/main_calls.h"
#include "array/queue.h"
#include "engine/exec/counters.h"
#include "engine/run/run.h"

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
    return wm__buffer_status(&run->exec.summary);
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
        wm__keep_in_flow(flow, wm__create_queue(flow->run->exec.job->engine, flow, &flow->queue));
    flow->close_queue = close_queue;
    return flow->queue;
}

static void repeat_get_array(wm_flow *flow, const wm__main_call *call) {
    wm_flow_get_array(flow, call->texts[0], (wm_type)call->numbers[0], call->texts[1]);
}

wm_array *wm_flow_get_array(wm_flow *flow, const char *dataset, wm_type type,
                            const char *distribution) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_get_array, .texts = {dataset, distribution},
                  .numbers = {type});
    wm_queue *queue = wm_flow_queue(flow);
    return wm_array_from_data(queue, wm__need_dataset(flow, dataset), type, distribution);
}

static void repeat_put_array(wm_flow *flow, const wm__main_call *call) {
    wm_flow_put_array(flow, call->texts[0], wm__twin_array(flow, call->numbers[0]));
}

bool wm_flow_put_array(wm_flow *flow, const char *dataset, wm_array *array) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_put_array, .texts = {dataset},
                  .numbers = {wm__array_number(array)});
    wm_data *data = wm_array_to_data(array);
    const bool is_stored = data && wm__keep_in_flow(flow, wm__store_dataset(flow, dataset, data));
    wm_data_destroy(data);
    return is_stored;
}
