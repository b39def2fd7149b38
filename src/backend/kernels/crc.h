/* The CRC-32 of gzip, from pieces that are summed side by side. A polynomial here is modulo that of
 * the CRC, and has its lowest power in the top bit. */
#ifndef WM_BACKEND_KERNELS_CRC_H
#define WM_BACKEND_KERNELS_CRC_H

#include "backend/kernels/common.h"

enum { WM__SUMMED_BYTES = 1024 };

WM__SHARED_FUNCTION uint32_t wm__times_x(uint32_t polynomial) {
    return polynomial >> 1 ^ (polynomial & 1 ? 0xedb88320 : 0);
}

WM__SHARED_FUNCTION uint32_t wm__multiply_polynomials(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (int bit = 31; bit >= 0; bit--, b = wm__times_x(b))
        product ^= a >> bit & 1 ? b : 0;
    return product;
}

/* For each WM__SUMMED_BYTES of the text. */
typedef struct {
    const uint64_t *text;
    uint64_t size;
    uint32_t *crc; /* Zeroed. */
} wm__sum_crc_args;
WM__KERNEL(sum_crc) {
    const uint32_t x_to_the_8 = 1u << 23;
    uint64_t at = i * WM__SUMMED_BYTES;
    const uint64_t end = at + WM__SUMMED_BYTES < a->size ? at + WM__SUMMED_BYTES : a->size;
    uint32_t crc = UINT32_MAX;
    for (uint64_t word = 0; at < end; at++, word >>= 8) {
        word = at % 8 ? word : a->text[at / 8];
        crc ^= (uint8_t)word;
        for (int bit = 0; bit < 8; bit++)
            crc = wm__times_x(crc);
    }
    // The whole's CRC is the sum of each piece's, shifted by the bytes that follow the piece.
    crc = ~crc;
    uint32_t power = x_to_the_8;
    for (uint64_t rest = a->size - end; rest; rest /= 2) {
        crc = rest % 2 ? wm__multiply_polynomials(crc, power) : crc;
        power = wm__multiply_polynomials(power, power);
    }
    wm__flip_bits(a->crc, crc);
}

#endif
