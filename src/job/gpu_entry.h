/* The kernels that the CUDA back end looks up in a compiled job. It sizes each launch from the
 * kernel's launch bounds. */
#define WM__KERNEL(name, Args, ...)                                                                \
    extern "C" __global__ void __launch_bounds__(__VA_ARGS__)                                      \
        name(const __grid_constant__ Args args, uint64_t count)

// Python's runtime would take every register, and leave room for only two blocks on a
// multiprocessor.
#ifdef WM__MAKES_REQUESTS
#define WM__CALL_BOUNDS 128, 8
#else
#define WM__CALL_BOUNDS 128
#endif

// The two halves of a job are compiled side by side.
#if WM__HALF == 0

WM__KERNEL(wm__map, wm__attempt_args, WM__CALL_BOUNDS) {
    if (const uint64_t thread = (uint64_t)::blockIdx.x * ::blockDim.x + ::threadIdx.x;
        thread < count)
        if (const uint32_t call = wm__call_of_thread(&args, thread); call != WM__NO_CALL)
            wm__call_map(&args, call);
}

// It mostly waits for memory, so two blocks on a multiprocessor are worth having fewer registers.
WM__KERNEL(wm__fold, wm__fold_args, 1024, wm__value_bytes <= 8 ? 2 : 1) {
    __shared__ uint64_t cache[wm__cache_bytes / 8];
    wm__fold_entries(&args, count, (char *)cache);
}

#else

WM__KERNEL(wm__reduce, wm__attempt_args, WM__CALL_BOUNDS) {
    if (const uint64_t thread = (uint64_t)::blockIdx.x * ::blockDim.x + ::threadIdx.x;
        thread < count)
        if (const uint32_t call = wm__call_of_thread(&args, thread); call != WM__NO_CALL)
            wm__call_reduce(&args, call);
}

WM__KERNEL(wm__combine, wm__combine_args, 128) {
    if (uint64_t group = (uint64_t)::blockIdx.x * ::blockDim.x + ::threadIdx.x; group < count)
        wm__combine_group(&args, (uint32_t)group);
}

#endif
