/* The GPU code that the build compiles, behind C functions. Each queues work on a stream. */
#ifndef WM_BACKEND_CUDA_PRIMITIVES_H
#define WM_BACKEND_CUDA_PRIMITIVES_H

#include "backend/kernels.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t wm__cuda_launch(cudaStream_t stream, wm__kernel kernel, uint64_t count,
                            const void *args);
/* By a kernel, because a small copy would wait in the copy engine behind the large ones. */
cudaError_t wm__cuda_copy(cudaStream_t stream, void *to, const void *from, size_t size);
cudaError_t wm__cuda_concatenate(cudaStream_t stream, char *out, const void *const *sources,
                                 const uint64_t *offsets, uint64_t count, uint64_t total);
cudaError_t wm__cuda_scan(cudaStream_t stream, uint64_t *numbers, uint64_t count, void *scratch,
                          size_t *scratch_bytes);
cudaError_t wm__cuda_sort(cudaStream_t stream, wm__item *items, uint64_t count, bool by_heads,
                          void *scratch, size_t *scratch_bytes);

/* The first item's head, and the bits in which any other differs from it. */
typedef struct {
    uint64_t first[2], differing[2];
} wm__head_bits;

cudaError_t wm__cuda_compare_heads(cudaStream_t stream, const wm__item *items, uint64_t count,
                                   wm__head_bits *bits);

/* The radix sort's keys have so many bits. With wider ones it is no quicker than merging. */
enum { WM__MOST_RADIX_BITS = 32 };

cudaError_t wm__cuda_size_radix_sort(uint64_t count, size_t *scratch_bytes);
/* By heads that differ only in `width` bits, above the lowest `shift`. It is stable. */
cudaError_t wm__cuda_radix_sort(cudaStream_t stream, wm__item *items, uint64_t count,
                                const wm__head_bits *bits, int shift, int width, void *scratch,
                                size_t scratch_bytes);

#ifdef __cplusplus
}
#endif

#endif
