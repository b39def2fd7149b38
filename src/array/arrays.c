/* Making arrays, and copying between them and the program's memory. */
#include "array/main_calls.h"
#include "array/queue.h"
#include "engine/run/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { CHUNKS_PER_BUDGET = 32 };
#define MOST_ARRAY_BYTES 0x1p50
// So that several workers share one chunk's copying.
#define MOST_MOVE_BYTES (32 * WM__MIB)

wm_status wm__check_array(wm_type type, wm_shape shape) {
    char sizes[WM__SHAPE_BYTES];
    if (type < WM_INT8 || type > WM_FLOAT64)
        return wm__fail(WM_EARGUMENT, "an array needs a type, from WM_INT8 to WM_FLOAT64");
    if (shape.dimensions < 1 || shape.dimensions > WM__AXES)
        return wm__fail(WM_EARGUMENT, "an array has 1 to 3 dimensions, not %d", shape.dimensions);
    double bytes = wm__element_types[type].as.bytes;
    for (int d = 0; d < shape.dimensions; d++)
        bytes *= shape.size[d] < 0 ? 2 * MOST_ARRAY_BYTES : (double)wm__greater(shape.size[d], 1);
    return bytes <= MOST_ARRAY_BYTES
               ? WM_OK
               : wm__fail(WM_EARGUMENT,
                          "an array cannot have the shape (%s); sizes are from 0, and the whole "
                          "is up to 1 PiB",
                          wm__print_numbers(shape.size, shape.dimensions, sizes));
}

wm_array *wm__new_array(wm_queue *queue, wm_type type, wm_shape shape, const char *distribution) {
    wm_array *array = NULL;
    if (!wm__keep(queue, wm__check_array(type, shape)) ||
        !wm__keep(queue, wm__allocated((array = malloc(sizeof *array)) != NULL))) {
        free(array);
        return NULL;
    }
    *array = (wm_array){queue,
                        1,
                        type,
                        wm__element_types[type].as.bytes,
                        .shape.dimensions = shape.dimensions,
                        .whole.to = {1, 1, 1},
                        .number = ++queue->handles};
    for (int d = 0; d < shape.dimensions; d++)
        array->whole.to[wm__first_axis(array) + d] = array->shape.size[d] = shape.size[d];
    const wm__layout_limits limits = {queue->rank_info.ranks,
                                      queue->agreed.budget / CHUNKS_PER_BUDGET};
    if (wm__keep(queue, wm__lay_out(array, distribution, limits)) &&
        wm__keep(queue, wm__allocated(WM__PUSH(queue->arrays, array)))) {
        wm__add_saved(queue->flow, &wm__saved_array, array);
        return array;
    }
    wm__release_array(array);
    return NULL;
}

static void repeat_create(wm_flow *flow, const wm__main_call *call) {
    wm_array_create(wm_flow_queue(flow), (wm_type)call->numbers[0], call->shape, call->texts[0]);
}

wm_array *wm_array_create(wm_queue *queue, wm_type type, wm_shape shape, const char *distribution) {
    WM__MAIN_CALL(wm__engine_of_queue(queue), repeat_create, .texts = {distribution},
                  .numbers = {type}, .shape = shape);
    wm__replays_on(queue, __func__, call_scope.call);
    return wm__use(queue) ? wm__new_array(queue, type, shape, distribution) : NULL;
}

static void repeat_destroy(wm_flow *flow, const wm__main_call *call) {
    wm_array_destroy(wm__twin_array(flow, call->numbers[0]));
}

void wm_array_destroy(wm_array *array) {
    WM__MAIN_CALL(wm__engine_of_array(array), repeat_destroy, .numbers = {wm__array_number(array)});
    if (!array)
        return;
    wm_queue *queue = array->queue;
    wm_array **found = queue->arrays.items;
    while (*found != array)
        found++;
    *found = WM__POP(queue->arrays);
    wm__forget_saved(queue->flow, array);
    wm__release_array(array);
}

wm_type wm_array_type(const wm_array *array) {
    return array ? array->type : WM_AS_STORED;
}

wm_shape wm_array_shape(const wm_array *array) {
    return array ? array->shape : (wm_shape){0};
}

// ---- Copying ----

// Plans filling a box, on the ranks that have it.
static void plan_writing(wm__work *work, wm_array *array, const wm__box *box, wm__end from) {
    const int index = wm__add_operand(work, array);
    work->operands[index].is_written = true;
    work->operands[index].replaced = *box;
    WM__EACH_CHUNK (chunk, array, box) {
        const wm__box own = wm__overlap(&chunk->core, box);
        if (wm__rank_has(array->queue->rank_info.rank, chunk))
            WM__EACH_SLICE (slice, &own, MOST_MOVE_BYTES / array->element_bytes)
                wm__plan_move(work, (wm__move){index, slice, from, wm__in_chunk(chunk)});
    }
}

// Copies of a reduction may differ by rounding. All get rank 0's, so that they decide alike.
static void plan_collecting(wm__work *work, const wm__place *to, unsigned rank, bool sends) {
    const wm_array *array = work->operands->array;
    const wm__rank_info rank_info = work->queue->rank_info;
    const wm__end here = {WM__IN_PLACE, .at.place = *to};
    WM__EACH_CHUNK (chunk, array, &to->box) {
        const wm__box own = wm__overlap(&chunk->core, &to->box);
        const bool is_here = (chunk->owner == WM__EVERY_RANK ? 0 : chunk->owner) == rank_info.rank;
        WM__EACH_SLICE (slice, &own, MOST_MOVE_BYTES / array->element_bytes) {
            for (unsigned each = 0; sends && is_here && each < rank_info.ranks; each++)
                if (each != rank_info.rank && (each == rank || rank == WM__EVERY_RANK))
                    wm__plan_move(
                        work, (wm__move){0, slice, wm__in_chunk(chunk), wm__by_message(each, 0)});
            if (!sends && (rank == rank_info.rank || rank == WM__EVERY_RANK))
                wm__plan_move(work, (wm__move){0, slice,
                                               is_here ? wm__in_chunk(chunk) : wm__by_message(0, 0),
                                               here});
        }
    }
}

