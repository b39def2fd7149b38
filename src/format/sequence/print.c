/* Writables as `hadoop fs -text` shows them. */
#include "format/sequence/writables.h"

#include "job/numbers/digits.h"
#include <string.h>

enum { NUMBER_BYTES = WM__JAVA_FLOAT_BYTES };

size_t wm__most_printed_bytes(const wm__writable *writable, wm__slice field) {
    return writable->kind == WM__TEXT    ? field.size
           : writable->kind == WM__BYTES ? 3 * field.size
                                         : NUMBER_BYTES;
}

static char *print_hex(wm__slice bytes, char *to) {
    for (size_t i = 0; i < bytes.size; i++) {
        if (i)
            *to++ = ' ';
        *to++ = "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4];
        *to++ = "0123456789abcdef"[bytes.data[i] & 15];
    }
    return to;
}

static char *print_integer(int64_t number, char *to) {
    char digits[NUMBER_BYTES], *first = digits + sizeof digits;
    uint64_t left = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + left % 10);
    while (left /= 10);
    if (number < 0)
        *--first = '-';
    return mempcpy(to, first, (size_t)(digits + sizeof digits - first));
}

static char *print_float(double number, bool is_float, char *to) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return wm__print_java_float(bits, is_float, to);
}

char *wm__print_writable(const wm__writable *writable, wm__slice field, char *to) {
    union {
        uint64_t bits;
        int64_t wide_integer;
        int32_t integer;
        double wide_real;
        float real;
    } number = {wm__load_big(field.data, writable->stored_bytes)};
    bool is_wide = writable->stored_bytes == 8;
    switch (writable->kind) {
    case WM__TEXT:
        return mempcpy(to, field.data, field.size);
    case WM__BYTES:
        return print_hex(field, to);
    case WM__FLOAT:
        return print_float(is_wide ? number.wide_real : number.real, !is_wide, to);
    case WM__NULL:
        return stpcpy(to, "(null)");
    default:
        return print_integer(is_wide ? number.wide_integer : number.integer, to);
    }
}
