/* job.h's parsers of numbers. */
#ifndef WM_JOB_NUMBERS_PARSE_H
#define WM_JOB_NUMBERS_PARSE_H

#include "big.h"
#include "powers.h"
#include "text.h"

static inline bool wm__take_sign(wm_bytes *text) {
    return wm__take(text, '-') || (wm__take(text, '+'), false);
}

// `places` below zero refuses a decimal point.
static inline bool wm__parse_scaled(wm_bytes text, int places, int64_t *number) {
    constexpr uint64_t most = 1ul << 63;
    text = wm_trim(text);
    bool negative = wm__take_sign(&text), fraction = false, any = false;
    uint64_t size = 0;
#pragma unroll 1
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '.' && !fraction && places >= 0) {
            fraction = true;
            continue;
        }
        any = true;
        if (fraction && places == 0 && byte == '0')
            continue;
        if (!wm__is_digit(byte) || size > most / 10 || (fraction && places-- == 0))
            return false;
        size = size * 10 + (uint8_t)(byte - '0');
    }
#pragma unroll 1
    for (; places > 0; places--, size *= 10)
        if (size > most / 10)
            return false;
    if (!any || size > most - !negative)
        return false;
    *number = (int64_t)(negative ? 0 - size : size);
    return true;
}

static inline bool wm_parse_int(wm_bytes text, int64_t *number) {
    return wm__parse_scaled(text, -1, number);
}

static inline bool wm_parse_fixed(wm_bytes text, int places, int64_t *number) {
    return places >= 0 && wm__parse_scaled(text, places, number);
}

static inline int wm__big_bits(wm__big big) {
    return 32 * (big.used + 1) - wm__leading_zeros(big.limbs[big.used - 1]);
}

// The double nearest to `digits` (which may hold a point, to be ignored) times 10^exponent.
WM__OUT_OF_LINE static double wm__nearest_double(wm_bytes digits, int64_t exponent) {
    // No tie between two doubles has more digits, so the rest only count as more than nothing.
    constexpr int deciding_digits = 768;
    uint32_t limbs[2][120];
    wm__big top = wm__make_big(limbs[0], 0), bottom = wm__make_big(limbs[1], 1);
    int kept = 0;
    bool inexact = false;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] == '.')
            continue;
        if (kept == deciding_digits) {
            exponent++, inexact |= digits.data[i] != '0';
        } else {
            wm__big_multiply(&top, 10, (uint8_t)(digits.data[i] - '0'));
            kept += top.used > 0;
        }
    }
    if (!top.used || kept + exponent < -324)
        return 0;
    if (kept + exponent > 309)
        return wm__same_bits<double>(0x7fful << 52);
    wm__big_scale(&top, 10, (int)exponent);
    wm__big_scale(&bottom, 10, (int)-exponent);

    // Scale the fraction into [1, 2), then take one bit at a time.
    int power = wm__big_bits(top) - wm__big_bits(bottom);
    wm__big_scale(&top, 2, -power);
    wm__big_scale(&bottom, 2, power);
    if (wm__big_compare(&top, &bottom, nullptr) < 0) {
        wm__big_multiply(&top, 2, 0);
        power--;
    }
    int precision = power >= -1022 ? 53 : 53 + 1022 + power;
    uint64_t bits = 0;
    for (int i = 0; i <= precision; i++, wm__big_multiply(&top, 2, 0))
        bits = bits * 2 + wm__big_divide(&top, &bottom);
    bool round_up = bits & 1 && (bits & 2 || inexact || top.used);
    return wm__libc::ldexp((double)((bits >> 1) + round_up), power - precision + 1);
}

static inline bool wm__parse_unsigned_double(wm_bytes text, double *number) {
    const bool is_word = text.size && *text.data > '9';
    if (is_word && wm__take_word(&text, "inf")) {
        wm__take_word(&text, "inity");
        *number = wm__same_bits<double>(0x7fful << 52);
        return !text.size;
    }
    if (is_word && wm__take_word(&text, "nan")) {
        *number = wm__same_bits<double>(0x7ff8ul << 48);
        return !text.size;
    }

    constexpr uint64_t most_exact = 1ul << 53, most_extended = 999999999999999999;
    wm_bytes digits = text;
    uint64_t whole = 0; // The first 19 digits.
    int64_t exponent = 0, dropped = 0;
    bool fraction = false, any = false;
    for (; text.size; wm__skip(&text, 1)) {
        if (wm__is_digit(*text.data)) {
            dropped += whole > most_extended;
            whole = whole <= most_extended ? whole * 10 + (uint8_t)(*text.data - '0') : whole;
            exponent -= fraction;
            any = true;
        } else if (*text.data == '.' && !fraction) {
            fraction = true;
        } else {
            break;
        }
    }
    digits.size -= text.size;
    if (wm__take(&text, 'e') || wm__take(&text, 'E')) {
        bool negative = wm__take_sign(&text);
        int64_t written = 0;
        any &= text.size > 0;
        for (; text.size && wm__is_digit(*text.data); wm__skip(&text, 1))
            written = written < 1l << 40 ? written * 10 + (*text.data - '0') : written;
        exponent += negative ? -written : written;
    }
    if (!any || text.size)
        return false;
    if (whole > most_exact || exponent < -22 || exponent > 22) {
        const uint64_t bits = wm__round_quickly(whole, exponent + dropped);
        const bool is_sure =
            bits && (!dropped || bits == wm__round_quickly(whole + 1, exponent + dropped));
        *number = is_sure ? wm__same_bits<double>(bits) : wm__nearest_double(digits, exponent);
        return wm__libc::isfinite(*number);
    }
    // Both operands are exact, so one operation rounds correctly.
    double power = 1;
#pragma unroll 1
    for (int64_t i = wm__libc::abs(exponent); i > 0; i--)
        power *= 10;
    *number = exponent < 0 ? (double)whole / power : (double)whole * power;
    return true;
}

WM__OUT_OF_LINE static bool wm_parse_double(wm_bytes text, double *number) {
    text = wm_trim(text);
    bool negative = wm__take_sign(&text);
    double size;
    return wm__parse_unsigned_double(text, &size) && (*number = negative ? -size : size, true);
}

#endif
