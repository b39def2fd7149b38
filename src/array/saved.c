/* Arrays in a flow's checkpoint. Rank 0 stores all of one, and each rank loads its own chunks. */
#include "array/queue.h"
#include "engine/run/flows/replay.h"
#include "engine/run/run.h"

static uint64_t count_bytes(const void *thing) {
    const wm_array *array = thing;
    return array->is_written ? wm__volume(&array->whole) * array->element_bytes : 0;
}

static wm_status write_slice(void *pages, char *elements, size_t size) {
    return wm__spill_write(pages, elements, size);
}

static wm_status store(wm__checkpoint *checkpoint, void *thing, wm__buffer *places) {
    wm_array *array = thing;
    wm_queue *queue = array->queue;
    wm__stored stored = {0};
    wm__spill spill = {0};
    wm__spill_writer pages;
    if (!count_bytes(array))
        return WM_OK;
    if (!queue->rank_info.rank)
        WM__TRY(wm__begin_storing(checkpoint, &(wm__disk_writer){0}, count_bytes(array), &spill,
                                  &stored));
    wm__spill_begin(&pages, &spill);
    wm__collect_slices(array, false, write_slice, &pages);
    WM__TRY(wm__finish(queue) ? WM_OK : wm__flow_status(queue->flow));
    WM__TRY(queue->rank_info.rank ? WM_OK : wm__spill_end(&pages));
    WM__TRY(wm__broadcast(queue->exec->comm, &stored, sizeof stored));
    return wm__allocated(wm__append(places, &stored, sizeof stored));
}

static void keep(wm__checkpoint *checkpoint, const wm__buffer *places) {
    WM__EACH (const wm__stored, stored, *places)
        wm__keep_stored(checkpoint, *stored);
}

typedef struct {
    const wm_array *array;
    wm__spill spill;
} stored_array;

static wm_status read_elements(void *spill, uint64_t offset, char *to, size_t size) {
    return wm__spill_read(spill, offset, to, size, NULL);
}

static wm_status supply(void *context, const wm__box *box, char *elements) {
    stored_array *from = context;
    return wm__read_rows(&from->array->whole, box, from->array->element_bytes, elements,
                         read_elements, &from->spill);
}

static wm_status load(wm__checkpoint *checkpoint, const wm__buffer *places, void *thing) {
    wm_array *array = thing;
    stored_array from = {.array = array};
    if (!places->size)
        return WM_OK;
    WM__TRY(wm__open_stored(checkpoint, *(const wm__stored *)places->data, &from.spill));
    return wm__fill_array(array, supply, &from) ? WM_OK : wm__flow_status(array->queue->flow);
}

const wm__saved_kind wm__saved_array = {count_bytes, store, keep, load};

bool wm__replays_on(wm_queue *queue, const char *what, const wm__main_call *call) {
    return queue && wm__has_journal(queue->flow) &&
           wm__replays(queue->flow, what, wm__hash_call(call), NULL);
}
