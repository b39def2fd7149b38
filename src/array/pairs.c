/* Between arrays and jobs' datasets. Each way is a launch with a thread for each row, whose pieces
 * are the dataset's batches. */
#include "array/main_calls.h"
#include "array/queue.h"
#include "base/hash.h"
#include "engine/data/data.h"
#include "engine/run/budgets.h"
#include "engine/run/typed_values.h"

#include <inttypes.h>
#include <string.h>

#define MOST_BATCH_BYTES (64 * WM__MIB)

// Thread i has row i.
static wm__work *begin_rows(wm_array *array, wm__mode mode, wm_data *data) {
    wm__work *work = wm__begin_work_on(array->queue);
    if (!work)
        return NULL;
    const int first = wm__first_axis(array);
    wm__access_range *range = &work->ranges[work->nranges++];
    wm__operand *operand = &work->operands[wm__add_operand(work, array)];
    operand->is_read = mode == WM__READS;
    operand->is_written = !operand->is_read;
    operand->replaced = operand->is_written ? array->whole : (wm__box){0};
    work->grid = (wm__grid){{array->whole.to[first], 1, 1}, {1, 1, 1}, false};
    work->context = data;
    range->mode = mode;
    for (int axis = 0; axis < WM__AXES; axis++)
        range->to[axis].constant = array->whole.to[axis];
    range->from[first] = (wm__linear){0, {1}, {1}};
    range->to[first] = (wm__linear){1, {1}, {1}};
    const uint64_t pair_bytes =
        wm__pair_bytes(sizeof(uint64_t), data->type.value_bytes) + sizeof(uint64_t);
    work->most_threads =
        wm__min(array->queue->agreed.budget / 32, MOST_BATCH_BYTES) / pair_bytes + 1;
    return work;
}

static wm_status convert_rows(wm__array_worker *worker, const wm__task *task,
                              const wm__place *place, wm__kernel kernel, wm__batch_view pairs) {
    const wm__box *box = &task->shares->needed;
    const uint32_t element_bytes = task->work->operands->array->element_bytes;
    const wm__pack_rows_args args = {wm__rows_of(place, box, element_bytes), element_bytes,
                                     ((const wm_data *)task->work->context)->type.value_bytes,
                                     pairs, (uint64_t)task->piece->threads.from[0]};
    return wm__run_kernel(worker, kernel, wm__volume(box), &args);
}

// ---- To a dataset ----

// To the spill's block, or without one to disk.
static wm_status move_down(wm__array_worker *worker, wm_data *data, const char *from,
                           uint64_t bytes, wm__spill *spill) {
    wm__spill_writer writer;
    WM__TRY(spill->block.at
                ? WM_OK
                : wm__disk_reserve(&data->disk, &worker->data_writer, bytes, false, spill));
    wm__spill_begin(&writer, spill);
    worker->queue->counts[WM__BYTES_DOWN] += bytes;
    WM__TRY(worker->queue->device->backend->download(worker->lane, from, bytes, wm__spill_write,
                                                     &writer));
    return wm__spill_end(&writer);
}

// As a run would: on the device while the budget for datasets lasts, then the host, then the disk.
static wm__tier choose_tier(wm_queue *queue, wm__batch *batch) {
    wm__device *devices[] = {&queue->engine->gpu, &queue->engine->cpu};
    for (int tier = (int)wm__max(!wm__is_on_gpu(queue), wm__highest_tier(queue->exec));
         tier < WM__ON_DISK; tier++)
        if (wm__batch_take(&devices[tier]->datasets, batch->count, batch->bytes, batch) == WM_OK)
            return (wm__tier)tier;
    return WM__ON_DISK;
}

static wm_status pack(wm__array_worker *worker, const wm__task *task, const wm__place *places) {
    wm_data *data = task->work->context;
    wm__batch *batch = data->batches.items + (task->piece - task->work->pieces.items);
    const uint64_t sizes[] = {batch->bytes, (batch->count + 1) * sizeof(uint64_t)};
    wm__spill *spills[] = {&batch->pairs, &batch->offsets};
    batch->tier = choose_tier(worker->queue, batch);
    wm__block capacity[] = {batch->pairs.block, batch->offsets.block}, made[2] = {0};
    const bool stays = batch->tier == (wm__is_on_gpu(worker->queue) ? WM__ON_DEVICE : WM__ON_HOST);
    wm_status status = WM_OK;
    for (int i = 0; i < 2 && status == WM_OK && !stays; i++)
        status = wm__take_room(worker, sizes[i], &made[i]);
    const wm__block *to = stays ? capacity : made;
    if (status == WM_OK)
        status = convert_rows(worker, task, places, wm__kernel_pack_rows,
                              (wm__batch_view){to[0].at, (const uint64_t *)to[1].at, batch->count});
    for (int i = 0; i < 2; i++) {
        if (status == WM_OK && !stays)
            status = move_down(worker, data, made[i].at, sizes[i], spills[i]);
        wm__give_back(&made[i]);
    }
    return status;
}

