/* Starts a GPU, and loads compiled jobs onto it. */
#include "backend/cuda/cuda_backend.h"

#include "base/common.h"
#include "base/error.h"
#include "base/host/host.h"

#include <stdlib.h>

enum { LEAST_ARCHITECTURE = 75, DEEP_STACK_BYTES = 16 << 10 };

static bool is_crash(int result) {
    return result == CUDA_ERROR_ILLEGAL_ADDRESS ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

wm_status wm__gpu_check(const wm__gpu *gpu, int result, const char *action) {
    const char *cause;
    if (result == 0)
        return WM_OK;
    if (cuGetErrorString((CUresult)result, &cause) != CUDA_SUCCESS)
        cause = cudaGetErrorString((cudaError_t)result);
    if (is_crash(result)) {
        gpu->describe("%s", cause);
        return WM_ECRASH;
    }
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        gpu->describe("the GPU has no memory left to %s; stop other programs that use it, "
                      "or use --backend cpu",
                      action);
        return WM_ENOMEM;
    }
    if (result == CUDA_ERROR_NO_DEVICE)
        gpu->describe("no GPU is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    else if (result == CUDA_ERROR_LAUNCH_TIMEOUT)
        gpu->describe("this GPU drives a display, whose watchdog ended a kernel that ran for "
                      "seconds; use a GPU without a display, a smaller --split-size, or "
                      "--backend cpu");
    else
        gpu->describe("the GPU failed to %s: %s; check nvidia-smi, or use --backend cpu", action,
                      cause);
    return WM_EDEVICE;
}

static wm_status read_attribute(const wm__gpu *gpu, CUdevice_attribute which, unsigned *value) {
    return wm__gpu_check(gpu, cuDeviceGetAttribute((int *)value, which, gpu->handle), "answer");
}

static wm_status identify(wm__gpu *gpu, unsigned index, wm__device_info *info) {
    WM__GPU_TRY(gpu, cuDriverGetVersion((int *)&info->driver_version), "start");
    if (info->driver_version / 1000 < CUDA_VERSION / 1000) {
        gpu->describe("the NVIDIA driver supports CUDA %u, but this build needs %d; update "
                      "the driver, or build with an older toolkit",
                      info->driver_version / 1000, CUDA_VERSION / 1000);
        return WM_EDEVICE;
    }
    unsigned major, minor;
    WM__GPU_TRY(gpu, cuInit(0), "start");
    WM__GPU_TRY(gpu, cuDeviceGetCount((int *)&info->devices), "start");
    WM__GPU_TRY(gpu, cuDeviceGet(&gpu->handle, (int)(index % wm__max(info->devices, 1))), "start");
    WM__GPU_TRY(gpu, cuDeviceGetName(info->name, sizeof info->name, gpu->handle), "answer");
    CUuuid uuid;
    WM__GPU_TRY(gpu, cuDeviceGetUuid_v2(&uuid, gpu->handle), "answer");
    memcpy(info->uuid, uuid.bytes, sizeof info->uuid);
    // Only a report's figure for energy needs the address.
    if (cuDeviceGetPCIBusId(info->bus_id, sizeof info->bus_id, gpu->handle) != CUDA_SUCCESS)
        *info->bus_id = '\0';
    WM__TRY(read_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
    WM__TRY(read_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
    WM__TRY(read_attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &gpu->multiprocessors));
    info->architecture = 10 * major + minor;
    if (info->architecture < LEAST_ARCHITECTURE) {
        gpu->describe("%s is sm_%u, and warpmill needs sm_%d (Turing) or later", info->name,
                      info->architecture, LEAST_ARCHITECTURE);
        return WM_EDEVICE;
    }
    return WM_OK;
}

static uint64_t read_free_bytes(void *device) {
    size_t free_bytes, total_bytes;
    return cuCtxSetCurrent(((wm__gpu *)device)->context) == CUDA_SUCCESS &&
                   cuMemGetInfo(&free_bytes, &total_bytes) == CUDA_SUCCESS
               ? free_bytes
               : 0;
}

static wm_status start(wm__gpu *gpu, unsigned index, wm__device_info *info) {
    WM__TRY(identify(gpu, index, info));
    // With only a few MiB free, the driver sometimes fails without saying why.
    CUresult retained = cuDevicePrimaryCtxRetain(&gpu->context, gpu->handle);
    WM__GPU_TRY(gpu, retained == CUDA_ERROR_UNKNOWN ? CUDA_ERROR_OUT_OF_MEMORY : retained, "start");
    WM__GPU_TRY(gpu, cuCtxSetCurrent(gpu->context), "start");
    for (int i = 0; i < WM__COPY_STREAMS; i++)
        WM__GPU_TRY(gpu, cuStreamCreate(&gpu->copy_streams[i], CU_STREAM_NON_BLOCKING), "start");
    for (int i = 0; i < WM__STREAMS; i++)
        WM__GPU_TRY(gpu, cuStreamCreate(&gpu->streams[i], CU_STREAM_NON_BLOCKING), "start");
    info->free_bytes = read_free_bytes(gpu);
    return WM_OK;
}

// Releasing fails only after a fault, when nothing is left to release. The same goes below.
static void close_device(void *device) {
    wm__gpu *gpu = device;
    if (gpu->context && cuCtxSetCurrent(gpu->context) == CUDA_SUCCESS) {
        for (int i = 0; i < WM__COPY_STREAMS && gpu->copy_streams[i]; i++)
            cuStreamDestroy(gpu->copy_streams[i]);
        for (int i = 0; i < WM__STREAMS && gpu->streams[i]; i++)
            cuStreamDestroy(gpu->streams[i]);
        cuDevicePrimaryCtxRelease(gpu->handle);
    }
    free(gpu);
}

static wm_status open_device(wm__describer *describe, unsigned index, wm__device_info *info,
                             void **device) {
    wm__gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) {
        describe("out of host memory");
        return WM_ENOMEM;
    }
    *gpu = (wm__gpu){.describe = describe,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .stream_freed = PTHREAD_COND_INITIALIZER,
                     .free_streams = WM__STREAMS};
    *info = (wm__device_info){
        .streams = WM__STREAMS, .most_workers = 24, .lane_host_bytes = WM__PINNED_BYTES};
    // To compute-sanitizer, memory allocated while a kernel runs is out of that kernel's bounds.
    gpu->has_one_stream = getenv("WARPMILL_EXACT_ALLOCATIONS");
    if (gpu->has_one_stream)
        gpu->free_streams = 1;
    wm_status status = start(gpu, index, info);
    if (status == WM_OK)
        *device = gpu;
    else
        close_device(gpu);
    return status;
}

static wm_status allocate(void *device, size_t bytes, void **memory) {
    wm__gpu *gpu = device;
    CUdeviceptr address;
    WM__GPU_TRY(gpu, cuCtxSetCurrent(gpu->context), "hold the job's data");
    WM__GPU_TRY(gpu, cuMemAlloc(&address, bytes), "hold the job's data");
    *memory = (void *)address;
    return WM_OK;
}

static void release(void *device, void *memory, size_t bytes) {
    (void)bytes;
    if (cuCtxSetCurrent(((wm__gpu *)device)->context) == CUDA_SUCCESS)
        cuMemFree((CUdeviceptr)memory);
}

// Where locked memory is scarce, the driver copies through buffers of its own, more slowly.
static wm_status allocate_pinned(void *device, size_t bytes, void **memory) {
    wm__gpu *gpu = device;
    bytes = wm__round_up(bytes, 2 * WM__MIB);
    WM__GPU_TRY(gpu, cuCtxSetCurrent(gpu->context), "pin host memory");
    if (!(*memory = wm__map_huge(bytes))) {
        gpu->describe("out of host memory; lower --memory");
        return WM_ENOMEM;
    }
    cuMemHostRegister(*memory, bytes, 0);
    return WM_OK;
}

static void release_pinned(void *device, void *memory, size_t bytes) {
    if (cuCtxSetCurrent(((wm__gpu *)device)->context) == CUDA_SUCCESS)
        cuMemHostUnregister(memory);
    munmap(memory, wm__round_up(bytes, 2 * WM__MIB));
}

static const wm__backend pinned = {.allocate = allocate_pinned, .release = release_pinned};

// It fails only after a fault, which the next call reports.
static void bind_thread(void *device) {
    cuCtxSetCurrent(((wm__gpu *)device)->context);
}

// Where GPUs cannot reach each other, this fails, and the driver copies through the host.
static void open_way_to(wm__gpu *gpu, const void *address) {
    CUcontext owner = NULL;
    int ordinal = 0;
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_CONTEXT,
                                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    if (cuPointerGetAttributes(2, wanted, (void *[]){&owner, &ordinal}, (CUdeviceptr)address) !=
            CUDA_SUCCESS ||
        !owner || owner == gpu->context)
        return;
    const uint64_t bit = (uint64_t)1 << (unsigned)ordinal % 64;
    if (!(__atomic_fetch_or(&gpu->peers_tried, bit, __ATOMIC_RELAXED) & bit))
        cuCtxEnablePeerAccess(owner, 0);
}

static wm_status copy(void *device, void *to, const void *from, size_t size) {
    wm__gpu *gpu = device;
    CUstream stream = gpu->copy_streams[WM__COPY_STREAMS - 1];
    WM__GPU_TRY(gpu, cuCtxSetCurrent(gpu->context), "copy");
    open_way_to(gpu, to);
    open_way_to(gpu, from);
    WM__GPU_TRY(gpu, cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, size, stream), "copy");
    return wm__gpu_check(gpu, cuStreamSynchronize(stream), "copy");
}

