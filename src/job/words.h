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

static inline uint64_t wm__lower_case(uint64_t word) {
    const uint64_t ones = 0x0101010101010101;
    const uint64_t low = word & ones * 0x7f;
    const uint64_t capitals = (low + ones * (0x80 - 'A')) & ~(low + ones * (0x7f - 'Z')) & ~word;
    return word | (capitals & ones * 0x80) >> 2;
}

#endif