static wm_status list_batches(const wm__work *work, wm_data *data) {
    WM__FOR (piece, work->pieces) {
        const uint64_t count = (uint64_t)wm__width(&piece->threads, 0);
        const wm__batch batch = {.count = count,
                                 .bytes =
                                     count * wm__pair_bytes(sizeof count, data->type.value_bytes),
                                 .split = WM__SIZE(data->batches),
                                 .rank = piece->rank};
        WM__PUSH(data->batches, batch);
        data->count += batch.count;
        data->bytes += batch.bytes;
    }
    return wm__buffer_status(&data->batches.buffer);
}

static wm_status create_data(const wm_array *array, wm_data **data) {
    wm_queue *queue = array->queue;
    wm__box row = array->whole;
    row.to[wm__first_axis(array)] = 1;
    const uint64_t bytes = wm__volume(&row) * array->element_bytes;
    if (bytes < 1 || bytes > WM__MIB)
        return wm__fail(WM_EARGUMENT,
                        "a pair's value has 1 byte to 1 MiB, but a row of this array has %" PRIu64,
                        bytes);
    WM__TRY(wm__data_create(queue->engine, WM__PAIRS, "an array", data));
    (*data)->type.value_bytes = (uint32_t)bytes;
    (*data)->is_spread = queue->exec->comm;
    (*data)->disk.is_secret = queue->cache.disk.is_secret;
    wm__set_lasting_budgets(&queue->engine->cpu);
    wm__set_lasting_budgets(queue->device);
    for (unsigned i = 0; i < queue->nworkers; i++)
        queue->workers[i].data_writer = (wm__disk_writer){.folder = i};
    WM__TRY(wm__add_strings(&(*data)->disk.folders, &queue->cache.disk.folders));
    return wm__make_plain_type(WM__UNSIGNED_TYPE, sizeof(uint64_t), &(*data)->type.key);
}

static void repeat_to_data(wm_flow *flow, const wm__main_call *call) {
    wm__keep_twin_data(flow, wm_array_to_data(wm__twin_array(flow, call->numbers[0])));
}

wm_data *wm_array_to_data(wm_array *array) {
    WM__MAIN_CALL(wm__engine_of_array(array), repeat_to_data, .numbers = {wm__array_number(array)});
    wm_queue *queue = array ? array->queue : NULL;
    wm_data *data = NULL;
    wm__work *work;
    if (queue && !wm__replays_on(queue, __func__, call_scope.call) && wm__make_way(queue) &&
        (queue->leaves_room = true) && wm__use(queue) &&
        wm__keep(queue, create_data(array, &data)) && (work = begin_rows(array, WM__READS, data))) {
        work->run = pack;
        wm_status status = wm__cut(work);
        if (status == WM_OK && (status = list_batches(work, data)) == WM_OK)
            wm__plan_pieces(work);
        wm__submit(work, status);
    }
    if (!queue || !wm__finish(queue) || !wm__answer_data(queue->flow, &data)) {
        wm_data_destroy(data);
        return NULL;
    }
    if (data && queue->flow) {
        data->number_in_main = ++queue->handles;
        data->flow = queue->flow;
    }
    return data;
}

// ---- From a dataset ----

// The batch that has the row, which then counts from that one's first.
static const wm__batch *find_batch(const wm_data *data, uint64_t *row) {
    const wm__batch *batch = data->batches.items;
    for (; *row >= batch->count; batch++)
        *row -= batch->count;
    return batch;
}

static wm_status bring(wm__array_worker *worker, const wm__spill *spill, uint64_t from, uint64_t to,
                       wm__block *block) {
    const wm__box stored = {.to = {1, 1, (int64_t)to}},
                  box = {{0, 0, (int64_t)from}, {1, 1, (int64_t)to}};
    WM__TRY(wm__take_room(worker, to - from, block));
    return wm__read_saved(worker, spill, &stored, &box, 1, &(wm__place){block->at, box, true});
}

