/* Ints from 2^63 to below 2^128, which a hash passes through before its mask or modulus. */
#ifndef WM_JOB_PYTHON_BIG_H
#define WM_JOB_PYTHON_BIG_H

#include "value.h"

namespace wm__py {

struct natural {
    uint64_t low, high;
};

// clang-format off
WM__IN_LINE static bool is_big(value x) { return HAS_BIG_INTS && x.tag() == BIG; }
WM__IN_LINE static bool is_integer(value x) { return is_whole(x) || is_big(x); }
WM__IN_LINE static bool is_natural(value x) { return is_integer(x) && !(x.bits >> 63); }
// clang-format on

WM__IN_LINE static bool are_naturals(value a, value b) {
    return HAS_BIG_INTS && is_natural(a) && is_natural(b);
}

WM__IN_LINE static bool are_naturals_with_big(value a, value b) {
    return are_naturals(a, b) && (is_big(a) || is_big(b));
}

WM__IN_LINE static natural natural_of(value x) {
    return is_big(x) ? *(const natural *)x.bits : natural{x.bits, 0};
}

WM__IN_LINE static uint64_t only_word_of(context *c, value x) {
    require(c, !natural_of(x).high);
    return natural_of(x).low;
}

WM__OUT_OF_LINE static value make_big(context *c, natural x) {
    require(c, HAS_BIG_INTS);
    natural *made = (natural *)allocate(c, sizeof x);
    *made = x;
    return {(uint64_t)made, 0, BIG};
}

WM__IN_LINE static value from_natural(context *c, natural x) {
    return x.high || x.low >> 63 ? make_big(c, x) : py_integer((int64_t)x.low);
}

// It is exact for a number that a double can hold.
WM__IN_LINE static double near_real_of(natural x) {
    return (double)x.high * 0x1p64 + (double)x.low;
}

WM__IN_LINE static bool is_below(natural a, natural b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
}

// Of two ints, at least one of which is big.
static inline int compare_with_big(value a, value b) {
    if (is_big(a) != is_big(b))
        return is_big(a) ? 1 : -1;
    return is_below(natural_of(b), natural_of(a)) - is_below(natural_of(a), natural_of(b));
}

WM__OUT_OF_LINE static value add_naturals(context *c, natural a, natural b) {
    const natural sum = {a.low + b.low, a.high + b.high + (a.low + b.low < a.low)};
    require(c, !is_below(sum, a));
    return from_natural(c, sum);
}

WM__OUT_OF_LINE static value subtract_naturals(context *c, natural a, natural b) {
    require(c, !is_below(a, b));
    return from_natural(c, {a.low - b.low, a.high - b.high - (a.low < b.low)});
}

static inline value multiply_naturals(context *c, natural a, natural b) {
    require(c, !a.high && !b.high);
    return from_natural(c, {a.low * b.low, wm__high_product(a.low, b.low)});
}

static inline natural shifted_down(natural x, uint64_t count) {
    if (count >= 64)
        return {count < 128 ? x.high >> (count - 64) : 0, 0};
    return {x.low >> count | x.high << 1 << (63 - count), x.high >> count};
}

WM__OUT_OF_LINE static value shift_natural_up(context *c, natural x, uint64_t count) {
    require(c, count < 128);
    const natural lost = shifted_down(x, 128 - count);
    require(c, !lost.low && !lost.high);
    if (count >= 64)
        return from_natural(c, {0, x.low << (count - 64)});
    return from_natural(c, {x.low << count, x.high << count | x.low >> 1 >> (63 - count)});
}

// Long division by digits of 32 bits. `*rest` is the upper word, which is below the divisor.
static inline uint64_t divide_words(uint64_t *rest, uint64_t low, uint64_t divisor) {
    constexpr uint64_t base = 1ul << 32;
    const int shift = wm__leading_zeros(divisor);
    const uint64_t bottom = divisor << shift;
    uint64_t top = *rest << shift | low >> 1 >> (63 - shift), quotient = 0;
    low <<= shift;
    for (int place = 32; place >= 0; place -= 32) {
        const uint64_t next = (low >> place) % base;
        uint64_t digit = top / (bottom / base), spare = top - digit * (bottom / base);
        // With the divisor's top bit set, the guess is at most 2 too large.
        while (spare < base && (digit >= base || digit * (bottom % base) > spare * base + next)) {
            digit--;
            spare += bottom / base;
        }
        top = top * base + next - digit * bottom;
        quotient = quotient * base + digit;
    }
    *rest = top >> shift;
    return quotient;
}

WM__OUT_OF_LINE static value divide_naturals(context *c, natural a, natural b, bool wants_rest) {
    if (b.high) {
        require(c, !b.low && !(b.high & (b.high - 1)));
        return from_natural(c, wants_rest ? natural{a.low, a.high & (b.high - 1)}
                                          : natural{a.high / b.high, 0});
    }
    if (!b.low)
        return raise(c, ZERO_DIVISION_ERROR);
    const uint64_t high = a.high < b.low ? 0 : a.high / b.low;
    uint64_t rest = a.high - high * b.low;
    const uint64_t low = divide_words(&rest, a.low, b.low);
    return from_natural(c, wants_rest ? natural{rest, 0} : natural{low, high});
}

// A power of two as the divisor rounds no further.
static inline value scale_natural(context *c, value top, natural bottom) {
    const uint64_t bits = bottom.low | bottom.high;
    require(c, !bottom.low != !bottom.high && !(bits & (bits - 1)));
    return py_real((double)only_word_of(c, top) / near_real_of(bottom));
}

// A negative int has all its upper bits set, which only a mask takes off again.
WM__OUT_OF_LINE static value combine_big_bits(context *c, char sign, value a, value b) {
    require(c, is_integer(a) && is_integer(b) && (sign == '&' || are_naturals(a, b)));
    const natural x = is_natural(a) ? natural_of(a) : natural{a.bits, UINT64_MAX};
    const natural y = is_natural(b) ? natural_of(b) : natural{b.bits, UINT64_MAX};
    return from_natural(c, sign == '&'   ? natural{x.low & y.low, x.high & y.high}
                           : sign == '|' ? natural{x.low | y.low, x.high | y.high}
                                         : natural{x.low ^ y.low, x.high ^ y.high});
}

} // namespace wm__py

#endif
