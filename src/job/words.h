/* Tests on the eight bytes of a word at once. The first byte is in the lowest bits. Valid as C, C++
 * and CUDA. */
#ifndef WM_JOB_WORDS_H
#define WM_JOB_WORDS_H

#include <stdint.h>

// The lowest bit that is set is the top bit of the first byte below `limit`, which is up to 128.
static inline uint64_t wm__bytes_below(uint64_t word, uint8_t limit) {
    return (word - 0x0101010101010101ul * limit) & ~word & 0x8080808080808080;
}

// Likewise for the first that equals `byte`.
static inline uint64_t wm__bytes_equal(uint64_t word, char byte) {
    return wm__bytes_below(word ^ 0x0101010101010101ul * (uint8_t)byte, 1);
}

// Gives the other case to the 26 letters from `first`, which is A or a.
static inline uint64_t wm__flip_case(uint64_t word, uint64_t first) {
    const uint64_t ones = 0x0101010101010101, highs = 0x80 * ones;
    const uint64_t from_first = (word & ~highs) + (0x80 - first) * ones;
    const uint64_t letters = from_first & ~(from_first - 26 * ones) & ~word & highs;
    return word ^ letters >> 2;
}

#endif
