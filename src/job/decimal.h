/* Floating-point numbers as exact decimal text: printf's %f, %e and %g, and Java's style. */
#ifndef WM_JOB_DECIMAL_H
#define WM_JOB_DECIMAL_H

#include "big.h"
#include "sink.h"

// The number 0.DIGITS times 10^point. Digits outside `count` are zeros.
struct wm__decimal {
    int count, point;
    char digits[772]; // A double's exact value has at most 767.

    char digit(int index) const { return index >= 0 && index < count ? digits[index] : '0'; }

    void round_up() {
        while (count && digits[count - 1] == '9')
            count--;
        if (count)
            digits[count - 1]++;
        else
            digits[count++] = '1', point++;
    }
};

// A finite number as top / bottom times 10^point, with the distances to the midpoints between it
// and its neighbours.
struct wm__ratio {
    wm__big<38> top, bottom, above, below;
    int point;
    bool even;

    void multiply(uint32_t base, int exponent) {
        top.scale(base, exponent), above.scale(base, exponent), below.scale(base, exponent);
    }
};

// Leaves top / bottom in [0.1, 1). `size` is above zero.
WM__OUT_OF_LINE static void wm__make_ratio(wm__ratio *ratio, double size, bool single) {
    int precision = single ? 24 : 53, least = single ? -149 : -1074, magnitude;
    wm__libc::frexp(size, &magnitude);
    int power = magnitude - precision < least ? least : magnitude - precision;
    uint64_t whole = (uint64_t)wm__libc::ldexp(size, -power);
    bool closer_below = whole == 1ul << (precision - 1) && power > least;
    ratio->even = whole % 2 == 0;
    ratio->top.set(4 * whole), ratio->bottom.set(4);
    ratio->above.set(2), ratio->below.set(closer_below ? 1 : 2);
    ratio->multiply(2, power), ratio->bottom.scale(2, -power);
    ratio->point = (int)wm__libc::floor((magnitude - 1) * 0.30102999566398) + 1;
    ratio->multiply(10, -ratio->point), ratio->bottom.scale(10, ratio->point);
    if (ratio->top.compare(ratio->bottom) >= 0)
        ratio->bottom.multiply(10), ratio->point++;
}

// Whether what is left of the ratio rounds the digits up, with ties going to an even digit.
static inline bool wm__rounds_up(const wm__ratio &ratio, const wm__decimal &decimal) {
    int against_half = ratio.top.compare(ratio.bottom, &ratio.top);
    return against_half > 0 || (against_half == 0 && decimal.digit(decimal.count - 1) % 2);
}

enum wm__rounding { WM__SHORTEST_DOUBLE, WM__SHORTEST_FLOAT, WM__TO_PLACES, WM__TO_DIGITS };

WM__OUT_OF_LINE static void wm__make_decimal(wm__decimal *decimal, double size,
                                             wm__rounding rounding, int wanted) {
    decimal->count = 0, decimal->point = 1;
    if (size == 0)
        return;
    wm__ratio ratio;
    wm__make_ratio(&ratio, size, rounding == WM__SHORTEST_FLOAT);
    decimal->point = ratio.point;
    bool shortest = rounding < WM__TO_PLACES, down_reads_back = false, up_reads_back = false;
    wanted = shortest ? 17 : rounding == WM__TO_PLACES ? wanted + ratio.point : wanted;
    while (decimal->count < wanted && ratio.top.used) {
        shortest ? ratio.multiply(10, 1) : ratio.top.multiply(10);
        decimal->digits[decimal->count++] = (char)('0' + ratio.top.divide(ratio.bottom));
        // Java prints at least two digits, and the nearest two at that.
        if (shortest && decimal->count >= 2) {
            down_reads_back = ratio.top.compare(ratio.below) < ratio.even;
            up_reads_back = ratio.top.compare(ratio.bottom, &ratio.above) > -ratio.even;
            if (down_reads_back || up_reads_back)
                break;
        }
    }
    if (down_reads_back != up_reads_back ? up_reads_back
                                         : wanted >= 0 && wm__rounds_up(ratio, *decimal))
        decimal->round_up();
    while (decimal->count && decimal->digits[decimal->count - 1] == '0')
        decimal->count--;
}

// Prints the digits before index `point`, or a zero, and `places` more after a full stop.
WM__OUT_OF_LINE static void wm__put_digits(wm__sink *sink, const wm__decimal &decimal, int point,
                                           int places) {
#pragma unroll 1
    for (int i = point > 0 ? 0 : point - 1; i < point + places; i++) {
        if (i == point)
            wm__put_char(sink, '.');
        wm__put_char(sink, decimal.digit(i));
    }
}

static inline void wm__put_exponent(wm__sink *sink, int exponent, bool as_printf) {
    if (exponent < 0 || as_printf)
        wm__put_char(sink, exponent < 0 ? '-' : '+');
    exponent = wm__libc::abs(exponent);
#pragma unroll 1
    for (int unit = 100; unit; unit /= 10)
        if (exponent >= unit || unit == 1 || (unit == 10 && as_printf))
            wm__put_char(sink, (char)('0' + exponent / unit % 10));
}

// The fewest digits that read back as the same number, laid out as Java's toString does.
WM__OUT_OF_LINE static void wm__put_java_float(wm__sink *sink, double number, bool single) {
    bool nan = wm__libc::isnan(number);
    if (!nan && wm__libc::signbit(number))
        wm__put_char(sink, '-');
    if (!wm__libc::isfinite(number))
        return wm__put_bytes(sink, nan ? wm_bytes("NaN") : wm_bytes("Infinity"));
    wm__decimal decimal;
    wm__make_decimal(&decimal, wm__libc::fabs(number),
                     single ? WM__SHORTEST_FLOAT : WM__SHORTEST_DOUBLE, 0);
    bool plain = decimal.point >= -2 && decimal.point <= 7;
    int point = plain ? decimal.point : 1;
    wm__put_digits(sink, decimal, point, decimal.count > point ? decimal.count - point : 1);
    if (!plain)
        wm__put_char(sink, 'E'), wm__put_exponent(sink, decimal.point - 1, false);
}

// As printf's `conversion` prints `size`, which is not negative.
WM__OUT_OF_LINE static void wm__put_c_float(wm__sink *sink, double size, char conversion,
                                            int precision) {
    char style = (char)wm__libc::tolower(conversion);
    bool upper = style != conversion;
    if (!wm__libc::isfinite(size))
        return wm__put_bytes(sink, {&"infnanINFNAN"[6 * upper + 3 * wm__libc::isnan(size)], 3});
    precision = precision < 0 ? 6 : style == 'g' && precision == 0 ? 1 : precision;
    wm__decimal decimal;
    wm__make_decimal(&decimal, size, style == 'f' ? WM__TO_PLACES : WM__TO_DIGITS,
                     precision + (style == 'e'));
    bool plain = style == 'f' || (style == 'g' && decimal.point > -4 && decimal.point <= precision);
    int point = plain ? decimal.point : 1;
    if (style == 'g')
        precision = decimal.count > point ? decimal.count - point : 0;
    wm__put_digits(sink, decimal, point, precision);
    if (!plain)
        wm__put_char(sink, upper ? 'E' : 'e'), wm__put_exponent(sink, decimal.point - 1, true);
}

#endif
