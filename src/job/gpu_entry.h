/* The kernels that the CUDA back end looks up in a compiled job. It sizes each launch from the
 * kernel's launch bounds. */
#define WM__KERNEL(threads, name, Args)                                                            \
    extern "C" __global__ void __launch_bounds__(threads)                                          \
        name(const __grid_constant__ Args args, uint64_t count)

// The two halves of a job are compiled side by side.
#if WM__HALF == 0

WM__KERNEL(128, wm__map, wm__attempt_args) {
    if (uint64_t call = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x; call < count)
        wm__call_map(&args, (uint32_t)call);
}

WM__KERNEL(1024, wm__fold, wm__fold_args) {
    __shared__ uint64_t cache[wm__cache_bytes / 8];
    wm__fold_entries(&args, count, (char *)cache);
}

#else

WM__KERNEL(128, wm__reduce, wm__attempt_args) {
    if (uint64_t call = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x; call < count)
        wm__call_reduce(&args, (uint32_t)call);
}

WM__KERNEL(128, wm__combine, wm__combine_args) {
    if (uint64_t group = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x; group < count)
        wm__combine_group(&args, (uint32_t)group);
}

#endif
