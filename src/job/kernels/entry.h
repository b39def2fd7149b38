/* The symbols that a back end looks up in a compiled kernel. src/compile/kernels.c defines the
 * macros that say which kernel that is, and how to call it. */

template <class T> struct wm__traits {
    static_assert(
        requires(T number) { number * 0.5; } && sizeof(T) <= 8,
        "a kernel's parameters are numbers, wm_vector, wm_matrix or wm_volume; and the "
        "elements of those are numbers");
    static constexpr wm__parameter_type type = {sizeof(T), wm__has_fractions<T> && sizeof(T) > 1,
                                                (T)-1 < (T)0};

    static T bind(const wm__context &context) {
        const wm__argument &given = context.args->arguments[context.parameter];
        return type.is_float ? (T)given.as.real : (T)given.as.integer;
    }
};

template <class T> constexpr bool wm__is_const = false;
template <class T> constexpr bool wm__is_const<const T> = true;

template <class Element, int Dimensions> struct wm__traits<wm__view<Element, Dimensions>> {
    static constexpr wm__parameter_type element = wm__traits<Element>::type;
    static constexpr wm__parameter_type type = {element.bytes, element.is_float, element.is_signed,
                                                wm__is_const<Element>, Dimensions};

    static wm__view<Element, Dimensions> bind(const wm__context &context) {
        const wm__argument &given = context.args->arguments[context.parameter];
        return {(Element *)given.as.origin,
                {given.strides[0], given.strides[1]},
                context,
                {},
                {given.sizes[0], given.sizes[1], given.sizes[2]}};
    }
};

template <class Element, int Dimensions>
struct wm__traits<wm__reduced_view<Element, Dimensions>>
    : wm__traits<wm__view<Element, Dimensions>> {};

template <int N, class Function> struct wm__nth;
template <class First, class... Rest> struct wm__nth<0, void(First, Rest...)> {
    using type = First;
};
template <int N, class First, class... Rest>
struct wm__nth<N, void(First, Rest...)> : wm__nth<N - 1, void(Rest...)> {};

#define WM__TRAITS(n) wm__traits<wm__nth<n + 2 * WM__IS_CUDA, decltype(WM__NAME)>::type>
#define WM__TYPE(n) WM__TRAITS(n)::type,
#define WM__BIND(n, operation)                                                                     \
    const auto wm__given_##n = WM__TRAITS(n)::bind({&wm__args, &wm__at, n, operation});

static inline void wm__place_thread(wm__thread_index &at, const wm__kernel_args &args, int d,
                                    int64_t global) {
    at.global[d] = global, at.block[d] = global / args.block[d],
    at.local[d] = global % args.block[d];
}

#ifdef __CUDACC_RTC__

extern "C" __device__ const wm__parameter_type wm__signature[] = {WM__SIGNATURE};

// CUDA counts dimensions from x. Plain C has the last one there, so that a warp's threads are
// neighbours in a row, and a block takes turns at several rows.
extern "C" __global__ void wm__kernel(const __grid_constant__ wm__kernel_args wm__args) {
    const unsigned wm__block[] = {::blockIdx.x, ::blockIdx.y, ::blockIdx.z};
    const unsigned wm__width[] = {::blockDim.x, ::blockDim.y, ::blockDim.z};
    const unsigned wm__local[] = {::threadIdx.x, ::threadIdx.y, ::threadIdx.z};
    constexpr int wm__turning = WM__DIMENSIONS > 1 ? WM__DIMENSIONS - 2 : 0;
    wm__thread_index wm__at = {};
    WM__BINDINGS
#pragma unroll
    for (int d = 0; d < WM__DIMENSIONS; d++) {
        const int own = WM__IS_CUDA ? d : WM__DIMENSIONS - 1 - d;
        const unsigned step =
            wm__width[own] * (!WM__IS_CUDA && d == wm__turning ? wm__args.turns : 1);
        const int64_t global =
            wm__args.threads.from[d] + (int64_t)wm__block[own] * step + wm__local[own];
        if (WM__IS_CUDA)
            wm__at.global[d] = global, wm__at.local[d] = wm__local[d],
            wm__at.block[d] = wm__args.first_block[d] + wm__block[d];
        else if (global < wm__args.threads.to[d])
            wm__place_thread(wm__at, wm__args, d, global);
        else
            return;
    }
#if WM__IS_CUDA
    WM__NAME(
        ::uint3{(unsigned)wm__at.block[0], (unsigned)wm__at.block[1], (unsigned)wm__at.block[2]},
        ::dim3((unsigned)wm__args.blocks[0], (unsigned)wm__args.blocks[1],
               (unsigned)wm__args.blocks[2]),
        WM__ARGUMENTS);
#else
#pragma unroll 1
    for (unsigned wm__left = wm__args.turns;;) {
        WM__NAME(WM__ARGUMENTS);
        const int64_t next = wm__at.global[wm__turning] + wm__width[WM__DIMENSIONS > 1];
        if (!--wm__left || next >= wm__args.threads.to[wm__turning])
            return;
        wm__place_thread(wm__at, wm__args, wm__turning, next);
    }
#endif
}

#else

extern "C" __attribute__((visibility("default")))
const wm__parameter_type wm__signature[] = {WM__SIGNATURE};

#define WM__FOR_EACH(d)                                                                            \
    for (int64_t wm__##d = d < WM__DIMENSIONS ? wm__args.threads.from[d] : 0;                      \
         wm__##d < (d < WM__DIMENSIONS ? wm__args.threads.to[d] : 1); wm__##d++)

// A copy of the arguments cannot alias what the kernel writes, so they stay in registers.
extern "C" __attribute__((visibility("default"), flatten)) void
wm__kernel(const wm__kernel_args *wm__given) {
    const wm__kernel_args wm__args = *wm__given;
    wm__thread_index wm__at = {};
    WM__BINDINGS
    WM__FOR_EACH (0)
        WM__FOR_EACH (1)
            WM__FOR_EACH (2) {
                wm__place_thread(wm__at, wm__args, 0, wm__0);
                wm__place_thread(wm__at, wm__args, 1, wm__1);
                wm__place_thread(wm__at, wm__args, 2, wm__2);
                WM__NAME(WM__ARGUMENTS);
            }
}

#endif
