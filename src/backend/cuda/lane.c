/* One worker's way to the GPU: two pinned blocks for transfers, so that one fills while the other
 * travels, and a stream that it borrows for its kernels. */
#include "backend/cuda/cuda_backend.h"

#include "base/error.h"
#include "base/host/host.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCKS = 2, BLOCK_BYTES = WM__PINNED_BYTES / BLOCKS };
// A block's cache pays off only over many entries; two blocks fill a multiprocessor.
enum { LEAST_FOLD_ROUNDS = 8, FOLD_BLOCKS_PER_MULTIPROCESSOR = 2 };

typedef struct {
    wm__gpu *gpu;
    char *pinned, *pinned_on_device; /* With the stream held, it carries the results of reads. */
    bool registered;
    CUevent copied[BLOCKS];
    CUstream up, down, stream, aside;
} gpu_lane;

static wm_status prepare(gpu_lane *lane) {
    wm__gpu *gpu = lane->gpu;
    unsigned number = __atomic_fetch_add(&gpu->lanes_opened, 1, __ATOMIC_RELAXED);
    lane->up = gpu->copy_streams[number % (WM__COPY_STREAMS - 1)];
    lane->down = gpu->copy_streams[WM__COPY_STREAMS - 1];
    if (!(lane->pinned = wm__map_huge(WM__PINNED_BYTES))) {
        gpu->describe("out of host memory; lower --threads");
        return WM_ENOMEM;
    }
    // Lanes can fault their pages in side by side here, but not inside the driver.
    for (size_t at = 0; at < WM__PINNED_BYTES; at += 4 * WM__KIB)
        lane->pinned[at] = 0;
    WM__GPU_TRY(gpu, cuCtxSetCurrent(gpu->context), "start");
    // Where locked memory is scarce, the driver copies through buffers of its own, more slowly.
    lane->registered = cuMemHostRegister(lane->pinned, WM__PINNED_BYTES,
                                         CU_MEMHOSTREGISTER_DEVICEMAP) == CUDA_SUCCESS;
    CUdeviceptr address = 0;
    if (lane->registered)
        WM__GPU_TRY(gpu, cuMemHostGetDevicePointer(&address, lane->pinned, 0), "pin host memory");
    lane->pinned_on_device = (char *)address;
    for (int i = 0; i < BLOCKS; i++)
        WM__GPU_TRY(gpu, cuEventCreate(&lane->copied[i], CU_EVENT_DISABLE_TIMING), "start");
    return WM_OK;
}

void wm__gpu_close_lane(void *handle) {
    gpu_lane *lane = handle;
    if (cuCtxSetCurrent(lane->gpu->context) == CUDA_SUCCESS) {
        for (int i = 0; i < BLOCKS && lane->copied[i]; i++)
            cuEventDestroy(lane->copied[i]);
        if (lane->aside)
            cuStreamDestroy(lane->aside);
        if (lane->registered)
            cuMemHostUnregister(lane->pinned);
    }
    if (lane->pinned)
        munmap(lane->pinned, WM__PINNED_BYTES);
    free(lane);
}

wm_status wm__gpu_open_lane(void *device, void **handle) {
    gpu_lane *lane = calloc(1, sizeof *lane);
    if (!lane) {
        ((wm__gpu *)device)->describe("out of host memory");
        return WM_ENOMEM;
    }
    lane->gpu = device;
    wm_status status = prepare(lane);
    if (status == WM_OK)
        *handle = lane;
    else
        wm__gpu_close_lane(lane);
    return status;
}

static int block_of(size_t offset) {
    return (int)(offset / BLOCK_BYTES % BLOCKS);
}

static char *staging_for(const gpu_lane *lane, size_t offset) {
    return lane->pinned + (size_t)block_of(offset) * BLOCK_BYTES;
}

// Even after a failure, no copy may still be under way when its memory is given back.
static wm_status finish_copies(gpu_lane *lane, wm_status status) {
    for (int i = 0; i < BLOCKS; i++) {
        CUresult result = cuEventSynchronize(lane->copied[i]);
        if (status == WM_OK)
            status = wm__gpu_check(lane->gpu, result, "copy");
    }
    return status;
}

