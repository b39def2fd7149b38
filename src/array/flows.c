/* Arrays as a flow's datasets. */
#include "array/main_calls.h"
#include "array/queue.h"
#include "engine/run/run.h"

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
