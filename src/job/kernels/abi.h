/* The memory layouts that arrays' launches, the engine's kernels and a compiled kernel share. Valid
 * as C, C++ and CUDA. An array with fewer than three dimensions lacks the first axes; a grid lacks
 * the last dimensions. Those have the size 1. */
#ifndef WM_JOB_KERNELS_ABI_H
#define WM_JOB_KERNELS_ABI_H

#include <stdint.h>

enum {
    WM__AXES = 3,
    WM__MOST_PARAMETERS = 24,
    WM__MOST_ACCESS_RANGES = 32,
    WM__FILE_NAME_BYTES = 64
};

typedef struct {
    int64_t from[WM__AXES], to[WM__AXES];
} wm__box;

typedef enum { WM__READS, WM__WRITES, WM__UPDATES, WM__REDUCES } wm__mode;

typedef enum { WM__ADD, WM__MULTIPLY, WM__AND, WM__OR, WM__LEAST, WM__GREATEST } wm__operator;

/* Integers wrap here. A NaN wins, so that the order does not matter. `Bits` is T, without any sign.
 */
#define WM__APPLY(T, Bits, operation, a, b)                                                        \
    ((operation) == WM__ADD        ? (T)((Bits)(a) + (Bits)(b))                                    \
     : (operation) == WM__MULTIPLY ? (T)((Bits)(a) * (Bits)(b))                                    \
     : (operation) == WM__AND      ? (T)((uint64_t)(a) & (uint64_t)(b))                            \
     : (operation) == WM__OR       ? (T)((uint64_t)(a) | (uint64_t)(b))                            \
     : (b) != (b) || ((operation) == WM__LEAST ? (b) < (a) : (b) > (a)) ? (b)                      \
                                                                        : (a))

/* Whether WM__APPLY has left the range of a signed integer. `result` is what it gave. */
#define WM__OVERFLOWS(operation, a, b, result)                                                     \
    ((operation) == WM__ADD                ? (((a) ^ (result)) & ((b) ^ (result))) < 0             \
     : (operation) != WM__MULTIPLY || !(a) ? 0                                                     \
     : (a) == -1                           ? (b) < 0 && (result) < 0                               \
                                           : (result) / (a) != (b))

/* A compiled kernel has one of these for each parameter, as wm__signature. */
typedef struct {
    uint8_t bytes, is_float, is_signed, is_const, dimensions;
} wm__parameter_type;

/* An index, from a thread's block and its place in that. */
typedef struct {
    int64_t constant, block[WM__AXES], local[WM__AXES];
} wm__linear;

/* What a thread may touch of the array that is a parameter. */
typedef struct {
    uint32_t parameter, mode;
    wm__linear from[WM__AXES], to[WM__AXES];
} wm__access_range;

typedef struct {
    uint64_t thread; /* Its number in the grid; all ones if there is no report. */
    uint32_t lock, parameter, line;
    int64_t index[WM__AXES], global[WM__AXES];
    char file[WM__FILE_NAME_BYTES];
} wm__stray_access;

typedef struct {
    wm__stray_access first;
    uint64_t spare; /* What such an access gets instead. */
    uint32_t count;
    wm__access_range ranges[WM__MOST_ACCESS_RANGES];
    struct {
        wm__box held;
        uint8_t *touched; /* If not NULL, a byte for each element that is held. */
    } arrays[WM__MOST_PARAMETERS];
} wm__check;

typedef struct {
    union {
        int64_t integer;
        double real;
        uint64_t origin; /* Where the array's very first element would be. */
    } as;
    int64_t strides[WM__AXES - 1], sizes[WM__AXES];
} wm__argument;

typedef struct {
    wm__box threads;
    int64_t grid[WM__AXES], block[WM__AXES];
    int64_t blocks[WM__AXES], first_block[WM__AXES]; /* A GPU divides slowly. */
    uint32_t turns; /* How many calls of plain C each GPU thread makes. */
    wm__check *check;
    uint32_t *overflow; /* Gets the number, from 1, of a parameter whose reduction overflows. */
    wm__argument arguments[WM__MOST_PARAMETERS];
} wm__kernel_args;

#endif
