/* Finds a rank's own twins of the arrays and kernels that a flow's calls name by number. See
 * engine/run/flows/main_calls.h. */
#ifndef WM_ARRAY_MAIN_CALLS_H
#define WM_ARRAY_MAIN_CALLS_H

#include "array/queue.h"
#include "engine/run/flows/main_calls.h"

/* The first three accept NULL. */

static inline wm_engine *wm__engine_of_queue(const wm_queue *queue) {
    return queue ? queue->engine : NULL;
}

static inline wm_engine *wm__engine_of_array(const wm_array *array) {
    return array ? array->queue->engine : NULL;
}

static inline uint64_t wm__array_number(const wm_array *array) {
    return array ? array->number : 0;
}

static inline wm_array *wm__twin_array(wm_flow *flow, uint64_t number) {
    if (flow->queue)
        WM__FOR (array, flow->queue->arrays)
            if ((*array)->number == number)
                return *array;
    return NULL;
}

static inline wm_kernel *wm__twin_kernel(wm_flow *flow, uint64_t index) {
    const wm_queue *queue = flow->queue;
    return queue && index < WM__SIZE(queue->kernels) ? queue->kernels.items[index] : NULL;
}

#endif
