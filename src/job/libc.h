/* The part of the C library that a job has, the same on every back end. It is compiled in a
 * namespace around the job's, which hides CUDA's own overloads and lets a job reuse any name. */
#ifndef WM_JOB_LIBC_H
#define WM_JOB_LIBC_H

#include <stddef.h>
#include <stdint.h>

// The job's text is already preprocessed, so no macro but the standard's own may touch its names.
#undef assert
#undef CUDARTAPI

#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 3
// These versions of NVRTC have no built-in for either, and give 0 / 0 a sign.
#define WM__INFINITY (1.0f / 0.0f)
#define WM__NAN (-(0.0f / 0.0f))
#else
#define WM__INFINITY (__builtin_bit_cast(float, 0x7f800000))
#define WM__NAN (__builtin_bit_cast(float, 0x7fc00000))
#endif

#define WM__MATH_1(name)                                                                           \
    static inline double name(double x) {                                                          \
        return WM__NATIVE(name)(x);                                                                \
    }                                                                                              \
    static inline float name##f(float x) {                                                         \
        return WM__NATIVE(name##f)(x);                                                             \
    }
#define WM__MATH_2(name, Second)                                                                   \
    static inline double name(double x, Second y) {                                                \
        return WM__NATIVE(name)(x, y);                                                             \
    }                                                                                              \
    static inline float name##f(float x, Second y) {                                               \
        return WM__NATIVE(name##f)(x, y);                                                          \
    }
#define WM__MATH_BINARY(name)                                                                      \
    static inline double name(double x, double y) {                                                \
        return WM__NATIVE(name)(x, y);                                                             \
    }                                                                                              \
    static inline float name##f(float x, float y) {                                                \
        return WM__NATIVE(name##f)(x, y);                                                          \
    }

// clang-format off
WM__MATH_1(sqrt) WM__MATH_1(cbrt) WM__MATH_1(exp) WM__MATH_1(exp2) WM__MATH_1(expm1)
WM__MATH_1(log) WM__MATH_1(log2) WM__MATH_1(log10) WM__MATH_1(log1p)
WM__MATH_1(sin) WM__MATH_1(cos) WM__MATH_1(tan) WM__MATH_1(asin) WM__MATH_1(acos) WM__MATH_1(atan)
WM__MATH_1(sinh) WM__MATH_1(cosh) WM__MATH_1(tanh) WM__MATH_1(asinh) WM__MATH_1(acosh)
WM__MATH_1(atanh) WM__MATH_1(erf) WM__MATH_1(erfc) WM__MATH_1(tgamma) WM__MATH_1(lgamma)
WM__MATH_1(fabs) WM__MATH_1(floor) WM__MATH_1(ceil) WM__MATH_1(trunc) WM__MATH_1(round)
WM__MATH_1(rint) WM__MATH_1(nearbyint)
WM__MATH_BINARY(pow) WM__MATH_BINARY(atan2) WM__MATH_BINARY(hypot) WM__MATH_BINARY(fmod)
WM__MATH_BINARY(remainder) WM__MATH_BINARY(fmin) WM__MATH_BINARY(fmax) WM__MATH_BINARY(copysign)
WM__MATH_BINARY(nextafter) WM__MATH_2(ldexp, int) WM__MATH_2(frexp, int *)

static inline double modf(double x, double *whole) { return WM__NATIVE(modf)(x, whole); }
static inline double fma(double x, double y, double z) { return WM__NATIVE(fma)(x, y, z); }
static inline float fmaf(float x, float y, float z) { return WM__NATIVE(fmaf)(x, y, z); }
static inline long lround(double x) { return WM__NATIVE(lround)(x); }
static inline long long llround(double x) { return WM__NATIVE(llround)(x); }
static inline bool isnan(double x) { return x != x; }
static inline bool isinf(double x) { return fabs(x) > 0x1.fffffffffffffp1023; }
static inline bool isfinite(double x) { return fabs(x) <= 0x1.fffffffffffffp1023; }
static inline bool signbit(double x) { return copysign(1, x) < 0; }

// Unlike C's, this abs never drops a fraction or the top of a 64-bit number.
template <class Number> static inline auto abs(Number x) { return x > 0 ? +x : 0 - x; }
static inline long labs(long x) { return abs(x); }
static inline long long llabs(long long x) { return abs(x); }

static inline int isdigit(int c) { return c >= '0' && c <= '9'; }
static inline int islower(int c) { return c >= 'a' && c <= 'z'; }
static inline int isupper(int c) { return c >= 'A' && c <= 'Z'; }
static inline int isalpha(int c) { return islower(c) || isupper(c); }
static inline int isalnum(int c) { return isalpha(c) || isdigit(c); }
static inline int isxdigit(int c) { return isdigit(c) || ((c | 32) >= 'a' && (c | 32) <= 'f'); }
static inline int isblank(int c) { return c == ' ' || c == '\t'; }
static inline int isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline int isprint(int c) { return c >= ' ' && c <= '~'; }
static inline int isgraph(int c) { return isprint(c) && c != ' '; }
static inline int ispunct(int c) { return isgraph(c) && !isalnum(c); }
static inline int iscntrl(int c) { return (c >= 0 && c < ' ') || c == 127; }
static inline int tolower(int c) { return isupper(c) ? c + 32 : c; }
static inline int toupper(int c) { return islower(c) ? c - 32 : c; }
// clang-format on

static inline void *memcpy(void *to, const void *from, size_t size) {
    return WM__NATIVE(memcpy)(to, from, size);
}

static inline void *memset(void *to, int byte, size_t size) {
    return WM__NATIVE(memset)(to, byte, size);
}

static inline void *memmove(void *to, const void *from, size_t size) {
    bool forward = (uintptr_t)to < (uintptr_t)from;
#pragma unroll 1
    for (size_t i = 0; i < size; i++) {
        size_t at = forward ? i : size - 1 - i;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

static inline int memcmp(const void *a, const void *b, size_t size) {
    size_t i = 0;
#pragma unroll 1
    while (size >= wm__far_bytes && i + 16 <= size &&
           wm__peek((const char *)a + i) == wm__peek((const char *)b + i))
        i += 8;
#pragma unroll 1
    for (; i < size; i++)
        if (int difference = ((const uint8_t *)a)[i] - ((const uint8_t *)b)[i])
            return difference;
    return 0;
}

static inline void *memchr(const void *bytes, int byte, size_t size) {
    size_t at = wm__find_byte((const char *)bytes, size, (char)byte);
    return at < size ? (char *)bytes + at : nullptr;
}

static inline size_t strlen(const char *text) {
    size_t size = 0;
    while (text[size])
        size++;
    return size;
}

static inline int strncmp(const char *a, const char *b, size_t most) {
    for (size_t i = 0; i < most; i++)
        if (a[i] != b[i] || !a[i])
            return (uint8_t)a[i] - (uint8_t)b[i];
    return 0;
}

static inline int strcmp(const char *a, const char *b) {
    return strncmp(a, b, SIZE_MAX);
}

static inline char *strchr(const char *text, int byte) {
    return (char *)memchr(text, byte, strlen(text) + 1);
}

static inline char *strcpy(char *to, const char *from) {
    return (char *)memcpy(to, from, strlen(from) + 1);
}

#endif