static wm_status unpack(wm__array_worker *worker, const wm__task *task, const wm__place *places) {
    uint64_t first = (uint64_t)task->piece->threads.from[0], edges[2] = {0};
    const uint64_t count = (uint64_t)wm__width(&task->piece->threads, 0), word = sizeof *edges;
    const wm__batch *batch = find_batch(task->work->context, &first);
    if (batch->tier == (wm__is_on_gpu(worker->queue) ? WM__ON_DEVICE : WM__ON_HOST))
        return convert_rows(worker, task, places, wm__kernel_unpack_rows,
                            (wm__batch_view){batch->pairs.block.at,
                                             (const uint64_t *)batch->offsets.block.at + first,
                                             count});
    wm__block pairs = {0}, offsets = {0};
    for (uint64_t i = 0; i < 2; i++)
        WM__TRY(wm__spill_read(&batch->offsets, (first + i * count) * word, &edges[i], word, NULL));
    wm_status status = bring(worker, &batch->pairs, edges[0], edges[1], &pairs);
    if (status == WM_OK)
        status = bring(worker, &batch->offsets, first * word, (first + count + 1) * word, &offsets);
    if (status == WM_OK)
        status = convert_rows(worker, task, places, wm__kernel_unpack_rows,
                              (wm__batch_view){(const char *)((uintptr_t)pairs.at - edges[0]),
                                               (const uint64_t *)offsets.at, count});
    wm__give_back(&pairs);
    wm__give_back(&offsets);
    return status;
}

// Data that is not spread is whole on every rank, and rank 0's serves.
static wm_status cut_batches(wm__work *work, const wm_data *data) {
    int64_t row = 0;
    WM__FOR (batch, data->batches) {
        for (const int64_t end = row + (int64_t)batch->count; row < end;) {
            const wm__grid_piece piece = {
                {{row}, {wm__lesser(row + (int64_t)work->most_threads, end), 1, 1}},
                data->is_spread ? batch->rank : 0};
            WM__PUSH(work->pieces, piece);
            row = piece.threads.to[0];
        }
    }
    WM__TRY(wm__buffer_status(&work->pieces.buffer));
    wm__plan_pieces(work);
    return WM_OK;
}

static wm_status find_shape(const wm_queue *queue, const wm_data *data, wm_type type,
                            wm_shape *shape) {
    WM__TRY(wm__check_array(type, WM_SHAPE(0)));
    const uint32_t element_bytes = wm__element_types[type].as.bytes;
    if (!data || data->engine != queue->engine)
        return wm__fail(WM_EARGUMENT, "an array is made from data of its queue's engine");
    const uint32_t bytes = data->type.value_bytes;
    if (data->kind != WM__PAIRS || bytes == WM__VARYING_BYTES || !bytes || bytes % element_bytes)
        return wm__fail(WM_EARGUMENT,
                        "%s has no values that are whole elements of %s; collect pairs whose value "
                        "is one, or an array of them",
                        data->name, wm__element_types[type].name);
    const wm__parameter_type as = wm__element_types[type].as;
    const char kind = as.is_float ? 'f' : as.is_signed ? 'i' : 'u';
    WM__TRY(wm__check_has_field(data, (wm_value_field){kind, as.bytes, 0, 1}));
    *shape = (wm_shape){1 + (bytes > element_bytes), {(int64_t)data->count, bytes / element_bytes}};
    return WM_OK;
}

static void repeat_from_data(wm_flow *flow, const wm__main_call *call) {
    wm_array_from_data(wm_flow_queue(flow), wm__twin_data(flow, call->numbers[0], false),
                       (wm_type)call->numbers[1], call->texts[0]);
}

wm_array *wm_array_from_data(wm_queue *queue, wm_data *data, wm_type type,
                             const char *distribution) {
    WM__MAIN_CALL(wm__engine_of_queue(queue), repeat_from_data, .texts = {distribution},
                  .numbers = {data ? data->number_in_main : 0, type});
    wm_array *array = NULL;
    wm_shape shape = {0};
    wm__work *work;
    const uint64_t facts[] = {wm__saved_number(queue ? queue->flow : NULL, data), type};
    const bool is_replayed =
        queue && wm__replays(queue->flow, __func__, wm__hash(facts, sizeof facts, 0), NULL);
    if (wm__use(queue) && wm__keep(queue, find_shape(queue, data, type, &shape)) &&
        (array = wm__new_array(queue, type, shape, distribution)) && !is_replayed &&
        (work = begin_rows(array, WM__WRITES, data))) {
        work->run = unpack;
        wm__submit(work, cut_batches(work, data));
    }
    return wm__finish(queue) ? array : NULL;
}