static wm_status send(gpu_lane *lane, char *to, size_t size, wm__fill *fill, void *context) {
    wm__gpu *gpu = lane->gpu;
    WM__GPU_TRY(gpu, cuCtxSetCurrent(gpu->context), "copy");
    for (size_t at = 0; at < size; at += BLOCK_BYTES) {
        size_t bytes = wm__min(BLOCK_BYTES, size - at);
        CUevent copied = lane->copied[block_of(at)];
        if (at >= WM__PINNED_BYTES)
            WM__GPU_TRY(gpu, cuEventSynchronize(copied), "copy");
        WM__TRY(fill(context, staging_for(lane, at), bytes));
        WM__GPU_TRY(
            gpu, cuMemcpyHtoDAsync((CUdeviceptr)(to + at), staging_for(lane, at), bytes, lane->up),
            "copy");
        WM__GPU_TRY(gpu, cuEventRecord(copied, lane->up), "copy");
    }
    return WM_OK;
}

wm_status wm__gpu_upload(void *handle, void *to, size_t size, wm__fill *fill, void *context) {
    return finish_copies(handle, send(handle, to, size, fill, context));
}

static wm_status receive(gpu_lane *lane, const char *from, size_t size, wm__drain *drain,
                         void *context) {
    wm__gpu *gpu = lane->gpu;
    WM__GPU_TRY(gpu, cuCtxSetCurrent(gpu->context), "copy");
    for (size_t at = 0, asked = 0; at < size; at += BLOCK_BYTES) {
        for (; asked < size && asked < at + WM__PINNED_BYTES; asked += BLOCK_BYTES) {
            WM__GPU_TRY(gpu,
                        cuMemcpyDtoHAsync(staging_for(lane, asked), (CUdeviceptr)(from + asked),
                                          wm__min(BLOCK_BYTES, size - asked), lane->down),
                        "copy");
            WM__GPU_TRY(gpu, cuEventRecord(lane->copied[block_of(asked)], lane->down), "copy");
        }
        WM__GPU_TRY(gpu, cuEventSynchronize(lane->copied[block_of(at)]), "copy");
        WM__TRY(drain(context, staging_for(lane, at), wm__min(BLOCK_BYTES, size - at)));
    }
    return WM_OK;
}

wm_status wm__gpu_download(void *handle, const void *from, size_t size, wm__drain *drain,
                           void *context) {
    return finish_copies(handle, receive(handle, from, size, drain, context));
}

// The driver takes no pitch over 2 GiB.
static wm_status start_copies(const gpu_lane *lane, const wm__rows *to, const wm__rows *from,
                              CUstream stream) {
    const uint64_t bytes = to->widths[2];
    const uint64_t rows = wm__max(to->pitches[1], from->pitches[1]) < INT32_MAX ? to->widths[1] : 1;
    WM__GPU_TRY(lane->gpu, cuCtxSetCurrent(lane->gpu->context), "copy");
    for (uint64_t plane = 0; plane < to->widths[0]; plane++) {
        for (uint64_t row = 0; row < to->widths[1]; row += rows) {
            char *target = to->first + plane * to->pitches[0] + row * to->pitches[1];
            const char *source = from->first + plane * from->pitches[0] + row * from->pitches[1];
            WM__GPU_TRY(lane->gpu,
                        rows == 1
                            ? cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream)
                            : cudaMemcpy2DAsync(target, to->pitches[1], source, from->pitches[1],
                                                bytes, rows, cudaMemcpyDefault, stream),
                        "copy");
        }
    }
    return WM_OK;
}

wm_status wm__gpu_copy_rows(void *handle, const wm__rows *to, const wm__rows *from,
                            wm__direction direction) {
    gpu_lane *lane = handle;
    if (direction == WM__WITHIN)
        return start_copies(lane, to, from, lane->stream);
    CUstream stream = direction == WM__UP ? lane->up : lane->down;
    wm_status status = start_copies(lane, to, from, stream);
    CUresult recorded = cuEventRecord(*lane->copied, stream);
    return finish_copies(lane,
                         status == WM_OK ? wm__gpu_check(lane->gpu, recorded, "copy") : status);
}

