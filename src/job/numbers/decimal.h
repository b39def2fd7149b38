/* Floating-point numbers as exact decimal text: printf's %f, %e and %g, and Java's style. */
#ifndef WM_JOB_NUMBERS_DECIMAL_H
#define WM_JOB_NUMBERS_DECIMAL_H

#include "digits.h"
#include "sink.h"

// Prints the digits before index `point`, or a zero, and `places` more after a full stop.
WM__OUT_OF_LINE static void wm__put_digits(wm__sink *sink, const wm__decimal &decimal, int point,
                                           int places) {
#pragma unroll 1
    for (int i = point > 0 ? 0 : point - 1; i < point + places; i++) {
        if (i == point)
            wm__put_char(sink, '.');
        wm__put_char(sink, wm__digit(&decimal, i));
    }
}

static inline void wm__put_exponent(wm__sink *sink, int exponent) {
    wm__put_char(sink, exponent < 0 ? '-' : '+');
    exponent = wm__libc::abs(exponent);
#pragma unroll 1
    for (int unit = exponent < 100 ? 10 : 100; unit; unit /= 10)
        wm__put_char(sink, (char)('0' + exponent / unit % 10));
}

WM__OUT_OF_LINE static void wm__put_java_float(wm__sink *sink, double number, bool single) {
    char text[WM__JAVA_FLOAT_BYTES];
    const char *end = wm__print_java_float(wm__same_bits<uint64_t>(number), single, text);
    wm__put_bytes(sink, {text, (size_t)(end - text)});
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
    wm__make_decimal(&decimal, wm__same_bits<uint64_t>(size) << 1 >> 1,
                     style == 'f' ? WM__TO_PLACES : WM__TO_DIGITS, precision + (style == 'e'));
    bool plain = style == 'f' || (style == 'g' && decimal.point > -4 && decimal.point <= precision);
    int point = plain ? decimal.point : 1;
    if (style == 'g')
        precision = decimal.count > point ? decimal.count - point : 0;
    wm__put_digits(sink, decimal, point, precision);
    if (!plain) {
        wm__put_char(sink, upper ? 'E' : 'e');
        wm__put_exponent(sink, decimal.point - 1);
    }
}

#endif