// Brings the place's box to the host's memory of one rank, or of WM__EVERY_RANK, and waits.
static bool collect(wm_array *array, const wm__place *to, unsigned rank) {
    wm__work *work = wm__use(array->queue) ? wm__begin_work_on(array->queue) : NULL;
    if (work) {
        wm__add_operand(work, array);
        plan_collecting(work, to, rank, true);
        plan_collecting(work, to, rank, false);
        wm__submit(work, WM_OK);
    }
    return wm__finish(array->queue);
}

// Each slice is taken within the next one's work, so that all ranks learn of a failure.
void wm__collect_slices(wm_array *array, bool is_journaled,
                        wm_status (*take)(void *context, char *elements, size_t size),
                        void *context) {
    wm_queue *queue = array->queue;
    wm_flow *flow = is_journaled ? queue->flow : NULL;
    const bool is_replayed = wm__is_replaying(flow);
    const uint64_t most =
        wm__min(queue->agreed.budget / 16, 64 * WM__MIB) / array->element_bytes + 1;
    const bool takes = !queue->rank_info.rank;
    char *elements =
        malloc(takes ? wm__min(most, wm__volume(&array->whole) + 1) * array->element_bytes : 1);
    wm__keep(queue, wm__allocated(elements));
    WM__EACH_SLICE (slice, &array->whole, most) {
        const size_t size = wm__volume(&slice) * array->element_bytes;
        if (!(is_replayed || collect(array, &(wm__place){elements, slice, false}, 0)) ||
            !wm__use(queue) || !wm__answer(flow, takes ? elements : NULL, size) ||
            (takes && !wm__keep(queue, take(context, elements, size))))
            break;
    }
    free(elements);
}

bool wm__fill_array(wm_array *array,
                    wm_status (*supply)(void *context, const wm__box *box, char *elements),
                    void *context) {
    wm__work *work = wm__use(array->queue) ? wm__begin_work_on(array->queue) : NULL;
    if (work) {
        work->supply = supply;
        work->context = context;
        plan_writing(work, array, &array->whole, (wm__end){WM__SUPPLIED, .rank = 0});
        wm__submit(work, WM_OK);
    }
    return wm__finish(array->queue);
}

static wm_status find_rows(const wm_array *array, int64_t first, size_t size, wm__box *rows) {
    const int axis = wm__first_axis(array);
    const int64_t count = array->whole.to[axis];
    *rows = array->whole;
    rows->to[axis] = 1;
    const uint64_t row_bytes = wm__volume(rows) * array->element_bytes;
    const uint64_t wanted = row_bytes ? size / row_bytes : 0;
    if (wanted * row_bytes != size || first < 0 || first > count ||
        wanted > (uint64_t)(count - first))
        return wm__fail(WM_EARGUMENT,
                        "%zu bytes from row %" PRId64 " on are not whole rows of this array, which "
                        "has %" PRId64 " of %" PRIu64 " bytes",
                        size, first, count, row_bytes);
    rows->from[axis] = first;
    rows->to[axis] = first + (int64_t)wanted;
    return WM_OK;
}

static void repeat_put(wm_flow *flow, const wm__main_call *call) {
    wm_array_put(wm__twin_array(flow, call->numbers[0]), (int64_t)call->numbers[1], call->bytes,
                 call->size);
}

bool wm_array_put(wm_array *array, int64_t first_row, const void *values, size_t size) {
    WM__MAIN_CALL(wm__engine_of_array(array), repeat_put,
                  .numbers = {wm__array_number(array), (uint64_t)first_row}, .bytes = values,
                  .size = size);
    wm__end from = {WM__IN_PLACE, .at.place.at = (char *)values};
    wm_queue *queue = array ? array->queue : NULL;
    wm__work *work;
    if (!wm__replays_on(queue, __func__, call_scope.call) && wm__use(queue) &&
        wm__keep(queue, find_rows(array, first_row, size, &from.at.place.box)) &&
        (work = wm__begin_work_on(queue))) {
        plan_writing(work, array, &from.at.place.box, from);
        wm__submit(work, WM_OK);
    }
    return wm__finish(queue);
}

static void repeat_get(wm_flow *flow, const wm__main_call *call) {
    void *values = wm__allocate_result(flow, call->numbers[2], 1);
    if (values)
        wm_array_get(wm__twin_array(flow, call->numbers[0]), (int64_t)call->numbers[1], values,
                     call->numbers[2]);
    free(values);
}

bool wm_array_get(wm_array *array, int64_t first_row, void *values, size_t size) {
    WM__MAIN_CALL(wm__engine_of_array(array), repeat_get,
                  .numbers = {wm__array_number(array), (uint64_t)first_row, size});
    wm__place to = {.at = values};
    if (array && wm__use(array->queue))
        wm__keep(array->queue, find_rows(array, first_row, size, &to.box));
    const bool has = array &&
                     (wm__replays_on(array->queue, __func__, call_scope.call)
                          ? wm__finish(array->queue)
                          : collect(array, &to, WM__EVERY_RANK)) &&
                     wm__answer(array->queue->flow, values, size);
    if (!has && size)
        memset(values, 0, size);
    return has;
}
