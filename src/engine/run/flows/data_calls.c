/* The functions on data that the ranks of a flow must call together. */
#include "engine/data/data.h"
#include "engine/run/flows/main_calls.h"
#include "engine/run/flows/replay.h"

#include <stdlib.h>

static void repeat_destroy(wm_flow *flow, const wm__main_call *call) {
    wm_data_destroy(wm__twin_data(flow, call->numbers[0], true));
}

void wm_data_destroy(wm_data *data) {
    WM__MAIN_CALL(data && data->number_in_main ? data->engine : NULL, repeat_destroy,
                  .numbers = {data ? data->number_in_main : 0});
    wm__release_data(data);
}

static void repeat_get_values(wm_flow *flow, const wm__main_call *call) {
    const wm_data *twin = wm__twin_data(flow, call->numbers[2], false);
    void *values = wm__allocate_result(flow, call->numbers[0], call->numbers[1]);
    // Rank 0 gets the same status, and main.c decides what follows from it.
    if (twin && values)
        (void)wm_data_get_values(twin, values, call->numbers[0], call->numbers[1]);
    free(values);
}

wm_status wm_data_get_values(const wm_data *data, void *values, size_t size, uint64_t count) {
    WM__MAIN_CALL(data->engine, repeat_get_values, .numbers = {size, count, data->number_in_main});
    if (call_scope.status != WM_OK)
        return wm__fail(call_scope.status, "the flow has failed");
    return wm__get_flow_values(data->flow, data, values, size, count);
}
