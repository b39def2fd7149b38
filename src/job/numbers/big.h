/* Unsigned integers of many limbs, for exact conversions between binary and decimal. Valid as C and
 * C++. */
#ifndef WM_JOB_NUMBERS_BIG_H
#define WM_JOB_NUMBERS_BIG_H

#include <stdbool.h>
#include <stdint.h>

// For code that seldom runs, where a job that compiles quickly counts for more.
#ifdef __cplusplus
#define WM__RARE WM__OUT_OF_LINE static
#define WM__NO_UNROLL _Pragma("unroll 1")
#else
#define WM__RARE static inline
#define WM__NO_UNROLL
#endif

// The caller gives it enough limbs.
typedef struct {
    uint32_t *limbs;
    int used;
} wm__big;

static inline wm__big wm__make_big(uint32_t *limbs, uint64_t value) {
    wm__big big = {limbs, 0};
    for (; value; value >>= 32)
        limbs[big.used++] = (uint32_t)value;
    return big;
}

static inline uint32_t wm__limb(const wm__big *big, int index) {
    return index < big->used ? big->limbs[index] : 0;
}

WM__RARE void wm__big_multiply(wm__big *big, uint32_t factor, uint32_t addend) {
    uint64_t carry = addend;
    WM__NO_UNROLL
    for (int i = 0, used = big->used; i < used; i++) {
        carry += (uint64_t)big->limbs[i] * factor;
        big->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry)
        big->limbs[big->used++] = (uint32_t)carry;
}

// Multiplies by base to the power of exponent, if that is above zero.
WM__RARE void wm__big_scale(wm__big *big, uint32_t base, int exponent) {
    while (exponent > 0) {
        uint32_t factor = 1;
        WM__NO_UNROLL
        for (; exponent > 0 && factor < 1u << 28; exponent--)
            factor *= base;
        wm__big_multiply(big, factor, 0);
    }
}

// The sign of big + addend - other. The addend may be null.
WM__RARE int wm__big_compare(const wm__big *big, const wm__big *other, const wm__big *addend) {
    int64_t carry = 0;
    uint32_t any = 0;
    WM__NO_UNROLL
    for (int i = 0; i < big->used || i < other->used || (addend && i < addend->used); i++) {
        carry +=
            (int64_t)wm__limb(big, i) + (addend ? wm__limb(addend, i) : 0) - wm__limb(other, i);
        any |= (uint32_t)carry;
        carry >>= 32;
    }
    return carry ? (int)carry : any != 0;
}

// Leaves the remainder and returns the quotient, which the caller keeps small.
WM__RARE uint32_t wm__big_divide(wm__big *big, const wm__big *divisor) {
    uint32_t quotient = 0;
    for (; wm__big_compare(big, divisor, 0) >= 0; quotient++) {
        int64_t borrow = 0;
        WM__NO_UNROLL
        for (int i = 0, used = big->used; i < used; i++) {
            borrow += (int64_t)big->limbs[i] - wm__limb(divisor, i);
            big->limbs[i] = (uint32_t)borrow;
            borrow >>= 32;
        }
        while (big->used && !big->limbs[big->used - 1])
            big->used--;
    }
    return quotient;
}

#endif