static void unload(void *device, void *handle) {
    wm__gpu_program *program = handle;
    if (cuCtxSetCurrent(((wm__gpu *)device)->context) == CUDA_SUCCESS)
        for (size_t i = 0; i < WM__COUNT(program->modules) && program->modules[i]; i++)
            cuModuleUnload(program->modules[i]);
    free(program);
}

static wm_status load_modules(wm__gpu *gpu, const wm__job_code *code, wm__gpu_program *program) {
    static const char *const names[] = WM__ENTRY_NAMES;
    WM__GPU_TRY(gpu, cuCtxSetCurrent(gpu->context), "load the job");
    for (size_t i = 0; i < WM__COUNT(program->modules) && code->images[i]; i++)
        WM__GPU_TRY(gpu, cuModuleLoadData(&program->modules[i], code->images[i]), "load the job");
    if (code->is_kernel)
        WM__GPU_TRY(gpu, cuModuleGetFunction(&program->kernel, *program->modules, "wm__kernel"),
                    "load the kernel");
    for (int entry = 0; !code->is_kernel && entry < WM__ENTRY_COUNT; entry++) {
        CUfunction *function = &program->entries[entry];
        CUmodule module = program->modules[entry >= WM__REDUCE];
        WM__GPU_TRY(gpu, cuModuleGetFunction(function, module, names[entry]), "load the job");
        WM__GPU_TRY(gpu,
                    cuFuncGetAttribute(&program->threads[entry],
                                       CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, *function),
                    "load the job");
    }
    // The driver sizes stacks by itself, except for recursion. This costs gigabytes.
    if (code->needs_deep_stack)
        WM__GPU_TRY(gpu, cuCtxSetLimit(CU_LIMIT_STACK_SIZE, DEEP_STACK_BYTES),
                    "give the job's threads a stack");
    return WM_OK;
}

