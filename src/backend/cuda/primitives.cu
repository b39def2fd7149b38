#include "backend/cuda/primitives.h"

// CUB 3.0 lets a merge kernel start before the kernel ahead of it has finished, and reads that
// one's result too early, so sorts on a busy GPU crash or go wrong (NVIDIA/cccl#5297). That version
// has no switch for these overlapped launches, so the attribute that asks for them is renamed.
#define cudaLaunchAttributeProgrammaticStreamSerialization cudaLaunchAttributeIgnore
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace {

constexpr unsigned block_threads = 256;

__device__ uint64_t thread_index() {
    return (uint64_t)blockIdx.x * block_threads + threadIdx.x;
}

cudaError_t launch(const void *kernel, cudaStream_t stream, uint64_t threads, void **args) {
    unsigned blocks = (unsigned)((threads + block_threads - 1) / block_threads);
    return cudaLaunchKernel(kernel, blocks, block_threads, args, 0, stream);
}

#define DEFINE_KERNEL(name)                                                                        \
    __global__ void name(const __grid_constant__ wm__##name##_args args, uint64_t count) {         \
        if (thread_index() < count)                                                                \
            wm__##name(&args, thread_index());                                                     \
    }
#define DEFINE_TEAM_KERNEL(name, size)                                                             \
    __global__ void __launch_bounds__(size, 1024 / (size))                                         \
        name(const __grid_constant__ wm__##name##_args args, uint64_t) {                           \
        wm__##name(&args, blockIdx.x);                                                             \
    }
#define LIST_KERNEL(name) {(const void *)name, 0},
#define LIST_TEAM_KERNEL(name, size) {(const void *)name, size},
WM__TEAM_KERNELS(DEFINE_TEAM_KERNEL)
WM__KERNELS(DEFINE_KERNEL)

__global__ void copy_bytes(char *to, const char *from, size_t size) {
    if (thread_index() < size)
        to[thread_index()] = from[thread_index()];
}

// A thread makes 16 bytes of the output, so writes are wide and long sources are shared out.
__global__ void concatenate(ulonglong2 *out, const void *const *sources, const uint64_t *offsets,
                            uint64_t count, uint64_t total) {
    uint64_t at = 16 * thread_index();
    if (at >= total)
        return;
    uint64_t source = wm__find_place(offsets, count, at), words[2] = {};
#pragma unroll
    for (uint64_t &word : words) {
        for (uint32_t filled = 0; filled < 8 && at < total;) {
            while (offsets[source + 1] <= at)
                source++;
            uint64_t skipped = at - offsets[source], left = offsets[source + 1] - at;
            uint32_t taken = 8 - max(filled, (uint32_t)skipped % 8);
            taken = left < taken ? (uint32_t)left : taken;
            uint64_t bytes = ((const uint64_t *)sources[source])[skipped / 8] >> 8 * (skipped % 8);
            word |= (bytes & ~0ull >> (64 - 8 * taken)) << 8 * filled;
            filled += taken, at += taken;
        }
    }
    out[thread_index()] = {words[0], words[1]};
}

struct item_before {
    bool by_heads;

    __device__ bool operator()(const wm__item &a, const wm__item &b) const {
        return wm__compare_items(&a, &b, by_heads) < 0;
    }
};

// Atomics on one word take turns, so a warp makes at most one, for all its items.
__global__ void compare_heads(const wm__item *items, uint64_t count, wm__head_bits *bits) {
    for (int word = 0; word < 2; word++) {
        uint64_t differing = 0;
        for (uint64_t i = thread_index(); i < count; i += (uint64_t)gridDim.x * blockDim.x)
            differing |= items[i].head[word] ^ items->head[word];
        for (int distance = warpSize / 2; distance; distance /= 2)
            differing |= __shfl_down_sync(~0u, differing, distance);
        if (threadIdx.x % warpSize == 0 && differing & ~bits->differing[word])
            atomicOr((unsigned long long *)&bits->differing[word], differing);
        if (!thread_index())
            bits->first[word] = items->head[word];
    }
}

using whole_head = unsigned __int128;

__host__ __device__ whole_head join(const uint64_t *words) {
    return (whole_head)words[0] << 64 | words[1];
}

// The 32 bits from `shift` on stand for a head, since its other bits are those of `first`.
struct narrow_items {
    const wm__pair **pairs;
    uint32_t *keys;
    uint64_t first[2];
    int shift;
};

size_t narrow_bytes(uint64_t count) {
    return count * (sizeof(wm__pair *) + sizeof(uint32_t));
}

__global__ void narrow(const wm__item *items, uint64_t count, narrow_items to) {
    const uint64_t i = thread_index();
    if (i >= count)
        return;
    to.keys[i] = (uint32_t)(join(items[i].head) >> to.shift);
    to.pairs[i] = items[i].pair;
}

__global__ void widen(wm__item *items, uint64_t count, narrow_items from) {
    const uint64_t i = thread_index();
    if (i >= count)
        return;
    const whole_head others = join(from.first) & ~((whole_head)UINT32_MAX << from.shift);
    const whole_head head = others | (whole_head)from.keys[i] << from.shift;
    items[i] = {{(uint64_t)(head >> 64), (uint64_t)head}, from.pairs[i]};
}

#define TRY(call)                                                                                  \
    if (const cudaError_t error = (call))                                                          \
    return error

} // namespace

