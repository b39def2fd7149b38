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

template <class Element, int Dimensions, int Left = Dimensions> struct wm__view {
    Element *origin;
    int64_t strides[WM__AXES - 1];
    wm__context context;
    int64_t index[WM__AXES];
    // Read through the context, these would be loads from a GPU's global memory.
    int64_t sizes[WM__AXES];

    decltype(auto) operator[](wm__index next) const {
        if constexpr (Left == 1) {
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

template <class Element, int Dimensions>
static inline int64_t wm_size(const wm__view<Element, Dimensions> &array, int dimension) {
    const int axis = WM__AXES - Dimensions + dimension;
    return axis == 0 ? array.sizes[0] : axis == 1 ? array.sizes[1] : array.sizes[2];
}

template <class Element, int Dimensions, class Value>
static inline void wm_reduce(const wm__view<Element, Dimensions, 1> &array, wm__index i,
                             Value value) {
    wm__reduce_into(&array.find(i, true), array.context.operation, (Element)value);
}

// The value learns the line, where there is no index to do so.
template <class Element> struct wm__contribution {
    using itself = wm__contribution;
    Element value;
    wm__index first;

    wm__contribution(Element number, const char *in = __builtin_FILE(), int at = __builtin_LINE())
        : value(number), first(0, in, at) {}
};

template <class Element>
static inline void wm_reduce(const wm__view<Element, 1> &array,
                             typename wm__contribution<Element>::itself given) {
    wm_reduce(array, given.first, given.value);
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
