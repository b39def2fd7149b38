#include "format/arrow/scalars.h"

#include "base/common.h"
#include "job/numbers/days.h"
#include "job/numbers/digits.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_EXPANDED_BYTES = 160,
    DAY_SECONDS = 86400,
    LIMBS = WM__MOST_SCALAR_BYTES / sizeof(uint32_t)
};

// ---- Integers, with any decimal places ----

// In two's complement, the least significant first.
typedef struct {
    uint32_t limbs[LIMBS];
} wide;

static void negate(wide *number) {
    uint64_t carry = 1;
    for (int i = 0; i < LIMBS; i++) {
        carry += (uint32_t)~number->limbs[i];
        number->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

static wide widen(const wm__arrow_type *type, const char *value) {
    wide number;
    const bool is_negative = type->kind != WM__UNSIGNED_CELLS && (int8_t)value[type->width - 1] < 0;
    memset(&number, is_negative ? 0xff : 0, sizeof number);
    memcpy(&number, value, type->width);
    return number;
}

static bool is_negative(const wide *number) {
    return number->limbs[LIMBS - 1] >> 31;
}

static char *print_integer(const wm__arrow_type *type, const char *value, char *to) {
    wide number = widen(type, value);
    char digits[WM__SCALAR_TEXT_BYTES];
    uint32_t count = 0;
    if (is_negative(&number)) {
        *to++ = '-';
        negate(&number);
    }
    for (int used = LIMBS;;) {
        while (used && !number.limbs[used - 1])
            used--;
        if (!used && count > type->scale)
            break;
        uint64_t rest = 0;
        for (int i = used; i--; rest %= 10) {
            rest = rest << 32 | number.limbs[i];
            number.limbs[i] = (uint32_t)(rest / 10);
        }
        digits[count++] = (char)('0' + rest);
    }
    for (; count; count--) {
        if (count == type->scale)
            *to++ = '.';
        *to++ = digits[count - 1];
    }
    return to;
}

// `*used` limbs may be other than 0. The caller limits the digits.
static void add_digit(wide *number, int *used, uint64_t carry) {
    for (int i = 0; i < *used; i++, carry >>= 32) {
        carry += 10 * (uint64_t)number->limbs[i];
        number->limbs[i] = (uint32_t)carry;
    }
    if (carry)
        number->limbs[(*used)++] = (uint32_t)carry;
}

static bool parse_integer(const wm__arrow_type *type, wm__slice text, char *value) {
    enum { MOST_DIGITS = 76 };
    const char *point = memchr(text.data, '.', text.size), *end = text.data + text.size;
    const size_t places = point ? (size_t)(end - point - 1) : 0;
    const uint32_t most = (uint32_t)wm__min(type->precision - 1, MOST_DIGITS - 1) + 1;
    wide number = {{0}};
    int used = 0;
    uint32_t digits = 0;
    if (places > type->scale)
        return false;
    for (const char *at = text.data + (*text.data == '-'); at < end + (type->scale - places);
         at++) {
        if (at == point)
            continue;
        const char digit = (char)(at < end ? *at : '0');
        digits += digits || digit != '0';
        if (!isdigit((uint8_t)digit) || digits > most)
            return false;
        add_digit(&number, &used, (uint64_t)(digit - '0'));
    }
    if (*text.data == '-')
        negate(&number);
    memcpy(value, &number, type->width);
    const wide again = widen(type, value);
    return memcmp(&again, &number, sizeof number) == 0;
}

// Python prints 0.00005 as 5e-05, which is still a decimal's value. False if it has no exponent,
// or too many places for `plain`.
static bool expand_exponent(wm__slice text, char plain[static MOST_EXPANDED_BYTES]) {
    const char *letter = memchr(text.data, 'e', text.size);
    const char *digits = text.data + (*text.data == '-');
    if (!letter)
        return false;
    const char *point = memchr(digits, '.', (size_t)(letter - digits));
    const long count = letter - digits - (point != NULL),
               before = (point ? point : letter) - digits;
    const long exponent = strtol(letter + 1, NULL, 10), most = MOST_EXPANDED_BYTES / 2 - 2;
    if (count > most || exponent > most || exponent < -most)
        return false;
    const long whole = before + exponent;
    plain = mempcpy(plain, text.data, (size_t)(digits - text.data));
    for (long i = whole > 0 ? 0 : whole - 1; i < count || i < whole; i++) {
        if (i == whole)
            *plain++ = '.';
        *plain++ = (char)(i < 0 || i >= count ? '0' : digits[i + (i >= before)]);
    }
    *plain = '\0';
    return true;
}

// ---- Floats ----

static double widen_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

// The greatest half float that is no greater in size.
static uint16_t narrow_half(double number) {
    enum { SIGN = 0x8000, INFINITE = 0x7c00, QUIET = 0x200 };
    uint16_t bits = 0;
    for (uint16_t bit = SIGN >> 1; bit; bit >>= 1)
        bits |= widen_half(bits | bit) <= fabs(number) ? bit : 0;
    return isnan(number) ? INFINITE | QUIET : bits | (signbit(number) ? SIGN : 0);
}

static char *print_float(const wm__arrow_type *type, const char *value, char *to) {
    union {
        uint64_t bits;
        double wide;
        float single;
        uint16_t half;
    } number = {0};
    memcpy(&number, value, type->width);
    if (type->width < sizeof number.wide)
        number.wide = type->width == sizeof number.half ? widen_half(number.half) : number.single;
    return wm__print_java_float(number.bits, type->width < sizeof number.wide, to);
}

// Copies the digits before any exponent, less the zeros at either end. Gives how many there are.
static size_t take_digits(wm__slice text, char *digits, size_t most) {
    size_t count = 0, used = 0;
    for (size_t at = 0; at < text.size && tolower((uint8_t)text.data[at]) != 'e'; at++) {
        const char digit = text.data[at];
        if (!isdigit((uint8_t)digit) || (digit == '0' && !count))
            continue;
        if (count < most)
            digits[count] = digit;
        count++;
        used = digit == '0' ? used : count;
    }
    return used;
}

// Programs print a double with up to 17 digits. A longer number, or a long integer, must be the one
// that the double would print as.
static bool loses_digits(wm__slice text, double number) {
    enum { MOST_DIGITS = 800, ALWAYS_KEPT = 15, MOST_PRINTED = 17 };
    char given[MOST_DIGITS], kept[MOST_DIGITS], printed[MOST_DIGITS + 16];
    const size_t count = take_digits(text, given, sizeof given);
    if (count && (!isfinite(number) || number == 0))
        return true;
    const bool is_integer = strspn(text.data, "-0123456789") >= text.size;
    if (count <= (is_integer ? ALWAYS_KEPT : MOST_PRINTED) || count > MOST_DIGITS)
        return count > MOST_DIGITS;
    const int size = snprintf(printed, sizeof printed, "%.*e", (int)count - 1, number);
    return take_digits((wm__slice){printed, (size_t)size}, kept, sizeof kept) != count ||
           memcmp(given, kept, count) != 0;
}

static bool parse_float(const wm__arrow_type *type, wm__slice text, char *value) {
    // The calling program's locale may have a decimal comma. This one is never allocated.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end, printed[WM__SCALAR_TEXT_BYTES];
    const double number = strtod_l(text.data, &end, plain);
    if (end != text.data + text.size)
        return false;
    if (type->width == sizeof number) {
        memcpy(value, &number, sizeof number);
        return !loses_digits(text, number);
    }
    const float single = strtof_l(text.data, NULL, plain);
    if (type->width == sizeof single)
        memcpy(value, &single, sizeof single);
    else
        memcpy(value, &(uint16_t){narrow_half(single)}, sizeof(uint16_t));
    *print_float(type, value, printed) = '\0';
    return isnan(number) || strtod_l(printed, NULL, plain) == number;
}

// ---- Dates and timestamps ----

static int64_t ticks_in_second(const wm__arrow_type *type) {
    return type->scale == 9 ? 1000000000 : type->scale == 6 ? 1000000 : type->scale == 3 ? 1000 : 1;
}

static char *print_digits(char before, uint64_t number, uint32_t least, char *to) {
    uint32_t count = 0;
    for (uint64_t rest = number; rest; rest /= 10)
        count++;
    count = (uint32_t)wm__max(count, least);
    if (before)
        *to++ = before;
    for (uint32_t i = count; i--; number /= 10)
        to[i] = (char)('0' + number % 10);
    return to + count;
}

static char *print_moment(const wm__arrow_type *type, const char *value, char *to) {
    const wide number = widen(type, value);
    int64_t ticks;
    memcpy(&ticks, &number, sizeof ticks);
    const int64_t seconds =
        type->width == 4 ? ticks * DAY_SECONDS : wm__floor_divide(ticks, ticks_in_second(type));
    const wm__date date = wm__date_of(wm__floor_divide(seconds, DAY_SECONDS));
    to = print_digits(date.year < 0 ? '-' : '\0', (uint64_t)llabs(date.year), 4, to);
    to = print_digits('-', (uint64_t)date.month, 2, to);
    to = print_digits('-', (uint64_t)date.day, 2, to);
    if (type->kind == WM__DATE_CELLS)
        return to;
    const uint64_t clock = (uint64_t)(seconds % DAY_SECONDS + DAY_SECONDS) % DAY_SECONDS;
    uint64_t fraction = (uint64_t)ticks - (uint64_t)seconds * (uint64_t)ticks_in_second(type);
    for (uint64_t unit = 3600; unit; unit /= 60)
        to = print_digits(unit == 3600 ? 'T' : ':', clock / unit % 60, 2, to);
    if (fraction) {
        const uint32_t places = wm__shorten_fraction(&fraction, type->scale);
        to = print_digits('.', fraction, places, to);
    }
    if (type->kind == WM__UTC_CELLS)
        *to++ = 'Z';
    return to;
}

// Any text gives some moment, so the test is that this prints as the same text.
static bool parse_moment(const wm__arrow_type *type, wm__slice text, char *value) {
    enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, FRACTION, PARTS };
    const int64_t most = 1000000000000;
    const bool is_before_0 = text.size && *text.data == '-';
    int64_t parts[PARTS + 1] = {0};
    uint32_t places = 0;
    char printed[WM__SCALAR_TEXT_BYTES];
    for (size_t at = is_before_0, part = 0; at < text.size && part < PARTS; at++) {
        if (isdigit((uint8_t)text.data[at])) {
            parts[part] = (parts[part] * 10 + text.data[at] - '0') % most;
            places += part == FRACTION;
        } else {
            part++;
        }
    }
    for (; places < type->scale; places++)
        parts[FRACTION] = parts[FRACTION] * 10 % most;
    uint64_t ticks =
        (uint64_t)wm__days_of((wm__date){is_before_0 ? -parts[YEAR] : parts[YEAR],
                                         (int)(parts[MONTH] % 100), (int)(parts[DAY] % 100)});
    if (type->width == sizeof ticks) {
        ticks = ticks * DAY_SECONDS +
                (uint64_t)((parts[HOUR] * 60 + parts[MINUTE]) * 60 + parts[SECOND]);
        ticks = ticks * (uint64_t)ticks_in_second(type) + (uint64_t)parts[FRACTION];
    }
    memcpy(value, &ticks, type->width);
    return (size_t)(print_moment(type, value, printed) - printed) == text.size &&
           memcmp(printed, text.data, text.size) == 0;
}

char *wm__print_scalar(const wm__arrow_type *type, const char *value, char *to) {
    if (type->kind == WM__BOOL_CELLS)
        return stpcpy(to, *value ? "true" : "false");
    if (type->kind == WM__FLOAT_CELLS)
        return print_float(type, value, to);
    return (wm__is_moment(type) ? print_moment : print_integer)(type, value, to);
}

bool wm__parse_scalar(const wm__arrow_type *type, wm__slice text, char *value) {
    if (!text.size)
        return false;
    if (type->kind == WM__BOOL_CELLS) {
        *value = (char)(*text.data == 't');
        return *text.data == 't' || *text.data == 'f';
    }
    if (type->kind == WM__FLOAT_CELLS)
        return parse_float(type, text, value);
    char plain[MOST_EXPANDED_BYTES];
    if (!wm__is_moment(type) && type->scale && expand_exponent(text, plain))
        text = (wm__slice){plain, strlen(plain)};
    return (wm__is_moment(type) ? parse_moment : parse_integer)(type, text, value);
}