cudaError_t wm__cuda_launch(cudaStream_t stream, wm__kernel kernel, uint64_t count,
                            const void *args) {
    static const struct {
        const void *function;
        unsigned team_size;
    } kernels[] = {WM__TEAM_KERNELS(LIST_TEAM_KERNEL) WM__KERNELS(LIST_KERNEL)};
    const auto [function, team_size] = kernels[kernel];
    void *all[] = {(void *)args, &count};
    return team_size ? cudaLaunchKernel(function, (unsigned)count, team_size, all, 0, stream)
                     : launch(function, stream, count, all);
}

cudaError_t wm__cuda_copy(cudaStream_t stream, void *to, const void *from, size_t size) {
    void *args[] = {&to, &from, &size};
    return launch((const void *)copy_bytes, stream, size, args);
}

cudaError_t wm__cuda_concatenate(cudaStream_t stream, char *out, const void *const *sources,
                                 const uint64_t *offsets, uint64_t count, uint64_t total) {
    void *args[] = {&out, &sources, &offsets, &count, &total};
    return launch((const void *)concatenate, stream, (total + 15) / 16, args);
}

cudaError_t wm__cuda_scan(cudaStream_t stream, uint64_t *numbers, uint64_t count, void *scratch,
                          size_t *scratch_bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, *scratch_bytes, numbers, numbers, count + 1,
                                         stream);
}

// A merge sort, because keys of any length then take one call and no round trip to the host.
cudaError_t wm__cuda_sort(cudaStream_t stream, wm__item *items, uint64_t count, bool by_heads,
                          void *scratch, size_t *scratch_bytes) {
    return cub::DeviceMergeSort::StableSortKeys(scratch, *scratch_bytes, items, count,
                                                item_before{by_heads}, stream);
}

cudaError_t wm__cuda_compare_heads(cudaStream_t stream, const wm__item *items, uint64_t count,
                                   wm__head_bits *bits) {
    constexpr uint64_t ITEMS_A_THREAD = 8;
    void *args[] = {&items, &count, &bits};
    TRY(cudaMemsetAsync(bits, 0, sizeof *bits, stream));
    return launch((const void *)compare_heads, stream, count / ITEMS_A_THREAD + 1, args);
}

cudaError_t wm__cuda_size_radix_sort(uint64_t count, size_t *scratch_bytes) {
    cub::DoubleBuffer<uint32_t> keys;
    cub::DoubleBuffer<const wm__pair *> pairs;
    TRY(cub::DeviceRadixSort::SortPairs(nullptr, *scratch_bytes, keys, pairs, count));
    *scratch_bytes += narrow_bytes(count);
    return cudaSuccess;
}

// The passes go to and fro between the start of the scratch memory and the items' own.
cudaError_t wm__cuda_radix_sort(cudaStream_t stream, wm__item *items, uint64_t count,
                                const wm__head_bits *bits, int shift, int width, void *scratch,
                                size_t scratch_bytes) {
    const wm__pair **const here = (const wm__pair **)scratch,
                           **const there = (const wm__pair **)items;
    narrow_items both = {here, (uint32_t *)(here + count), {bits->first[0], bits->first[1]}, shift};
    cub::DoubleBuffer<uint32_t> keys(both.keys, (uint32_t *)(there + count));
    cub::DoubleBuffer<const wm__pair *> pairs(here, there);
    size_t cub_bytes = scratch_bytes - narrow_bytes(count);
    void *args[] = {&items, &count, &both};
    TRY(launch((const void *)narrow, stream, count, args));
    TRY(cub::DeviceRadixSort::SortPairs((char *)scratch + narrow_bytes(count), cub_bytes, keys,
                                        pairs, count, 0, width, stream));
    if (pairs.Current() == there)
        TRY(cudaMemcpyAsync(here, there, narrow_bytes(count), cudaMemcpyDeviceToDevice, stream));
    return launch((const void *)widen, stream, count, args);
}
