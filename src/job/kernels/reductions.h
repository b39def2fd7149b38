/* Combines a value into an element that, on a GPU, all threads of a launch's piece share. */
#ifndef WM_JOB_KERNELS_REDUCTIONS_H
#define WM_JOB_KERNELS_REDUCTIONS_H

template <class T> constexpr bool wm__has_fractions = (T)0.5 != 0;

template <class T> static inline T wm__apply(int operation, T a, T b) {
    if constexpr (wm__has_fractions<T>)
        return WM__APPLY(T, T, operation, a, b);
    else
        return WM__APPLY(T, uint64_t, operation, a, b);
}

template <class T> constexpr bool wm__is_signed_integer = !wm__has_fractions<T> && (T)-1 < (T)0;

static inline void wm__note_overflow(const wm__context &context) {
    *context.args->overflow = context.parameter + 1;
}

template <class T> static inline T wm__combine(const wm__context &context, T a, T b) {
    const T result = wm__apply(context.operation, a, b);
    if constexpr (wm__is_signed_integer<T>)
        if (__builtin_expect(WM__OVERFLOWS(context.operation, a, b, result), 0))
            wm__note_overflow(context);
    return result;
}

template <class Element, class Value>
static inline Element wm__as_element(const wm__context &context, Value value) {
    if constexpr (__is_class(Value) || __is_enum(Value) || sizeof(Value) == 1) {
        return (Element)value;
    } else {
        static_assert(
            wm__has_fractions<Element> || !wm__has_fractions<Value>,
            "this is a floating value for an array of integers, so it would lose its "
            "fraction; use an array of double, or if that is meant, write (int64_t)value");
        if constexpr (wm__is_signed_integer<Element> && sizeof(Value) > sizeof(Element))
            if ((Value)(Element)value != value)
                wm__note_overflow(context);
        return (Element)value;
    }
}

#ifdef __CUDACC_RTC__

// NVRTC has __builtin_bit_cast only since 12.3.
template <class To, class From> static inline To wm__bit_cast(From from) {
    const union {
        From from;
        To to;
    } both = {from};
    return both.to;
}

template <class T, class Bits>
static inline void wm__reduce_as(const wm__context &context, T *place, T value) {
    constexpr unsigned all = ~0u;
    // A warp that agrees on the element, as for one total, needs only one atomic.
    if (__activemask() == all && __match_any_sync(all, (unsigned long long)place) == all) {
        unsigned lane;
        asm("mov.u32 %0, %%laneid;" : "=r"(lane));
        for (unsigned distance = 16; distance; distance /= 2) {
            Bits other = __shfl_sync(all, wm__bit_cast<Bits>(value), lane ^ distance);
            value = wm__combine(context, value, wm__bit_cast<T>(other));
        }
        if (lane)
            return;
    }
    if (context.operation == WM__ADD) {
        if constexpr (wm__has_fractions<T>)
            atomicAdd(place, value);
        else
            wm__combine(context, (T)atomicAdd((Bits *)place, (Bits)value), value);
        return;
    }
    for (Bits seen = *(volatile Bits *)place, expected;;) {
        const Bits wanted = wm__bit_cast<Bits>(wm__combine(context, wm__bit_cast<T>(seen), value));
        if (wanted == seen ||
            (expected = seen, seen = atomicCAS((Bits *)place, seen, wanted), seen == expected))
            return;
    }
}

template <class T>
static inline void wm__reduce_into(const wm__context &context, T *place, T value) {
    if constexpr (sizeof(T) == 4)
        wm__reduce_as<T, unsigned>(context, place, value);
    else if constexpr (sizeof(T) == 8)
        wm__reduce_as<T, unsigned long long>(context, place, value);
}

#else

template <class T>
static inline void wm__reduce_into(const wm__context &context, T *place, T value) {
    *place = wm__combine(context, *place, value);
}

#endif

#endif
