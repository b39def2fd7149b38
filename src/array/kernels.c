/* Loading a kernel, and calling it for a piece. */
#include "array/main_calls.h"
#include "array/queue.h"
#include "compile/compilers.h"
#include "engine/call/crash.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_THREADS = 256, MOST_THREADS = 1024, MOST_DEPTH = 64, MOST_BLOCKS = 65535 };

static wm_status find_file(wm_queue *queue, const char *path, wm_job **file) {
    if (queue->flow)
        return wm__step_job(queue->exec->job, path, &queue->flow->macros, file);
    WM__TRY(wm_job_create(queue->engine, path, file));
    if (WM__PUSH(queue->files, *file))
        return WM_OK;
    wm_job_destroy(*file);
    return wm__fail_memory();
}

static wm_status load(wm_kernel *kernel, const char *path, const char *name) {
    WM__DOING(WM__STARTING);
    static const int64_t usual_blocks[][WM__AXES] = {{256, 1, 1}, {16, 16, 1}, {8, 8, 4}};
    const wm_queue *queue = kernel->queue;
    const wm__device *device = queue->device;
    wm__binary binary = {0};
    wm_job *file;
    WM__TRY(find_file(kernel->queue, path, &file));
    kernel->file = file;
    WM__TRY(wm__read_source(file));
    WM__TRY(wm__read_kernel(&file->source, name, &kernel->source));
    memcpy(kernel->block, usual_blocks[kernel->source.annotation.dimensions - 1],
           sizeof kernel->block);
    const wm__kernel_target target = {device->info.architecture, queue->checks,
                                      queue->engine->settings.debug};
    wm_status status = wm__compile_kernel(&file->source, &kernel->source, target, &binary);
    wm__job_code code = device->backend->compiler->code_of(&binary, status == WM_OK);
    code.is_kernel = true;
    if (status == WM_OK)
        status = device->backend->load(device->handle, &code, &kernel->program);
    wm__buffer_free(&binary.bytes);
    return status;
}

static void repeat_create(wm_flow *flow, const wm__main_call *call) {
    wm_kernel_create(wm_flow_queue(flow), call->texts[0], call->texts[1]);
}

wm_kernel *wm_kernel_create(wm_queue *queue, const char *path, const char *name) {
    WM__MAIN_CALL(wm__engine_of_queue(queue), repeat_create, .texts = {path, name});
    if (!wm__use(queue))
        return NULL;
    wm_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel || !WM__PUSH(queue->kernels, kernel)) {
        free(kernel);
        wm__keep(queue, wm__fail_memory());
        return NULL;
    }
    kernel->queue = queue;
    kernel->index = WM__SIZE(queue->kernels) - 1;
    return wm__keep(queue, load(kernel, path, name)) ? kernel : NULL;
}

static wm_status set_block(wm_kernel *kernel, wm_shape block) {
    int64_t sizes[WM__AXES] = {1, 1, 1};
    bool fits = block.dimensions == kernel->source.annotation.dimensions;
    for (int d = 0; fits && d < block.dimensions; d++)
        fits = (sizes[d] = block.size[d]) >= 1 && sizes[d] <= MOST_THREADS;
    if (!fits || sizes[0] * sizes[1] * sizes[2] > MOST_THREADS || sizes[2] > MOST_DEPTH)
        return wm__fail(WM_EARGUMENT,
                        "a block has the grid's %d dimensions and 1 to %d threads, with up to %d "
                        "in a third dimension",
                        kernel->source.annotation.dimensions, MOST_THREADS, MOST_DEPTH);
    memcpy(kernel->block, sizes, sizeof sizes);
    return WM_OK;
}

static void repeat_set_block(wm_flow *flow, const wm__main_call *call) {
    wm_kernel_set_block(wm__twin_kernel(flow, call->numbers[0]), call->shape);
}

bool wm_kernel_set_block(wm_kernel *kernel, wm_shape block) {
    WM__MAIN_CALL(kernel ? kernel->queue->engine : NULL, repeat_set_block,
                  .numbers = {kernel ? kernel->index : 0}, .shape = block);
    return kernel && wm__use(kernel->queue) &&
           wm__keep(kernel->queue, wm__blame_kernel(&kernel->source, set_block(kernel, block)));
}

// ---- Calling ----

static void point_at_places(const wm__work *work, const wm__place *places, wm__kernel_args *args) {
    const wm__annotation *annotation = &((const wm_kernel *)work->context)->source.annotation;
    for (int i = 0; i < annotation->nparameters; i++) {
        if (!annotation->parameters[i].is_array)
            continue;
        const wm__place *place = &places[work->operand_of[i]];
        const uint32_t element_bytes = work->operands[work->operand_of[i]].array->element_bytes;
        const wm__rows rows = wm__rows_of(place, &(wm__box){0}, element_bytes);
        args->arguments[i].as.origin = (uintptr_t)rows.first;
        for (int axis = 0; axis < WM__AXES - 1; axis++)
            args->arguments[i].strides[axis] = (int64_t)(rows.pitches[axis] / element_bytes);
    }
}

