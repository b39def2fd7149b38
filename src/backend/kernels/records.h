/* Finds the lines of a split. Its text ends in a line ending, and zeros fill up its last chunk and
 * one more. */
#ifndef WM_BACKEND_KERNELS_RECORDS_H
#define WM_BACKEND_KERNELS_RECORDS_H

#include "backend/kernels/common.h"

#if defined(__SSE2__) && !defined(__CUDACC__)
#include <emmintrin.h>
#endif

enum { WM__CHUNK_BYTES = 64 };

typedef struct {
    const uint64_t *text;
    uint64_t *marks;  /* Per chunk, a bit for each byte that finishes an ending. */
    uint64_t *counts; /* Scanned between the two kernels. */
    uint32_t *starts;
} wm__mark_lines_args, wm__list_lines_args;

/* A bit for each byte of the chunk that equals `byte`. */
WM__SHARED_FUNCTION uint64_t wm__match_bytes(const uint64_t *chunk, char byte) {
    uint64_t bits = 0;
#if defined(__SSE2__) && !defined(__CUDACC__)
#pragma GCC unroll 4
    for (int i = 0; i < WM__CHUNK_BYTES / 16; i++) {
        __m128i same =
            _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)chunk + i), _mm_set1_epi8(byte));
        bits |= (uint64_t)_mm_movemask_epi8(same) << 16 * i;
    }
#else
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    for (int i = 0; i < WM__CHUNK_BYTES / 8; i++) {
        uint64_t word = chunk[i] ^ 0x0101010101010101 * (uint64_t)byte;
        uint64_t zeros = ~(((word & low_bits) + low_bits) | word | low_bits) >> 7;
        bits |= zeros * 0x0102040810204080 >> 56 << 8 * i;
    }
#endif
    return bits;
}

WM__KERNEL(mark_lines) {
    const uint64_t *chunk = a->text + i * (WM__CHUNK_BYTES / 8);
    uint64_t lf = wm__match_bytes(chunk, '\n'), cr = wm__match_bytes(chunk, '\r');
    uint64_t before_lf = lf >> 1 | (uint64_t)((char)chunk[WM__CHUNK_BYTES / 8] == '\n') << 63;
    a->marks[i] = lf | (cr & ~before_lf);
    a->counts[i] = (uint64_t)wm__count_bits(a->marks[i]);
}

WM__KERNEL(list_lines) {
    uint32_t *next = a->starts + a->counts[i] + 1;
    if (i == 0)
        a->starts[0] = 0;
    for (uint64_t marks = a->marks[i]; marks; marks &= marks - 1)
        *next++ = (uint32_t)i * WM__CHUNK_BYTES + (uint32_t)wm__lowest_bit(marks) + 1;
}

typedef struct {
    const uint32_t *line_starts;
    uint32_t lines_per_record, *starts;
} wm__join_lines_args;

WM__KERNEL(join_lines) {
    a->starts[i] = a->line_starts[i * a->lines_per_record];
}

typedef struct {
    uint32_t any_long;
    uint32_t too_long_inverse; /* ~record of the first over the limit, or 0. */
} wm__record_status;

typedef struct {
    const char *text;
    const uint32_t *starts;
    uint32_t ending_bytes, long_bytes, most_bytes; /* long_bytes <= most_bytes */
    wm__record_status *outcome;
} wm__measure_records_args;

WM__KERNEL(measure_records) {
    if (a->starts[i + 1] - a->starts[i] <= a->long_bytes)
        return;
    a->outcome->any_long = 1;
    if (wm__record_bytes(a->text, a->starts + i, a->ending_bytes) > a->most_bytes)
        wm__raise(&a->outcome->too_long_inverse, ~(uint32_t)i);
}

#endif
