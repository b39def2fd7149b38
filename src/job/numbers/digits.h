/* The exact decimal digits of a floating-point number, and its text in Java's style. Valid as C and
 * C++, so that jobs and the host print alike. */
#ifndef WM_JOB_NUMBERS_DIGITS_H
#define WM_JOB_NUMBERS_DIGITS_H

#include "big.h"

// The number 0.DIGITS times 10^point. Digits outside `count` are zeros.
typedef struct {
    int count, point;
    char digits[772]; // A double's exact value has at most 767.
} wm__decimal;

static inline char wm__digit(const wm__decimal *decimal, int index) {
    return index >= 0 && index < decimal->count ? decimal->digits[index] : '0';
}

static inline void wm__round_decimal_up(wm__decimal *decimal) {
    while (decimal->count && decimal->digits[decimal->count - 1] == '9')
        decimal->count--;
    if (decimal->count) {
        decimal->digits[decimal->count - 1]++;
    } else {
        decimal->digits[decimal->count++] = '1';
        decimal->point++;
    }
}

// A finite number as top / bottom times 10^point, with the distances to the midpoints between it
// and its neighbours.
typedef struct {
    wm__big top, bottom, above, below;
    int point;
    bool even;
    uint32_t limbs[4][38];
} wm__ratio;

// Multiplies by base to the power of exponent, which may be below zero.
static inline void wm__scale_ratio(wm__ratio *ratio, uint32_t base, int exponent) {
    wm__big_scale(&ratio->top, base, exponent);
    wm__big_scale(&ratio->above, base, exponent);
    wm__big_scale(&ratio->below, base, exponent);
    wm__big_scale(&ratio->bottom, base, -exponent);
}

// Leaves top / bottom in [0.1, 1). `bits` are those of a double above zero, which holds a float's
// value if `single`.
WM__RARE void wm__make_ratio(wm__ratio *ratio, uint64_t bits, bool single) {
    const int precision = single ? 24 : 53, least = single ? -149 : -1074;
    const int stored = (int)(bits >> 52), own_power = stored ? stored - 1075 : -1074;
    uint64_t whole = (bits & ((1ul << 52) - 1)) | (uint64_t)(stored != 0) << 52;
    int magnitude = own_power + 53;
    while (!(whole >> (magnitude - own_power - 1)))
        magnitude--;
    const int power = magnitude - precision < least ? least : magnitude - precision;
    whole >>= power - own_power;
    const bool is_closer_below = whole == 1ul << (precision - 1) && power > least;
    ratio->even = whole % 2 == 0;
    ratio->top = wm__make_big(ratio->limbs[0], 4 * whole);
    ratio->bottom = wm__make_big(ratio->limbs[1], 4);
    ratio->above = wm__make_big(ratio->limbs[2], 2);
    ratio->below = wm__make_big(ratio->limbs[3], is_closer_below ? 1 : 2);
    wm__scale_ratio(ratio, 2, power);

    // The fraction is log10(2), closely enough for any double.
    ratio->point = ((magnitude - 1) * 78913 >> 18) + 1;
    wm__scale_ratio(ratio, 10, -ratio->point);
    if (wm__big_compare(&ratio->top, &ratio->bottom, 0) >= 0) {
        wm__big_multiply(&ratio->bottom, 10, 0);
        ratio->point++;
    }
}

// Whether what is left of the ratio rounds the digits up, with ties going to an even digit.
static inline bool wm__rounds_up(const wm__ratio *ratio, const wm__decimal *decimal) {
    const int against_half = wm__big_compare(&ratio->top, &ratio->bottom, &ratio->top);
    return against_half > 0 || (against_half == 0 && wm__digit(decimal, decimal->count - 1) % 2);
}

typedef enum { WM__SHORTEST_DOUBLE, WM__SHORTEST_FLOAT, WM__TO_PLACES, WM__TO_DIGITS } wm__rounding;

// `bits` are those of a finite double, without its sign.
WM__RARE void wm__make_decimal(wm__decimal *decimal, uint64_t bits, wm__rounding rounding,
                               int wanted) {
    decimal->count = 0;
    decimal->point = 1;
    if (!bits)
        return;
    wm__ratio ratio;
    wm__make_ratio(&ratio, bits, rounding == WM__SHORTEST_FLOAT);
    decimal->point = ratio.point;
    bool shortest = rounding < WM__TO_PLACES, down_reads_back = false, up_reads_back = false;
    wanted = shortest ? 17 : rounding == WM__TO_PLACES ? wanted + ratio.point : wanted;
    while (decimal->count < wanted && ratio.top.used) {
        if (shortest)
            wm__scale_ratio(&ratio, 10, 1);
        else
            wm__big_multiply(&ratio.top, 10, 0);
        decimal->digits[decimal->count++] = (char)('0' + wm__big_divide(&ratio.top, &ratio.bottom));
        // Java prints at least two digits, and the nearest two at that.
        if (shortest && decimal->count >= 2) {
            down_reads_back = wm__big_compare(&ratio.top, &ratio.below, 0) < ratio.even;
            up_reads_back = wm__big_compare(&ratio.top, &ratio.bottom, &ratio.above) > -ratio.even;
            if (down_reads_back || up_reads_back)
                break;
        }
    }
    if (down_reads_back != up_reads_back ? up_reads_back
                                         : wanted >= 0 && wm__rounds_up(&ratio, decimal))
        wm__round_decimal_up(decimal);
    while (decimal->count && decimal->digits[decimal->count - 1] == '0')
        decimal->count--;
}

enum { WM__JAVA_FLOAT_BYTES = 32 };

// The fewest digits that read back as the same number, laid out as Java's toString does. `bits` are
// a double's. Returns the text's end.
WM__RARE char *wm__print_java_float(uint64_t bits, bool single, char *to) {
    const uint64_t infinity = 0x7fful << 52, size = bits << 1 >> 1;
    if (size != bits && size <= infinity)
        *to++ = '-';
    if (size >= infinity) {
        for (const char *word = size == infinity ? "Infinity" : "NaN"; *word; word++)
            *to++ = *word;
        return to;
    }
    wm__decimal decimal;
    wm__make_decimal(&decimal, size, single ? WM__SHORTEST_FLOAT : WM__SHORTEST_DOUBLE, 0);
    const bool is_plain = decimal.point >= -2 && decimal.point <= 7;
    const int point = is_plain ? decimal.point : 1;
    WM__NO_UNROLL
    for (int i = point > 0 ? 0 : point - 1; i < decimal.count || i <= point; i++) {
        if (i == point)
            *to++ = '.';
        *to++ = wm__digit(&decimal, i);
    }
    if (is_plain)
        return to;
    const int exponent = decimal.point > 0 ? decimal.point - 1 : 1 - decimal.point;
    *to++ = 'E';
    if (decimal.point <= 0)
        *to++ = '-';
    WM__NO_UNROLL
    for (int unit = 100; unit; unit /= 10)
        if (exponent >= unit)
            *to++ = (char)('0' + exponent / unit % 10);
    return to;
}

#endif
