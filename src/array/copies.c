#include "array/copies.h"

#include "array/queue.h"

#include <string.h>

wm_status wm__open_tray(wm__hand *hand) {
    const wm__device *device = hand->queue->device;
    return hand->tray ? WM_OK
                      : device->backend->pinned->allocate(device->handle, hand->queue->tray_bytes,
                                                          (void **)&hand->tray);
}

wm_status wm__end_step(wm__hand *hand, wm_status status) {
    char error[WM__ERROR_BYTES];
    if (status == WM_OK)
        return hand->queue->device->backend->leave(hand->lane);
    strcpy(error, wm_last_error());
    hand->queue->device->backend->leave(hand->lane);
    return wm__fail(status, "%s", error);
}

wm_status wm__run_kernel(wm__hand *hand, wm__kernel kernel, uint64_t count, const void *args) {
    const wm__backend *backend = hand->queue->device->backend;
    wm_status status = backend->enter(hand->lane);
    return wm__end_step(hand, status == WM_OK ? backend->launch(hand->lane, kernel, count, args)
                                              : status);
}

wm_status wm__copy_box(wm__hand *hand, const wm__place *from, const wm__box *box,
                       uint32_t element_bytes, const wm__place *to) {
    WM__DOING(from->is_on_device != to->is_on_device && wm__is_on_gpu(hand->queue) ? WM__COPYING
                                                                                   : WM__ARRANGING);
    const wm__backend *backend = hand->queue->device->backend;
    wm__rows source = wm__rows_of(from, box, element_bytes);
    wm__rows target = wm__rows_of(to, box, element_bytes);
    wm__join_rows(&source, &target);
    if (from->is_on_device != to->is_on_device) {
        hand->queue->counts[to->is_on_device ? WM__BYTES_UP : WM__BYTES_DOWN] +=
            wm__volume(box) * element_bytes;
        return backend->copy_rows(hand->lane, &target, &source,
                                  to->is_on_device ? WM__UP : WM__DOWN);
    }
    if (!to->is_on_device)
        return wm__cpu_backend.copy_rows(NULL, &target, &source, WM__WITHIN);
    hand->queue->counts[WM__BYTES_WITHIN] += wm__volume(box) * element_bytes;
    wm_status status = backend->enter(hand->lane);
    return wm__end_step(hand, status == WM_OK
                                  ? backend->copy_rows(hand->lane, &target, &source, WM__WITHIN)
                                  : status);
}

wm_status wm__supply_box(wm__hand *hand, wm__supply *supply, void *context, const wm__box *box,
                         uint32_t element_bytes, const wm__place *to) {
    WM__TRY(wm__open_tray(hand));
    WM__EACH_SLICE (slice, box, hand->queue->tray_bytes / element_bytes) {
        WM__TRY(supply(context, &slice, hand->tray));
        WM__TRY(
            wm__copy_box(hand, &(wm__place){hand->tray, slice, false}, &slice, element_bytes, to));
    }
    return WM_OK;
}

static wm_status supply_bits(void *context, const wm__box *box, char *elements) {
    wm__fill_elements_args args = *(const wm__fill_elements_args *)context;
    args.elements = elements;
    return wm__cpu_backend.launch(NULL, wm__kernel_fill_elements, wm__volume(box), &args);
}

wm_status wm__fill_box(wm__hand *hand, uint64_t bits, const wm__box *box, uint32_t element_bytes,
                       const wm__place *to) {
    const wm__backend *backend = hand->queue->device->backend;
    wm__fill_elements_args args = {to->at, bits, element_bytes};
    if (!to->is_on_device || !wm__holds(box, &to->box))
        return wm__supply_box(hand, supply_bits, &args, box, element_bytes, to);
    if (bits)
        return wm__run_kernel(hand, wm__kernel_fill_elements, wm__volume(box), &args);
    wm_status status = backend->enter(hand->lane);
    return wm__end_step(
        hand, status == WM_OK ? backend->zero(hand->lane, to->at, wm__volume(box) * element_bytes)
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

wm_status wm__read_saved(wm__hand *hand, const wm__spill *saved, const wm__box *stored,
                         const wm__box *box, uint32_t element_bytes, const wm__place *to) {
    if (!saved->file)
        return wm__copy_box(hand, &(wm__place){saved->block.at, *stored, false}, box, element_bytes,
                            to);
    on_disk from = {saved, stored, element_bytes, .cache.file = NULL};
    return wm__supply_box(hand, supply_from_disk, &from, box, element_bytes, to);
}