static wm_status check(const gpu_lane *lane, int result) {
    return wm__gpu_check(lane->gpu, result, "run a kernel");
}

wm_status wm__gpu_acquire_stream(void *handle) {
    gpu_lane *lane = handle;
    wm__gpu *gpu = lane->gpu;
    pthread_mutex_lock(&gpu->lock);
    while (gpu->free_streams == 0)
        pthread_cond_wait(&gpu->stream_freed, &gpu->lock);
    lane->stream = gpu->streams[--gpu->free_streams];
    pthread_mutex_unlock(&gpu->lock);
    return check(lane, cuCtxSetCurrent(gpu->context));
}

wm_status wm__gpu_wait(void *handle) {
    gpu_lane *lane = handle;
    return check(lane, cuStreamSynchronize(lane->stream));
}

wm_status wm__gpu_release_stream(void *handle) {
    gpu_lane *lane = handle;
    wm__gpu *gpu = lane->gpu;
    wm_status status = wm__gpu_wait(lane);
    pthread_mutex_lock(&gpu->lock);
    gpu->streams[gpu->free_streams++] = lane->stream;
    pthread_cond_signal(&gpu->stream_freed);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

wm_status wm__gpu_read(void *handle, void *to, const void *from, size_t size) {
    gpu_lane *lane = handle;
    if (!lane->registered) {
        WM__TRY(check(lane, cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, lane->stream)));
        return wm__gpu_wait(lane);
    }
    for (size_t at = 0; at < size; at += WM__PINNED_BYTES) {
        size_t bytes = wm__min(WM__PINNED_BYTES, size - at);
        WM__TRY(check(lane, wm__cuda_copy(lane->stream, lane->pinned_on_device,
                                          (const char *)from + at, bytes)));
        WM__TRY(wm__gpu_wait(lane));
        memcpy((char *)to + at, lane->pinned, bytes);
    }
    return WM_OK;
}

wm_status wm__gpu_zero(void *handle, void *memory, size_t size) {
    gpu_lane *lane = handle;
    return check(lane, cuMemsetD8Async((CUdeviceptr)memory, 0, size, lane->stream));
}

wm_status wm__gpu_launch(void *handle, wm__kernel kernel, uint64_t count, const void *args) {
    gpu_lane *lane = handle;
    return check(lane, wm__cuda_launch(lane->stream, kernel, count, args));
}

wm_status wm__gpu_call_job(void *handle, void *program, wm__entry entry, uint64_t count,
                           const void *args) {
    const gpu_lane *lane = handle;
    const wm__gpu_program *job = program;
    unsigned threads = (unsigned)job->threads[entry];
    uint64_t blocks = wm__divide_up(count, threads);
    if (entry == WM__FOLD)
        blocks = wm__min(wm__divide_up(blocks, LEAST_FOLD_ROUNDS),
                         (uint64_t)FOLD_BLOCKS_PER_MULTIPROCESSOR * lane->gpu->multiprocessors);
    void *all[] = {(void *)args, &count};
    return check(lane, cuLaunchKernel(job->entries[entry], (unsigned)blocks, 1, 1, threads, 1, 1, 0,
                                      lane->stream, all, NULL));
}

// Streams share CUDA's few queues, and work that waits for a kernel holds up all that follows it
// in its queue. So nothing is ever put on this stream while its kernel runs.
static wm_status begin_aside(gpu_lane *lane) {
    if (lane->gpu->has_one_stream)
        return wm__gpu_acquire_stream(lane);
    WM__TRY(check(lane, cuCtxSetCurrent(lane->gpu->context)));
    if (!lane->aside)
        WM__TRY(check(lane, cuStreamCreate(&lane->aside, CU_STREAM_NON_BLOCKING)));
    lane->stream = lane->aside;
    return WM_OK;
}

static wm_status end_aside(gpu_lane *lane, wm_status status) {
    const wm_status waited = lane->gpu->has_one_stream ? wm__gpu_release_stream(lane) : WM_OK;
    return status == WM_OK ? waited : status;
}

