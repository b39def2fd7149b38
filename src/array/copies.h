/* A thread that runs tasks, and what it can do with boxes on its lane. Each waits for the device.
 */
#ifndef WM_ARRAY_COPIES_H
#define WM_ARRAY_COPIES_H

#include "array/box.h"
#include "base/threads.h"
#include "memory/spill.h"

#include <warpmill/array.h>

typedef struct wm__array_worker {
    wm_queue *queue;
    unsigned index;
    wm__thread thread;
    void *lane;
    char *staging_buffer; /* Host memory, for what cannot go straight between two places. */
    uint32_t *overflow;   /* On the device: see overflow.c. */
    wm__disk_writer writer, data_writer;
} wm__array_worker;

wm_status wm__open_staging_buffer(wm__array_worker *worker);

wm_status wm__copy_box(wm__array_worker *worker, const wm__place *from, const wm__box *box,
                       uint32_t element_bytes, const wm__place *to);
wm_status wm__fill_box(wm__array_worker *worker, uint64_t bits, const wm__box *box,
                       uint32_t element_bytes, const wm__place *to);
/* From a spill that holds the box `stored`. */
wm_status wm__read_saved(wm__array_worker *worker, const wm__spill *saved, const wm__box *stored,
                         const wm__box *box, uint32_t element_bytes, const wm__place *to);

/* Gives the elements of a box, one after another. It is no larger than a staging buffer. */
typedef wm_status wm__supply(void *context, const wm__box *box, char *elements);
wm_status wm__supply_box(wm__array_worker *worker, wm__supply *supply, void *context,
                         const wm__box *box, uint32_t element_bytes, const wm__place *to);

/* Runs one of the engine's kernels, and waits for it. */
wm_status wm__run_kernel(wm__array_worker *worker, wm__kernel kernel, uint64_t count,
                         const void *args);
/* Releases the stream, and keeps an earlier failure. */
wm_status wm__release_worker_stream(wm__array_worker *worker, wm_status status);

#endif
