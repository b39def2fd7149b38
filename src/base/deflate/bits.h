/* Reads the bits of deflate data (RFC 1951). This folder is compiled for the host and for the GPU,
 * so it allocates nothing and calls no library. */
#ifndef WM_BASE_DEFLATE_BITS_H
#define WM_BASE_DEFLATE_BITS_H

#include "job/abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* On a GPU, the bytes are aligned to 8, and this many more can be read after them. */
enum { WM__BIT_READER_PADDING = 16 };

typedef struct {
    const uint8_t *bytes;
    uint64_t size;
    uint64_t bit; /* The next to be read. */
} wm__bit_reader;

/* Bytes past the input's end have any value. */
WM__SHARED_FUNCTION uint64_t wm__word_at(const wm__bit_reader *in, uint64_t at) {
#ifdef __CUDA_ARCH__
    const uint64_t *words = (const uint64_t *)in->bytes + (at < in->size ? at : in->size) / 8;
    const unsigned shift = 8 * (at % 8);
    return words[0] >> shift | words[1] << 1 << (63 - shift);
#else
    uint64_t word = 0;
    if (__builtin_expect(at + sizeof word <= in->size, 1))
        memcpy(&word, in->bytes + at, sizeof word);
    else
        for (uint64_t i = at; i < in->size; i++)
            word |= (uint64_t)in->bytes[i] << 8 * (i - at);
    return word;
#endif
}

/* At least 57 of them. */
WM__SHARED_FUNCTION uint64_t wm__peek_bits(const wm__bit_reader *in) {
    return wm__word_at(in, in->bit / 8) >> in->bit % 8;
}

WM__SHARED_FUNCTION uint32_t wm__low_bits(uint64_t bits, unsigned count) {
    return (uint32_t)bits & ((1u << count) - 1);
}

WM__SHARED_FUNCTION unsigned wm__lowest_place(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return (unsigned)__builtin_ctz(bits);
#endif
}

WM__SHARED_FUNCTION uint32_t wm__take_bits(wm__bit_reader *in, unsigned count) {
    const uint32_t bits = wm__low_bits(wm__peek_bits(in), count);
    in->bit += count;
    return bits;
}

#endif
