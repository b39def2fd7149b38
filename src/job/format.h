/* Prints plain values as Hadoop does, and interprets job.h's formats. */
#ifndef WM_JOB_FORMAT_H
#define WM_JOB_FORMAT_H

#include "escapes.h"
#include "fields.h"
#include "numbers/calendar.h"
#include "numbers/decimal.h"

// At least `least` digits. `letter` is the digit after 9.
WM__OUT_OF_LINE static void wm__put_unsigned(wm__sink *sink, uint64_t number, uint32_t base = 10,
                                             int least = 1, char letter = 'a') {
    char digits[22];
    int count = 0;
#pragma unroll 1
    for (; number; count++) {
        uint64_t rest = base == 10 ? number / 10 : number >> (base == 16 ? 4 : 3);
        uint32_t digit = (uint32_t)(number - rest * base);
        digits[count] = (char)(digit < 10 ? '0' + digit : letter + digit - 10);
        number = rest;
    }
#pragma unroll 1
    for (int i = least > count ? least : count; i > 0; i--)
        wm__put_byte(sink, i > count ? '0' : digits[i - 1]);
}

WM__OUT_OF_LINE static void wm__put_signed(wm__sink *sink, int64_t number, int least = 1) {
    if (number < 0)
        wm__put_char(sink, '-');
    wm__put_unsigned(sink, number < 0 ? 0 - (uint64_t)number : (uint64_t)number, 10, least);
}

enum wm__escaping : uint8_t { WM__AS_IT_IS, WM__ESCAPE_ALL_BUT_LF, WM__ESCAPE_ALL };

template <class = void>
WM__OUT_OF_LINE static void wm__put_escaped(wm__sink *sink, wm_bytes text, wm__escaping how) {
    size_t plain = 0;
#pragma unroll 1
    for (size_t at = 0; at < text.size; at++) {
        const char letter = wm__escape_letter(text.data[at]);
        if (!letter || (letter == 'n' && how != WM__ESCAPE_ALL))
            continue;
        wm__put_bytes(sink, {text.data + plain, at - plain});
        wm__put_char(sink, WM__ESCAPE);
        wm__put_char(sink, letter);
        plain = at + 1;
    }
    wm__put_bytes(sink, {text.data + plain, text.size - plain});
}

static inline void wm__put_text(wm__sink *sink, wm_bytes text, wm__escaping how) {
#if WM__WRITES_ESCAPED
    if (how)
        return wm__put_escaped(sink, text, how);
#endif
    wm__put_bytes(sink, text);
}

// A single character can only be meant to end a line, if it is an LF.
static inline void wm__put_format_char(wm__sink *sink, char byte, wm__escaping how) {
    if (WM__WRITES_ESCAPED && how)
        wm__put_text(sink, {&byte, 1}, WM__ESCAPE_ALL_BUT_LF);
    else
        wm__put_char(sink, byte);
}

template <class T>
static inline void wm__put_leaf(wm__sink *sink, const T &leaf, wm__escaping how = WM__AS_IT_IS) {
    if constexpr (wm__is_text<T>)
        wm__put_text(sink, wm__text_of(leaf), how);
    else if constexpr (wm__same<T, char> && WM__WRITES_ESCAPED)
        wm__put_text(sink, {&leaf, 1}, how);
    else if constexpr (wm__is_float<T>)
        wm__put_java_float(sink, leaf, wm__same<T, float>);
    else if constexpr (wm__same<T, bool>)
        wm__put_bytes(sink, leaf ? wm_bytes("true") : wm_bytes("false"));
    else if constexpr (wm__same<T, char>)
        wm__put_byte(sink, leaf);
    else if constexpr (wm__is_signed<T>())
        wm__put_signed(sink, (int64_t)leaf);
    else
        wm__put_unsigned(sink, (uint64_t)leaf);
}

// An argument of a format. Erasing the type lets all of a job's formats share one interpreter,
// which keeps compiling quick.
struct wm__argument {
    enum : uint8_t { TEXT, C_STRING, SIGNED, UNSIGNED, CHARACTER, BOOLEAN, FLOAT } kind;
    uint8_t type_bytes;
    const char *data;
    uint64_t bits; // A number, or the size of a text.
};

