#include "array/copies.h"

#include "array/queue.h"

#include <string.h>

wm_status wm__open_staging_buffer(wm__array_worker *worker) {
    const wm__device *device = worker->queue->device;
    return worker->staging_buffer
               ? WM_OK
               : device->backend->pinned->allocate(device->handle, worker->queue->staging_bytes,
                                                   (void **)&worker->staging_buffer);
}

wm_status wm__release_worker_stream(wm__array_worker *worker, wm_status status) {
    char error[WM__ERROR_BYTES];
    if (status == WM_OK)
        return worker->queue->device->backend->release_stream(worker->lane);
    strcpy(error, wm_last_error());
    worker->queue->device->backend->release_stream(worker->lane);
    return wm__fail(status, "%s", error);
}

wm_status wm__run_kernel(wm__array_worker *worker, wm__kernel kernel, uint64_t count,
                         const void *args) {
    const wm__backend *backend = worker->queue->device->backend;
    wm_status status = backend->acquire_stream(worker->lane);
    return wm__release_worker_stream(
        worker, status == WM_OK ? backend->launch(worker->lane, kernel, count, args) : status);
}

wm_status wm__copy_box(wm__array_worker *worker, const wm__place *from, const wm__box *box,
                       uint32_t element_bytes, const wm__place *to) {
    WM__DOING(from->is_on_device != to->is_on_device && wm__is_on_gpu(worker->queue)
                  ? WM__COPYING
                  : WM__ARRANGING);
    const wm__backend *backend = worker->queue->device->backend;
    wm__rows source = wm__rows_of(from, box, element_bytes);
    wm__rows target = wm__rows_of(to, box, element_bytes);
    wm__join_rows(&source, &target);
    if (from->is_on_device != to->is_on_device) {
        worker->queue->counts[to->is_on_device ? WM__BYTES_UP : WM__BYTES_DOWN] +=
            wm__volume(box) * element_bytes;
        return backend->copy_rows(worker->lane, &target, &source,
                                  to->is_on_device ? WM__UP : WM__DOWN);
    }
    if (!to->is_on_device)
        return wm__cpu_backend.copy_rows(NULL, &target, &source, WM__WITHIN);
    worker->queue->counts[WM__BYTES_WITHIN] += wm__volume(box) * element_bytes;
    wm_status status = backend->acquire_stream(worker->lane);
    return wm__release_worker_stream(
        worker,
        status == WM_OK ? backend->copy_rows(worker->lane, &target, &source, WM__WITHIN) : status);
}

wm_status wm__supply_box(wm__array_worker *worker, wm__supply *supply, void *context,
                         const wm__box *box, uint32_t element_bytes, const wm__place *to) {
    WM__TRY(wm__open_staging_buffer(worker));
    WM__EACH_SLICE (slice, box, worker->queue->staging_bytes / element_bytes) {
        WM__TRY(supply(context, &slice, worker->staging_buffer));
        WM__TRY(wm__copy_box(worker, &(wm__place){worker->staging_buffer, slice, false}, &slice,
                             element_bytes, to));
    }
    return WM_OK;
}

static wm_status supply_bits(void *context, const wm__box *box, char *elements) {
    wm__fill_elements_args args = *(const wm__fill_elements_args *)context;
    args.elements = elements;
    return wm__cpu_backend.launch(NULL, wm__kernel_fill_elements, wm__volume(box), &args);
}

wm_status wm__fill_box(wm__array_worker *worker, uint64_t bits, const wm__box *box,
                       uint32_t element_bytes, const wm__place *to) {
    const wm__backend *backend = worker->queue->device->backend;
    wm__fill_elements_args args = {to->at, bits, element_bytes};
    if (!to->is_on_device || !wm__holds(box, &to->box))
        return wm__supply_box(worker, supply_bits, &args, box, element_bytes, to);
    if (bits)
        return wm__run_kernel(worker, wm__kernel_fill_elements, wm__volume(box), &args);
    wm_status status = backend->acquire_stream(worker->lane);
    return wm__release_worker_stream(
        worker, status == WM_OK
                    ? backend->zero(worker->lane, to->at, wm__volume(box) * element_bytes)
                    : status);
}

typedef struct {
    const wm__spill *spill;
    const wm__box *stored;
    uint32_t element_bytes;
    wm__page_cache cache;
} on_disk;

static wm_status read_disk(void *context, uint64_t offset, char *to, size_t size) {
    on_disk *from = context;
    return wm__spill_read(from->spill, offset, to, size, &from->cache);
}

static wm_status supply_from_disk(void *context, const wm__box *box, char *elements) {
    on_disk *from = context;
    return wm__read_rows(from->stored, box, from->element_bytes, elements, read_disk, from);
}

wm_status wm__read_saved(wm__array_worker *worker, const wm__spill *saved, const wm__box *stored,
                         const wm__box *box, uint32_t element_bytes, const wm__place *to) {
    if (!saved->file)
        return wm__copy_box(worker, &(wm__place){saved->block.at, *stored, false}, box,
                            element_bytes, to);
    on_disk from = {saved, stored, element_bytes, .cache.file = NULL};
    return wm__supply_box(worker, supply_from_disk, &from, box, element_bytes, to);
}
