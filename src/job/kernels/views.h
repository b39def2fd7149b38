/* An array, as a kernel sees it. */
#ifndef WM_JOB_KERNELS_VIEWS_H
#define WM_JOB_KERNELS_VIEWS_H

#include "abi.h"

struct wm__thread_index {
    int64_t global[WM__AXES], block[WM__AXES], local[WM__AXES];
};

// Its constructor runs where the kernel indexes, and so learns the line.
struct wm__index {
    int64_t value;
    const char *file;
    int line;

    template <class Integer>
    requires requires(Integer number) { number % 2; }
    wm__index(Integer number, const char *in = __builtin_FILE(), int at = __builtin_LINE())
        : value((int64_t)number), file(in), line(at) {}
};

// The compiler drops what a kernel does not use of this.
struct wm__context {
    const wm__kernel_args *args;
    const wm__thread_index *thread;
    uint32_t parameter;
    int operation; // -1 unless it is reduced.
};

#include "checks.h"
#include "reductions.h"

#define WM__REDUCED_ARRAY                                                                          \
    "this array is annotated with reduce, so its elements cannot be assigned or read; write "      \
    "wm_reduce(array, INDEX..., value)"

// For a reduced array that reaches a function as a plain one. The CPU's compiler has inlined that.
#ifdef __CUDACC_RTC__
static inline void wm__refuse_reduced(int operation) {
    if (operation >= 0)
        asm volatile("trap;");
}
#else
[[gnu::error(WM__REDUCED_ARRAY)]] void wm__indexes_reduced_array();
static inline void wm__refuse_reduced(int operation) {
    if (__builtin_constant_p(operation) && operation >= 0)
        wm__indexes_reduced_array();
    if (operation >= 0)
        __builtin_trap();
}
#endif

template <class Element, int Dimensions, int Left = Dimensions> struct wm__view {
    Element *origin;
    int64_t strides[WM__AXES - 1];
    wm__context context;
    int64_t index[WM__AXES];
    // Read through the context, these would be loads from a GPU's global memory.
    int64_t sizes[WM__AXES];

    decltype(auto) operator[](wm__index next) const {
        if constexpr (Left == 1) {
            if constexpr (!WM__CHECKS)
                wm__refuse_reduced(context.operation);
            return find(next, false);
        } else {
            wm__view<Element, Dimensions, Left - 1> part = {origin + next.value *
                                                                         strides[WM__AXES - Left],
                                                            {strides[0], strides[1]},
                                                            context,
                                                            {index[0], index[1]}};
            part.index[WM__AXES - Left] = next.value;
            return part;
        }
    }

    Element &find(wm__index last, bool reduces) const {
        if constexpr (WM__CHECKS) {
            const int64_t whole[] = {index[0], index[1], last.value};
            if (!wm__check_access(context, whole, reduces, last))
                return *(Element *)&context.args->check->spare;
        }
        return origin[last.value];
    }
};

// The type of a kernel's own parameter that is reduced.
template <class Element, int Dimensions, int Left = Dimensions>
struct wm__reduced_view : wm__view<Element, Dimensions, Left> {
    wm__reduced_view(const wm__view<Element, Dimensions, Left> &array)
        : wm__view<Element, Dimensions, Left>(array) {}

    decltype(auto) operator[](wm__index next) const {
        static_assert(Left > 1, WM__REDUCED_ARRAY);
        const wm__view<Element, Dimensions, Left> &plain = *this;
        if constexpr (Left > 1)
            return wm__reduced_view<Element, Dimensions, Left - 1>(plain[next]);
        else
            return plain[next];
    }
};

template <class Element, int Dimensions>
static inline int64_t wm_size(const wm__view<Element, Dimensions> &array, int dimension) {
    const int axis = WM__AXES - Dimensions + dimension;
    return axis == 0 ? array.sizes[0] : axis == 1 ? array.sizes[1] : array.sizes[2];
}

template <class Element, int Dimensions, class Value>
static inline void wm_reduce(const wm__view<Element, Dimensions, 1> &array, wm__index i,
                             Value value) {
    wm__reduce_into(array.context, &array.find(i, true),
                    wm__as_element<Element>(array.context, value));
}

// With no index to learn the line, a default argument does.
template <class Element, class Value>
static inline void wm_reduce(const wm__view<Element, 1> &array, Value value,
                             const char *in = __builtin_FILE(), int at = __builtin_LINE()) {
    wm_reduce(array, wm__index(0, in, at), value);
}

template <class Element, int Dimensions, class Value>
static inline void wm_reduce(const wm__view<Element, Dimensions, 2> &array, wm__index i,
                             wm__index j, Value value) {
    wm_reduce(array[i], j, value);
}

template <class Element, class Value>
static inline void wm_reduce(const wm__view<Element, 3> &array, wm__index i, wm__index j,
                             wm__index k, Value value) {
    wm_reduce(array[i], j, k, value);
}

#endif
