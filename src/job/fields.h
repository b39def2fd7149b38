/* Walks the numbers and texts inside a key or value, and orders them. */
#ifndef WM_JOB_FIELDS_H
#define WM_JOB_FIELDS_H

#include "text.h"

// Calls `visit` with each number and wm_bytes. With `Strings`, a char array is one leaf too.
template <bool Strings = true, class T, class Visit>
static inline void wm__each_leaf(T &whole, const Visit &visit) {
    using Plain = wm__plain<T>;
    if constexpr (wm__is_struct<Plain>) {
        wm__with_fields(whole,
                        [&](auto &...field) { (wm__each_leaf<Strings>(field, visit), ...); });
    } else if constexpr (wm__array_size<Plain> > 0 && !(Strings && wm__is_string<Plain>)) {
        for (auto &element : whole)
            wm__each_leaf<Strings>(element, visit);
    } else if constexpr (!wm__same<Plain, wm_none>) {
        visit(whole);
    }
}

// Calls `visit(index, leaf)`, where `index` is the outermost field that holds the leaf.
template <class T, class Visit> static inline void wm__each_field_leaf(T &whole, Visit visit) {
    wm__with_fields(whole, [&](auto &...field) {
        unsigned index = 0;
        auto visit_leaf = [&](auto &leaf) { visit(index, leaf); };
        ((wm__each_leaf(field, visit_leaf), index++), ...);
    });
}

// The leaf of `other` that is where `leaf` is in `whole`.
template <class T, class Leaf>
static inline const Leaf &wm__twin(const T &whole, const Leaf &leaf, const T &other) {
    return *(const Leaf *)((const char *)&other + ((const char *)&leaf - (const char *)&whole));
}

template <class T> constexpr bool wm__is_text = wm__same<T, wm_bytes> || wm__is_string<T>;

// A char array is text up to its first NUL.
template <class T> static inline wm_bytes wm__text_of(const T &leaf) {
    if constexpr (wm__is_string<T>)
        return {leaf, wm__find_byte(leaf, sizeof leaf, '\0')};
    else
        return leaf;
}

template <class T> constexpr bool wm__is_signed() {
    if constexpr (__is_enum(T))
        return wm__is_signed<__underlying_type(T)>();
    else
        return !wm__one_of<T, bool, unsigned char, unsigned short, unsigned, unsigned long,
                           unsigned long long>;
}

// The bits of a number in the top of a word, with one zero and one NaN.
template <class T> static inline uint64_t wm__top_bits(T number) {
    if constexpr (wm__same<T, double>)
        return number != number ? 0x7ff8ul << 48
               : number == 0    ? 0
                                : wm__same_bits<uint64_t>(number);
    else if constexpr (wm__same<T, float>)
        return number != number ? 0x7fc0ul << 48
               : number == 0    ? 0
                                : (uint64_t)wm__same_bits<uint32_t>(number) << 32;
    else
        return (uint64_t)number << (64 - 8 * sizeof(T));
}

// A word whose top sizeof(T) bytes sort as the number does. NaN is the greatest.
template <class T> static inline uint64_t wm__rank(T number) {
    uint64_t bits = wm__top_bits(number);
    if (wm__is_float<T> && bits >> 63)
        return ~bits;
    return wm__is_signed<T>() ? bits ^ 1ul << 63 : bits;
}

template <class T> static inline T wm__from_rank(uint64_t rank) {
    if (wm__is_signed<T>())
        rank = wm__is_float<T> && !(rank >> 63) ? ~rank : rank ^ 1ul << 63;
    return wm__same_bits<T>(rank >> (64 - 8 * sizeof(T)));
}

template <class T> static inline void wm__assign(T &leaf, const T &other) {
    if constexpr (wm__is_string<T>)
        wm__libc::memcpy(leaf, other, sizeof leaf);
    else
        leaf = other;
}

template <class T> static inline bool wm__sorts_before(const T &a, const T &b) {
    int order = 0;
    wm__each_leaf(a, [&](auto &leaf) {
        if (order)
            return;
        auto &twin = wm__twin(a, leaf, b);
        if constexpr (wm__is_text<wm__plain<decltype(leaf)>>)
            order = wm_compare(wm__text_of(leaf), wm__text_of(twin));
        else
            order = (wm__rank(leaf) > wm__rank(twin)) - (wm__rank(leaf) < wm__rank(twin));
    });
    return order < 0;
}

// Heapsort needs no stack or scratch memory, and has no slow inputs.
template <class T, class Before>
static inline void wm__heapsort(T *array, size_t count, Before before) {
    for (size_t unbuilt = count / 2; count > 1;) {
        bool building = unbuilt > 0;
        size_t hole = building ? --unbuilt : 0;
        T sinking = array[building ? hole : --count];
        if (!building)
            array[count] = array[0];
        for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
            child += child + 1 < count && before(&array[child], &array[child + 1]);
            if (!before(&sinking, &array[child]))
                break;
            array[hole] = array[child];
        }
        array[hole] = sinking;
    }
}

template <class T> static void wm_sort(T *array, size_t count) {
    wm__heapsort(array, count, [](const T *a, const T *b) { return wm__sorts_before(*a, *b); });
}

template <class T>
static void wm_sort(T *array, size_t count, bool (*before)(const T *a, const T *b)) {
    wm__heapsort(array, count, before);
}

#endif
