/* Work on a box of an array's elements. Each kernel takes the index of one of them. */
#ifndef WM_BACKEND_KERNELS_ARRAYS_H
#define WM_BACKEND_KERNELS_ARRAYS_H

#include "backend/kernels/common.h"
#include "job/kernels/abi.h"

/* A box as it lies in memory. The last width, and the pitches, are in bytes. */
typedef struct {
    char *first;
    uint64_t widths[WM__AXES], pitches[WM__AXES - 1];
} wm__rows;

WM__SHARED_FUNCTION char *wm__byte_of(const wm__rows *rows, uint64_t byte) {
    const uint64_t row = byte / rows->widths[2];
    return rows->first + row / rows->widths[1] * rows->pitches[0] +
           row % rows->widths[1] * rows->pitches[1] + byte % rows->widths[2];
}

WM__SHARED_FUNCTION void wm__copy_element(char *to, const char *from, uint32_t bytes) {
    if (bytes == 8)
        *(uint64_t *)to = *(const uint64_t *)from;
    else if (bytes == 4)
        *(uint32_t *)to = *(const uint32_t *)from;
    else if (bytes == 2)
        *(uint16_t *)to = *(const uint16_t *)from;
    else
        *to = *from;
}

typedef struct {
    char *elements;
    uint64_t bits;
    uint32_t bytes;
} wm__fill_elements_args;

WM__KERNEL(fill_elements) {
    wm__copy_element(a->elements + i * a->bytes, (const char *)&a->bits, a->bytes);
}

typedef struct {
    wm__rows into, from;
    wm__parameter_type type;
    wm__operator operation;
    uint32_t *overflow; /* Gets 1 if a signed integer does not fit. */
} wm__combine_elements_args;

#define WM__COMBINE_AS(T, Bits)                                                                    \
    *(T *)into = WM__APPLY(T, Bits, a->operation, *(T *)into, *(const T *)from)

#define WM__COMBINE_SIGNED(T)                                                                      \
    do {                                                                                           \
        const T before = *(T *)into;                                                               \
        WM__COMBINE_AS(T, uint64_t);                                                               \
        if (WM__OVERFLOWS(a->operation, before, *(const T *)from, *(T *)into))                     \
            *a->overflow = 1;                                                                      \
    } while (0)

WM__KERNEL(combine_elements) {
    char *into = wm__byte_of(&a->into, i * a->type.bytes);
    const char *from = wm__byte_of(&a->from, i * a->type.bytes);
    const bool is_wide = a->type.bytes == 8;
    if (a->type.is_float && is_wide)
        WM__COMBINE_AS(double, double);
    else if (a->type.is_float)
        WM__COMBINE_AS(float, float);
    else if (a->type.is_signed && is_wide)
        WM__COMBINE_SIGNED(int64_t);
    else if (a->type.is_signed)
        WM__COMBINE_SIGNED(int32_t);
    else if (is_wide)
        WM__COMBINE_AS(uint64_t, uint64_t);
    else
        WM__COMBINE_AS(uint32_t, uint64_t);
}

typedef struct {
    wm__rows elements;
    uint32_t element_bytes, value_bytes;
    wm__batch_view pairs;
    uint64_t first_key;
} wm__pack_rows_args, wm__unpack_rows_args;

/* Makes a pair of each row, and the offsets of those. */
WM__KERNEL(pack_rows) {
    const uint64_t byte = i * a->element_bytes, row = byte / a->value_bytes;
    const uint64_t size = wm__pair_bytes(sizeof a->first_key, a->value_bytes);
    wm__pair *pair = (wm__pair *)(a->pairs.pairs + row * size);
    char *value = (char *)(pair + 1) + sizeof a->first_key;
    wm__copy_element(value + byte % a->value_bytes, wm__byte_of(&a->elements, byte),
                     a->element_bytes);
    if (byte % a->value_bytes)
        return;
    pair->key_bytes = sizeof a->first_key, pair->value_bytes = a->value_bytes;
    *(uint64_t *)(pair + 1) = wm__swap(a->first_key + row);
    for (uint32_t at = a->value_bytes; at % 8; at++)
        value[at] = 0;
    ((uint64_t *)a->pairs.offsets)[row + 1] = (row + 1) * size;
    if (!row)
        *(uint64_t *)a->pairs.offsets = 0;
}

WM__KERNEL(unpack_rows) {
    const uint64_t byte = i * a->element_bytes;
    const wm__pair *pair = wm__batch_pair(&a->pairs, byte / a->value_bytes);
    wm__copy_element(wm__byte_of(&a->elements, byte),
                     (const char *)wm__pair_value(pair) + byte % a->value_bytes, a->element_bytes);
}

#endif