// For each of CUDA's x, y and z: the grid's dimension there, and how many threads a block has.
static void shape_blocks(const wm__work *work, const wm__box *piece, int dimensions[WM__AXES],
                         unsigned threads[WM__AXES]) {
    const wm__kernel_source *source = &((const wm_kernel *)work->context)->source;
    const int count = source->annotation.dimensions;
    for (int i = 0, left = USUAL_THREADS; i < WM__AXES; left /= (int)threads[i++]) {
        const int d = dimensions[i] = source->is_cuda || i >= count ? i : count - 1 - i;
        threads[i] = source->is_cuda ? (unsigned)work->grid.block[d] : 1;
        while (!source->is_cuda &&
               threads[i] <
                   wm__lesser(wm__width(piece, d), i == 2 ? wm__lesser(left, MOST_DEPTH) : left))
            threads[i] *= 2;
    }
}

// Finding its place costs a thread as much as a small kernel's call, so where there are threads to
// spare each makes several calls.
static uint32_t choose_turns(const wm__kernel_source *source, const wm__box *piece) {
    enum { AMPLE_THREADS = 1 << 23, MOST_TURNS = 4 };
    return source->is_cuda ? 1
                           : (uint32_t)wm__min(wm__volume(piece) / AMPLE_THREADS + 1, MOST_TURNS);
}

// A GPU takes only so many blocks in y and z at once.
static wm_status start_calls(wm__array_worker *worker, const wm__task *task,
                             wm__kernel_args *args) {
    const wm__kernel_source *source = &((const wm_kernel *)task->work->context)->source;
    const wm__box *piece = &task->piece->threads;
    int dimensions[WM__AXES];
    unsigned threads[WM__AXES], covered[WM__AXES], blocks[WM__AXES];
    int64_t strides[WM__AXES];
    wm__box calls = {0};
    shape_blocks(task->work, piece, dimensions, threads);
    args->turns = choose_turns(source, piece);
    for (int i = 0; i < WM__AXES; i++) {
        covered[i] = threads[i] * (i == (source->annotation.dimensions > 1) ? args->turns : 1);
        strides[i] = (int64_t)covered[i] * (i ? MOST_BLOCKS : INT32_MAX);
        calls.to[i] = (wm__width(piece, dimensions[i]) + strides[i] - 1) / strides[i];
    }
    WM__EACH_SLICE (call, &calls, 1) {
        for (int i = 0; i < WM__AXES; i++) {
            const int d = dimensions[i];
            const int64_t from = args->threads.from[d] = piece->from[d] + call.from[i] * strides[i];
            args->threads.to[d] = wm__lesser(from + strides[i], piece->to[d]);
            args->first_block[d] = from / args->block[d];
            blocks[i] = (unsigned)wm__divide_up((uint64_t)wm__width(&args->threads, d), covered[i]);
        }
        WM__TRY(worker->queue->device->backend->call_kernel(
            worker->lane, ((const wm_kernel *)task->work->context)->program, args, blocks,
            threads));
    }
    return WM_OK;
}

static wm_status call(wm__array_worker *worker, const wm__task *task, wm__kernel_args *args) {
    WM__DOING(WM__COMPUTING);
    const wm__kernel_source *source = &((const wm_kernel *)task->work->context)->source;
    WM__TRY(wm__open_overflow_flag(worker, task->work));
    args->overflow = worker->overflow;
    wm_status status = worker->queue->device->backend->acquire_stream(worker->lane);
    wm__note_running_kernel(source->name);
    status = wm__release_worker_stream(worker,
                                       status == WM_OK ? start_calls(worker, task, args) : status);
    wm__note_running_kernel(NULL);
    if (status == WM_ECRASH)
        wm__describe("it, or one beside it, crashed on the GPU: %s; --check finds an access "
                     "outside the annotation",
                     wm_last_error());
    WM__TRY(wm__blame_kernel(source, status));
    return wm__check_overflow(worker, task->work, -1);
}

wm_status wm__call_kernel(wm__array_worker *worker, const wm__task *task, const wm__place *places) {
    wm__kernel_args args = task->work->args;
    wm__checker checker = {0};
    point_at_places(task->work, places, &args);
    if (!worker->queue->checks)
        return call(worker, task, &args);
    wm_status status = wm__begin_check(worker, task, &checker);
    args.check = (wm__check *)checker.block.at;
    return wm__end_check(worker, task, &checker,
                         status == WM_OK ? call(worker, task, &args) : status);
}
