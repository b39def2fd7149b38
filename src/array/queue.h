/* A queue: what the files of src/array share.
 *
 * The program's thread plans each call into tasks. Workers take those in order, each waiting for
 * its turn at the chunks that it uses. So while one computes, the next ones copy. */
#ifndef WM_ARRAY_QUEUE_H
#define WM_ARRAY_QUEUE_H

#include "array/work.h"
#include "compile/kernels.h"
#include "engine/run/flows/main_calls.h"
#include "engine/run/flows/replay.h"

enum {
    WM__LAUNCHES,
    WM__PIECES,
    WM__BYTES_UP,
    WM__BYTES_DOWN,
    WM__BYTES_WITHIN,
    WM__BYTES_TO_DISK,
    WM__BYTES_SENT,
    WM__ARRAY_COUNTS
};

extern const char *const wm__array_count_names[WM__ARRAY_COUNTS];

struct wm_queue {
    wm_engine *engine;
    wm_run *run;    /* For its settings, keys and communicator: the flow's, or one of its own. */
    wm_flow *flow;  /* Or NULL. */
    wm__exec *exec; /* The run's. */
    wm__rank_info rank_info;
    bool checks, is_started, is_busy, leaves_room;
    wm_status status; /* Unless it has a flow. */
    char error[WM__ERROR_BYTES];
    wm__jobs files;
    WM__ARRAY(wm_kernel *) kernels;
    WM__ARRAY(wm_array *) arrays;
    uint64_t works;
    uint64_t handles; /* How many arrays and data it has made, which numbers them. */

    /* Fixed once it has started. */
    wm__device *device;
    uint64_t budget, staging_bytes;
    struct {
        uint64_t budget, side_by_side;
    } agreed; /* The least of any rank. */
    wm__array_worker *workers;
    unsigned nworkers;

    wm__chunk_cache cache;
    uint64_t lent_bytes[2]; /* What it has told the CPU and the GPU that it holds. */
    wm__inbox inbox;
    pthread_mutex_t combine_lock;
    atomic_uint_fast64_t counts[WM__ARRAY_COUNTS];

    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t has_task, has_room;
    wm__task *first, **end;
    uint64_t tasks, pending;
    unsigned running;
    bool is_closing;
    atomic_uint_fast64_t failed_task; /* The earliest, or WM__UNSET. Those before it go on. */
    wm_status failure;
    char failure_error[WM__ERROR_BYTES];
};

struct wm_kernel {
    wm_queue *queue;
    uint64_t index; /* Among the queue's. */
    wm_job *file;
    wm__kernel_source source;
    void *program;
    int64_t block[WM__AXES];
};

static inline bool wm__is_on_gpu(const wm_queue *queue) {
    return queue->device == &queue->engine->gpu;
}

/* ---- queue.c ---- */

bool wm__begin_call(wm_queue *queue);

/* Begins a call. False if the queue has failed, or is NULL. */
static inline bool wm__use(wm_queue *queue) {
    return queue && wm__begin_call(queue);
}

static inline bool wm__keep_in_queue(wm_queue *queue, wm_status status) {
    if (queue->flow)
        return wm__keep_in_flow(queue->flow, status);
    if (queue->status == WM_OK && (queue->status = status) != WM_OK)
        strcpy(queue->error, wm_last_error());
    return queue->status == WM_OK;
}

/* Keeps the first failure. True if there is none. */
static inline bool wm__keep(wm_queue *queue, wm_status status) {
    return wm__keep_in_queue(queue, status) && status == WM_OK;
}

/* Waits for all ranks' tasks. Every rank calls it, also after a failure. */
bool wm__finish(wm_queue *queue);
/* After that, leaves half of the device's memory to jobs. */
bool wm__make_way(wm_queue *queue);

/* ---- chunks.c ---- */

void wm__release_array(wm_array *array);

/* ---- memory.c ---- */

/* Settles the budgets and the number of workers, with all ranks. */
wm_status wm__open_chunk_cache(wm_queue *queue);
void wm__close_chunk_cache(wm_queue *queue);
/* Gives it what jobs do not hold. With `presses`, they first free what they only keep. */
void wm__fit_chunk_cache(wm_queue *queue, bool presses);
/* Tells the engine what it holds, for the jobs to leave. */
void wm__lend(wm_queue *queue, bool holds);

/* ---- workers.c ---- */

wm_status wm__start_array_workers(wm_queue *queue);
void wm__stop_array_workers(wm_queue *queue);
/* Waits for this rank's tasks, and gives their failure. With `cancels`, no more begin. */
wm_status wm__wait_for_tasks(wm_queue *queue, bool cancels);

/* Whether the next work would have to wait for earlier ones. */
bool wm__is_crowded(wm_queue *queue);
/* NULL after a failure, which the queue keeps. */
wm__work *wm__begin_work_on(wm_queue *queue);
/* Returns its index among the work's operands. */
int wm__add_operand(wm__work *work, wm_array *array);
/* Gives its tasks to the queue, unless planning them has failed. Either way, it takes the work. */
bool wm__submit(wm__work *work, wm_status status);

/* ---- arrays.c ---- */

wm_status wm__check_array(wm_type type, wm_shape shape);
/* In a call that has begun. */
wm_array *wm__new_array(wm_queue *queue, wm_type type, wm_shape shape, const char *distribution);

/* Gives rank 0 all the elements in order, a slice at a time. With `is_journaled`, a replay gives
 * them too. */
void wm__collect_slices(wm_array *array, bool is_journaled,
                        wm_status (*take)(void *context, char *elements, size_t size),
                        void *context);
/* Each rank asks for the boxes of its own chunks. It waits. */
bool wm__fill_array(wm_array *array,
                    wm_status (*supply)(void *context, const wm__box *box, char *elements),
                    void *context);

/* ---- saved.c ---- */

extern const wm__saved_kind wm__saved_array;
/* wm__replays, for a public function. Accepts NULL. */
bool wm__replays_on(wm_queue *queue, const char *what, const wm__main_call *call);

/* ---- kernels.c ---- */

/* The `run` of a work whose context is a kernel. */
wm_status wm__call_kernel(wm__array_worker *worker, const wm__task *task, const wm__place *places);

#endif
