/* Keeps the ranks of a flow to the calls that one main.c makes.
 *
 * Ranks that are threads would share its statics, its rand() and its output. So only rank 0 runs
 * main.c, and the others repeat each of its calls of the library. Ranks that are processes each run
 * main.c, and compare every call before they make it. */
#ifndef WM_ENGINE_RUN_FLOWS_MAIN_CALLS_H
#define WM_ENGINE_RUN_FLOWS_MAIN_CALLS_H

#include "engine/core/engine.h"

#include <warpmill/array.h>

typedef struct wm__main wm__main;

/* A call of a public function. */
typedef struct wm__main_call {
    const char *function;
    /* Makes it on another rank. */
    void (*repeat)(wm_flow *flow, const struct wm__main_call *call);
    const char *texts[2];     /* Either may be NULL. */
    const char *const *words; /* Or NULL. They end with NULL. */
    uint64_t numbers[4];
    wm_shape shape;
    const void *bytes;
    size_t size;
} wm__main_call;

/* Of its arguments. Journals store it. */
uint64_t wm__hash_call(const wm__main_call *call);

/* Runs main.c, or repeats rank 0's calls. A failure sticks to the flow. */
void wm__run_main(wm_flow *flow);

typedef struct {
    const wm__main_call *call;
    wm__main *main;   /* NULL unless main.c itself is making a call, on one of several ranks. */
    bool is_crowded;  /* Some rank has said so. */
    wm_status status; /* The flow's failure, after which the other ranks do not make the call. */
} wm__call_scope;

/* `engine` may be NULL. */
wm__call_scope wm__begin_main_call(wm_engine *engine, const wm__main_call *call, bool is_crowded);
void wm__end_main_call(const wm__call_scope *scope);

/* Starts each public function that changes a flow, or in which ranks meet. The call has the fields
 * that follow. */
#define WM__MAIN_CALL(engine, ...)                                                                 \
    __attribute__((cleanup(wm__end_main_call), unused)) const wm__call_scope call_scope =          \
        wm__begin_main_call(engine, &(wm__main_call){__func__, .repeat = __VA_ARGS__}, false)

/* Data that main.c holds has a number, which is the same for its twin on every rank. This gives a
 * follower's twin, or NULL. With `forgets`, the caller takes it over. */
wm_data *wm__twin_data(wm_flow *flow, uint64_t number, bool forgets);
/* Takes a twin, which may be NULL. */
void wm__keep_twin_data(wm_flow *flow, wm_data *data);

/* Memory for what a repeated call fetches, for free. NULL after a failure. */
void *wm__allocate_result(wm_flow *flow, uint64_t size, uint64_t count);

#endif