template <class T> static inline wm__argument wm__make_argument(T value) {
    static_assert(wm__is_integer<T> || wm__is_float<T> ||
                      wm__one_of<T, wm_bytes, char *, const char *>,
                  "a format takes numbers, wm_bytes and C strings; print a struct field by field");
    if constexpr (wm__same<T, wm_bytes>)
        return {wm__argument::TEXT, 0, value.data, value.size};
    else if constexpr (wm__one_of<T, char *, const char *>)
        return {wm__argument::C_STRING, 0, value, SIZE_MAX};
    else if constexpr (wm__is_float<T>)
        return {wm__argument::FLOAT, sizeof(T), nullptr, wm__same_bits<uint64_t>((double)value)};
    else if constexpr (wm__is_integer<T>)
        return {wm__same<T, char>    ? wm__argument::CHARACTER
                : wm__same<T, bool>  ? wm__argument::BOOLEAN
                : wm__is_signed<T>() ? wm__argument::SIGNED
                                     : wm__argument::UNSIGNED,
                sizeof(T), nullptr, (uint64_t)value};
    else
        return {};
}

// What follows a % in a format.
struct wm__conversion {
    char letter, sign;
    bool left, zeros;
    int width, precision;
    wm__escaping escaping;
};

static inline void wm__put_time(wm__sink *sink, int64_t seconds, bool with_clock) {
    wm_calendar moment = wm_calendar_of(seconds);
    const int parts[] = {moment.year, moment.month,  moment.day,
                         moment.hour, moment.minute, moment.second};
#pragma unroll 1
    for (int i = 0; i < (with_clock ? 6 : 3); i++) {
        wm__put_signed(sink, parts[i], i ? 2 : 4);
        if (with_clock || i < 2)
            wm__put_char(sink, "--T::Z"[i]);
    }
}

// Each wm__convert function prints an argument without its sign, which it leaves in `how`, and
// returns false if the conversion does not suit the type.
static inline bool wm__convert_text(wm__sink *sink, wm__conversion *how, wm__argument text) {
    size_t size = (size_t)how->precision < text.bits ? how->precision : text.bits;
    if (text.kind == wm__argument::C_STRING) {
        size_t most = size;
#pragma unroll 1
        for (size = 0; size < most && text.data[size];)
            size++;
    }
    how->sign = '\0';
    if (how->letter != 'x') {
        // A C string is the job's own, and so are its line endings.
        const bool is_own = how->escaping && text.kind == wm__argument::C_STRING;
        wm__put_text(sink, {text.data, size}, is_own ? WM__ESCAPE_ALL_BUT_LF : how->escaping);
        return how->letter == 's';
    }
#pragma unroll 1
    for (size_t i = 0; i < size; i++) {
        if (i)
            wm__put_char(sink, ' ');
        wm__put_unsigned(sink, (uint8_t)text.data[i], 16, 2);
    }
    return true;
}

static inline bool wm__convert_float(wm__sink *sink, wm__conversion *how, wm__argument argument) {
    double number = wm__same_bits<double>(argument.bits);
    if (how->letter == 's')
        return how->sign = '\0', wm__put_java_float(sink, number, argument.type_bytes == 4), true;
    if (wm__libc::signbit(number) && number == number)
        how->sign = '-';
    how->zeros &= wm__libc::isfinite(number);
    wm__put_c_float(sink, wm__libc::fabs(number), how->letter, how->precision);
    return (how->letter | 32) >= 'e' && (how->letter | 32) <= 'g';
}