static wm_status load(void *device, const wm__job_code *code, void **handle) {
    wm__gpu *gpu = device;
    wm__gpu_program *program = calloc(1, sizeof *program);
    if (!program) {
        gpu->describe("out of host memory");
        return WM_ENOMEM;
    }
    wm_status status = load_modules(gpu, code, program);
    if (status == WM_OK)
        *handle = program;
    else
        unload(gpu, program);
    return status;
}

__attribute__((visibility("default"))) const wm__backend wm__cuda_backend = {

    .tuning = {.split_bytes = 32 * WM__MIB,
               .fold_capacity = 240 * WM__MIB,
               .capacity = 240 * WM__MIB,
               .table_bytes = 8 * WM__GIB,
               .drain_slots = 4 * WM__MIB,
               .range_bytes = 64 * WM__MIB,
               .least_batch_bytes = 4 * WM__MIB,
               .long_bytes = WM__MIB,
               .slab_bytes = WM__GIB},
    .pinned = &pinned,
    .open = open_device,
    .close = close_device,
    .free_bytes = read_free_bytes,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .bind = bind_thread,
    .load = load,
    .unload = unload,
    .open_lane = wm__gpu_open_lane,
    .close_lane = wm__gpu_close_lane,
    .upload = wm__gpu_upload,
    .download = wm__gpu_download,
    .copy_rows = wm__gpu_copy_rows,
    .acquire_stream = wm__gpu_acquire_stream,
    .release_stream = wm__gpu_release_stream,
    .wait = wm__gpu_wait,
    .read = wm__gpu_read,
    .zero = wm__gpu_zero,
    .launch = wm__gpu_launch,
    .call_job = wm__gpu_call_job,
    .call_job_aside = wm__gpu_call_job_aside,
    .launch_aside = wm__gpu_launch_aside,
    .wait_aside = wm__gpu_wait_aside,
    .call_kernel = wm__gpu_call_kernel,
    .concatenate = wm__gpu_concatenate,
    .scan = wm__gpu_scan,
    .sort = wm__gpu_sort,
};