wm_status wm__gpu_call_job_aside(void *handle, void *program, wm__entry entry, uint64_t count,
                                 const void *args) {
    wm_status status = begin_aside(handle);
    if (status == WM_OK)
        status = wm__gpu_call_job(handle, program, entry, count, args);
    return end_aside(handle, status);
}

wm_status wm__gpu_launch_aside(void *handle, wm__kernel kernel, uint64_t count, const void *args) {
    wm_status status = begin_aside(handle);
    if (status == WM_OK)
        status = wm__gpu_launch(handle, kernel, count, args);
    return end_aside(handle, status);
}

// It sleeps, to leave the core to other workers.
wm_status wm__gpu_wait_aside(void *handle) {
    enum { POLL_US = 50 };
    gpu_lane *lane = handle;
    CUresult result = CUDA_SUCCESS;
    while (lane->aside && (result = cuStreamQuery(lane->aside)) == CUDA_ERROR_NOT_READY)
        usleep(POLL_US);
    return check(lane, result);
}

wm_status wm__gpu_call_kernel(void *handle, void *program, const wm__kernel_args *args,
                              const unsigned blocks[WM__AXES], const unsigned threads[WM__AXES]) {
    gpu_lane *lane = handle;
    return check(lane, cuLaunchKernel(((const wm__gpu_program *)program)->kernel, blocks[0],
                                      blocks[1], blocks[2], threads[0], threads[1], threads[2], 0,
                                      lane->stream, (void *[]){(void *)args}, NULL));
}

wm_status wm__gpu_concatenate(void *handle, char *out, const void *const *sources,
                              const uint64_t *offsets, uint64_t count, uint64_t total) {
    gpu_lane *lane = handle;
    return check(lane, wm__cuda_concatenate(lane->stream, out, sources, offsets, count, total));
}

wm_status wm__gpu_scan(void *handle, uint64_t *numbers, uint64_t count, void *scratch,
                       size_t *scratch_bytes) {
    gpu_lane *lane = handle;
    return check(lane, wm__cuda_scan(lane->stream, numbers, count, scratch, scratch_bytes));
}

// Numbers and codes differ in few bits, and a radix sort makes one pass for each eight of them.
static wm_status sort_if_narrow(gpu_lane *lane, wm__item *items, uint64_t count, void *scratch,
                                size_t scratch_bytes, bool *is_sorted) {
    wm__head_bits bits;
    WM__TRY(check(lane, wm__cuda_compare_heads(lane->stream, items, count, scratch)));
    WM__TRY(wm__gpu_read(lane, &bits, scratch, sizeof bits));
    const uint64_t high = bits.differing[0], low = bits.differing[1];
    if ((*is_sorted = !high && !low))
        return WM_OK;
    const int shift = low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high);
    const int width = (high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll(low)) - shift;
    if (width > WM__MOST_RADIX_BITS)
        return WM_OK;
    *is_sorted = true;
    return check(lane, wm__cuda_radix_sort(lane->stream, items, count, &bits, shift, width, scratch,
                                           scratch_bytes));
}

wm_status wm__gpu_sort(void *handle, wm__item *items, uint64_t count, bool by_heads, void *scratch,
                       size_t *scratch_bytes) {
    // With fewer, a merge sort has fewer launches, and those take the time.
    enum { LEAST_RADIX_ITEMS = 1 << 16 };
    gpu_lane *lane = handle;
    const bool may_be_narrow = by_heads && count >= LEAST_RADIX_ITEMS;
    bool is_sorted = false;
    size_t radix_bytes = 0;
    if (may_be_narrow && scratch)
        WM__TRY(sort_if_narrow(lane, items, count, scratch, *scratch_bytes, &is_sorted));
    else if (may_be_narrow)
        WM__TRY(check(lane, wm__cuda_size_radix_sort(count, &radix_bytes)));
    if (is_sorted)
        return WM_OK;
    WM__TRY(
        check(lane, wm__cuda_sort(lane->stream, items, count, by_heads, scratch, scratch_bytes)));
    *scratch_bytes = wm__max(*scratch_bytes, radix_bytes);
    return WM_OK;
}