static inline bool wm__convert_integer(wm__sink *sink, wm__conversion *how, wm__argument number) {
    char letter = how->letter;
    bool decimal = letter == 'd' || letter == 'i' || letter == 'u' || letter == 's';
    how->zeros &= how->precision < 0;
    if (letter == 'c' || (letter == 's' && number.kind == wm__argument::CHARACTER))
        return how->sign = '\0', wm__put_format_char(sink, (char)number.bits, how->escaping), true;
    if (letter == 's' && number.kind == wm__argument::BOOLEAN)
        return how->sign = '\0', wm__put_leaf(sink, number.bits != 0), true;
    if (letter == 'D' || letter == 'T')
        return how->sign = '\0', wm__put_time(sink, (int64_t)number.bits, letter == 'T'), true;
    if (!decimal)
        how->sign = '\0', number.bits &= ~0ul >> (64 - 8 * number.type_bytes);
    else if (number.kind != wm__argument::UNSIGNED && number.bits >> 63)
        how->sign = '-', number.bits = 0 - number.bits;
    wm__put_unsigned(sink, number.bits,
                     decimal         ? 10
                     : letter == 'o' ? 8
                                     : 16,
                     how->precision < 0 ? 1 : how->precision, letter == 'X' ? 'A' : 'a');
    return decimal || letter == 'o' || letter == 'x' || letter == 'X';
}

template <bool Floats>
WM__OUT_OF_LINE static bool wm__convert(wm__sink *sink, wm__conversion *how,
                                        const wm__argument *argument) {
    if (argument->kind <= wm__argument::C_STRING)
        return wm__convert_text(sink, how, *argument);
    if (Floats && argument->kind == wm__argument::FLOAT)
        return wm__convert_float(sink, how, *argument);
    return wm__convert_integer(sink, how, *argument);
}

// Reads flags, width, precision, size and letter. A `*` takes an argument.
static inline bool wm__read_conversion(const char **format, const wm__argument **next,
                                       const wm__argument *end, wm__conversion *how) {
    constexpr int64_t most = 1 << 30;
    const char *at = *format;
    *how = {.precision = -1};
    for (; *at == '-' || *at == '0' || *at == '+' || *at == ' '; at++) {
        how->left |= *at == '-', how->zeros |= *at == '0';
        how->sign = *at == '+' || (*at == ' ' && !how->sign) ? *at : how->sign;
    }
#pragma unroll 1
    for (int dotted = 0; dotted == 0 || (dotted == 1 && *at == '.'); dotted++) {
        int64_t number = 0;
        at += dotted;
        if (*at == '*') {
            if (*next == end || !(*next)->type_bytes || (*next)->kind == wm__argument::FLOAT)
                return false;
            number = (int64_t)(*next)++->bits, at++;
        }
        while (wm__is_digit(*at) && number >= 0 && number < most)
            number = number * 10 + (*at++ - '0');
        if (number <= -most || number >= most)
            return false;
        if (dotted)
            how->precision = number < 0 ? -1 : (int)number;
        else
            how->left |= number < 0, how->width = (int)wm__libc::abs(number);
    }
    while (*at == 'h' || *at == 'l' || *at == 'z' || *at == 'j' || *at == 't')
        at++;
    how->letter = *at;
    *format = at + 1;
    return how->letter && *next < end;
}

// False if the format and the arguments do not match.
template <bool Floats>
WM__OUT_OF_LINE static bool wm__put_format(wm__sink *sink, const char *format,
                                           const wm__argument *next, const wm__argument *end,
                                           wm__escaping escaping) {
    while (char byte = *format++) {
        if (byte != '%' || *format == '%') {
            wm__put_format_char(sink, byte,
                                byte == '\r' && *format == '\n' ? WM__AS_IT_IS : escaping);
            format += byte == '%';
            continue;
        }
        wm__conversion how;
        wm__sink measured = {};
        if (!wm__read_conversion(&format, &next, end, &how) ||
            !wm__convert<Floats>(&measured, &how, next))
            return false;
        int64_t padding = how.width - (int64_t)measured.bytes - (how.sign != '\0');
        if (padding > 0 && !how.left && !how.zeros)
            wm__put_char(sink, ' ', padding);
        if (how.sign)
            wm__put_char(sink, how.sign);
        if (padding > 0 && !how.left && how.zeros)
            wm__put_char(sink, '0', padding);
        how.escaping = escaping;
        if (sink->out || (WM__WRITES_ESCAPED && escaping))
            wm__convert<Floats>(sink, &how, next);
        else
            sink->bytes += measured.bytes;
        if (padding > 0 && how.left)
            wm__put_char(sink, ' ', padding);
        next++;
    }
    return next == end;
}

#endif
