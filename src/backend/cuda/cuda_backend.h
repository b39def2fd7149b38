/* What the files of the CUDA plug-in share. */
#ifndef WM_BACKEND_CUDA_CUDA_BACKEND_H
#define WM_BACKEND_CUDA_CUDA_BACKEND_H

#include "backend/backend.h"
#include "backend/cuda/primitives.h"

#include <cuda.h>
#include <pthread.h>

/* CUDA has 8 queues to the GPU by default. With more streams than that, copies wait for unrelated
 * kernels. */
enum { WM__STREAMS = 4, WM__COPY_STREAMS = 3 };
/* A lane's two blocks. Smaller ones cannot keep the link busy. */
enum { WM__PINNED_BYTES = 8 << 20 };

typedef struct {
    wm__describer *describe;
    CUdevice handle;
    CUcontext context;
    unsigned multiprocessors, lanes_opened;
    uint64_t peers_tried; /* A bit for each other GPU. */
    CUstream copy_streams[WM__COPY_STREAMS], streams[WM__STREAMS];

    bool has_one_stream;

    pthread_mutex_t lock;
    pthread_cond_t stream_freed;
    unsigned free_streams; /* The first so many of streams. */
} wm__gpu;

typedef struct {
    CUmodule modules[2];
    CUfunction entries[WM__ENTRY_COUNT], kernel;
    int threads[WM__ENTRY_COUNT];
} wm__gpu_program;

/* Takes the driver's results and the runtime's, which number the errors that matter alike. */
wm_status wm__gpu_check(const wm__gpu *gpu, int result, const char *action);

#define WM__GPU_TRY(gpu, call, action)                                                             \
    do {                                                                                           \
        int result = (int)(call);                                                                  \
        if (result != 0)                                                                           \
            return wm__gpu_check(gpu, result, action);                                             \
    } while (0)

wm_status wm__gpu_open_lane(void *device, void **handle);
void wm__gpu_close_lane(void *handle);
wm_status wm__gpu_upload(void *handle, void *to, size_t size, wm__fill *fill, void *context);
wm_status wm__gpu_download(void *handle, const void *from, size_t size, wm__drain *drain,
                           void *context);
wm_status wm__gpu_copy_rows(void *handle, const wm__rows *to, const wm__rows *from,
                            wm__direction direction);
wm_status wm__gpu_call_job_aside(void *handle, void *program, wm__entry entry, uint64_t count,
                                 const void *args);
wm_status wm__gpu_launch_aside(void *handle, wm__kernel kernel, uint64_t count, const void *args);
wm_status wm__gpu_wait_aside(void *handle);
wm_status wm__gpu_call_kernel(void *handle, void *program, const wm__kernel_args *args,
                              const unsigned blocks[WM__AXES], const unsigned threads[WM__AXES]);
wm_status wm__gpu_acquire_stream(void *handle);
wm_status wm__gpu_release_stream(void *handle);
wm_status wm__gpu_wait(void *handle);
wm_status wm__gpu_read(void *handle, void *to, const void *from, size_t size);
wm_status wm__gpu_zero(void *handle, void *memory, size_t size);
wm_status wm__gpu_launch(void *handle, wm__kernel kernel, uint64_t count, const void *args);
wm_status wm__gpu_call_job(void *handle, void *program, wm__entry entry, uint64_t count,
                           const void *args);
wm_status wm__gpu_concatenate(void *handle, char *out, const void *const *sources,
                              const uint64_t *offsets, uint64_t count, uint64_t total);
wm_status wm__gpu_scan(void *handle, uint64_t *numbers, uint64_t count, void *scratch,
                       size_t *scratch_bytes);
wm_status wm__gpu_sort(void *handle, wm__item *items, uint64_t count, bool by_heads, void *scratch,
                       size_t *scratch_bytes);

#endif
