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

/* A place in the input or output. A GPU has less than 4 GiB of those, and is slow with 64 bits. */
#ifdef __CUDA_ARCH__
typedef uint32_t wm__index;
#else
typedef size_t wm__index;
#endif

typedef struct {
    const uint8_t *bytes;
    uint64_t size;
    uint64_t bit; /* The next to be read. */
} wm__bit_reader;

/* Bytes past the input's end have any value. */
WM__SHARED_FUNCTION uint64_t wm__word_at(const wm__bit_reader *in, wm__index at) {
#ifdef __CUDA_ARCH__
    const uint32_t *words = (const uint32_t *)in->bytes + min(at, (uint32_t)in->size) / 4;
    const uint32_t low = __ldg(words), middle = __ldg(words + 1), high = __ldg(words + 2);
    return __funnelshift_r(low, middle, 8 * at) | (uint64_t)__funnelshift_r(middle, high, 8 * at)
                                                      << 32;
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
    return wm__word_at(in, (wm__index)(in->bit / 8)) >> in->bit % 8;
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

/* The next bits, so that the load of a word is not in the way of each code. */
typedef struct {
    uint64_t bits;
    unsigned held;  /* Those that precede `next`. Any others are right, or 0. */
    wm__index next; /* A byte of the input. */
} wm__bit_buffer;

WM__SHARED_FUNCTION wm__bit_buffer wm__buffer_bits(const wm__bit_reader *in) {
    wm__bit_buffer buffer;
    buffer.bits = wm__peek_bits(in);
    buffer.held = 56 - in->bit % 8;
    buffer.next = (wm__index)(in->bit / 8 + 7);
    return buffer;
}

/* Leaves 64 bits that are right, or returns false if fewer than 56 are the input's. */
WM__SHARED_FUNCTION bool wm__refill_bits(wm__bit_buffer *buffer, const wm__bit_reader *in) {
    buffer->bits |= wm__word_at(in, buffer->next) << buffer->held;
    buffer->next += (63 - buffer->held) / 8;
    buffer->held |= 56;
    return __builtin_expect(buffer->next <= (wm__index)in->size, 1);
}

WM__SHARED_FUNCTION void wm__drop_bits(wm__bit_buffer *buffer, unsigned count) {
    buffer->bits >>= count;
    buffer->held -= count;
}

WM__SHARED_FUNCTION uint64_t wm__buffered_bit(const wm__bit_buffer *buffer) {
    return 8 * (uint64_t)buffer->next - buffer->held;
}

#endif
