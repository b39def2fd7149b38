/* Arithmetic, and numbers from texts. An int that leaves 64 bits gives the call up, unless
 * big.h takes it. */
#ifndef WM_JOB_PYTHON_NUMBERS_H
#define WM_JOB_PYTHON_NUMBERS_H

#include "strings.h"

namespace wm__py {

WM__IN_LINE static value add_wholes(context *c, value a, value b) {
    const uint64_t sum = a.bits + b.bits;
    require(c, (int64_t)((a.bits ^ sum) & (b.bits ^ sum)) >= 0);
    return py_integer((int64_t)sum);
}

WM__IN_LINE static value subtract_wholes(context *c, value a, value b) {
    const uint64_t difference = a.bits - b.bits;
    require(c, (int64_t)((a.bits ^ b.bits) & (a.bits ^ difference)) >= 0);
    return py_integer((int64_t)difference);
}

WM__IN_LINE static value multiply_wholes(context *c, value a, value b) {
    const int64_t product = (int64_t)(a.bits * b.bits);
    const uint64_t high = wm__high_product(a.bits, b.bits) - (a.bits >> 63 ? b.bits : 0) -
                          (b.bits >> 63 ? a.bits : 0);
    require(c, (int64_t)high == product >> 63);
    return py_integer(product);
}

WM__OUT_OF_LINE static value py_divide(context *c, value a, value b) {
    if (are_naturals_with_big(a, b))
        return scale_natural(c, a, natural_of(b));
    const bool are_whole = is_whole(a) && is_whole(b);
    const double top = are_whole ? exact_real_of(c, a) : real_of(c, a);
    const double bottom = are_whole ? exact_real_of(c, b) : real_of(c, b);
    return bottom == 0 ? raise(c, ZERO_DIVISION_ERROR) : py_real(top / bottom);
}

// The quotient is rounded down, so the remainder has the divisor's sign.
WM__IN_LINE static value divide_wholes(context *c, value a, value b, bool wants_rest) {
    const int64_t top = (int64_t)a.bits, bottom = (int64_t)b.bits;
    if (!bottom)
        return raise(c, ZERO_DIVISION_ERROR);
    require(c, top != INT64_MIN);
    const int64_t rest = top % bottom;
    const bool is_over = rest && (rest < 0) != (bottom < 0);
    return py_integer(wants_rest ? rest + (is_over ? bottom : 0) : top / bottom - is_over);
}

WM__OUT_OF_LINE static value divide_reals(context *c, value a, value b, bool wants_rest) {
    const double top = real_of(c, a), bottom = real_of(c, b);
    if (bottom == 0)
        return raise(c, ZERO_DIVISION_ERROR);
    require(c, wm__libc::isfinite(top) && wm__libc::isfinite(bottom));
    const double rest = wm__libc::fmod(top, bottom);
    const bool is_over = rest != 0 && (rest < 0) != (bottom < 0);
    if (wants_rest)
        return py_real(is_over ? rest + bottom : wm__libc::copysign(rest, bottom));
    const double quotient = (top - rest) / bottom - is_over, below = wm__libc::floor(quotient);
    return py_real(quotient == 0 ? wm__libc::copysign(0, top / bottom)
                                 : below + (quotient - below > 0.5));
}

WM__IN_LINE static value py_floor_divide(context *c, value a, value b) {
    if (are_naturals_with_big(a, b))
        return divide_naturals(c, natural_of(a), natural_of(b), false);
    return is_whole(a) && is_whole(b) ? divide_wholes(c, a, b, false)
                                      : divide_reals(c, a, b, false);
}

WM__IN_LINE static value py_modulo(context *c, value a, value b) {
    if (are_naturals_with_big(a, b))
        return divide_naturals(c, natural_of(a), natural_of(b), true);
    return is_whole(a) && is_whole(b) ? divide_wholes(c, a, b, true) : divide_reals(c, a, b, true);
}

static inline value py_shift_left(context *c, value a, value b) {
    if (are_naturals(a, b))
        return shift_natural_up(c, natural_of(a), whole_of(c, b));
    require(c, is_whole(a) && (uint64_t)whole_of(c, b) < 63);
    return multiply_wholes(c, a, py_integer(1l << b.bits));
}

static inline value py_shift_right(context *c, value a, value b) {
    require(c, whole_of(c, b) >= 0);
    if (is_big(a))
        return from_natural(c, shifted_down(natural_of(a), b.bits));
    return py_integer(whole_of(c, a) >> (b.bits < 63 ? b.bits : 63));
}

static inline value py_negate(context *c, value x) {
    return is_whole(x) ? subtract_wholes(c, py_integer(0), x) : py_real(-real_of(c, x));
}

static inline value py_affirm(context *c, value x) {
    return is_whole(x) ? py_integer((int64_t)x.bits) : py_real(real_of(c, x));
}

static inline value py_invert(context *c, value x) {
    return py_integer(~whole_of(c, x));
}

static inline value py_abs(context *c, value x) {
    return x.bits >> 63 ? py_negate(c, x) : py_affirm(c, x);
}

// ---- Functions that round ----

// Only the host's C library rounds as CPython's does, and no compiler may work it out instead.
template <class Function> static inline value on_host(context *c, value x, Function function) {
    volatile double hidden = real_of(c, x);
    require(c, !wm__on_gpu);
    const double result = wm__on_gpu ? 0 : function(hidden);
    require(c, wm__libc::isfinite(result));
    return py_real(result);
}

#define WM__PY_MATH(name, least)                                                                   \
    WM__OUT_OF_LINE static value py_##name(context *c, value x) {                                  \
        return real_of(c, x) <= (least) ? raise(c, VALUE_ERROR) : on_host(c, x, wm__libc::name);   \
    }
#define WM__PY_TOTAL(name)                                                                         \
    WM__OUT_OF_LINE static value py_##name(context *c, value x) {                                  \
        return on_host(c, x, wm__libc::name);                                                      \
    }
// clang-format off
WM__PY_MATH(log, 0) WM__PY_MATH(log2, 0) WM__PY_MATH(log10, 0) WM__PY_MATH(log1p, -1)
WM__PY_TOTAL(exp) WM__PY_TOTAL(expm1) WM__PY_TOTAL(sin) WM__PY_TOTAL(cos) WM__PY_TOTAL(tan)
WM__PY_TOTAL(asin) WM__PY_TOTAL(acos) WM__PY_TOTAL(atan) WM__PY_TOTAL(sinh) WM__PY_TOTAL(cosh)
WM__PY_TOTAL(tanh) WM__PY_TOTAL(erf)
    // clang-format on

    WM__OUT_OF_LINE static value py_atan2(context *c, value y, value x) {
    return on_host(c, x, [&](double hidden) { return wm__libc::atan2(real_of(c, y), hidden); });
}

WM__OUT_OF_LINE static value py_power(context *c, value base, value exponent) {
    if (!is_whole(base) || !is_whole(exponent) || (int64_t)exponent.bits < 0)
        return on_host(c, exponent,
                       [&](double hidden) { return wm__libc::pow(real_of(c, base), hidden); });
    value result = py_integer(1);
#pragma unroll 1
    for (uint64_t left = exponent.bits; left; left /= 2) {
        result = left % 2 ? multiply_wholes(c, result, base) : result;
        base = left > 1 ? multiply_wholes(c, base, base) : base;
    }
    return result;
}

static inline value py_sqrt(context *c, value x) {
    return real_of(c, x) < 0 ? raise(c, VALUE_ERROR) : py_real(wm__libc::sqrt(real_of(c, x)));
}

static inline value py_copysign(context *c, value size, value sign) {
    return py_real(wm__libc::copysign(real_of(c, size), real_of(c, sign)));
}

template <class Round> static inline value to_whole(context *c, value x, Round round) {
    if (is_integer(x))
        return is_big(x) ? x : py_integer((int64_t)x.bits);
    const double rounded = round(real_of(c, x));
    require(c, wm__libc::fabs(rounded) < 0x1p63);
    return py_integer((int64_t)rounded);
}

// clang-format off
static inline value py_floor(context *c, value x) { return to_whole(c, x, wm__libc::floor); }
static inline value py_ceil(context *c, value x) { return to_whole(c, x, wm__libc::ceil); }
static inline value py_trunc(context *c, value x) { return to_whole(c, x, wm__libc::trunc); }
static inline value py_nearest(context *c, value x) { return to_whole(c, x, wm__libc::rint); }
// clang-format on

// By the number's exact decimal digits.
WM__OUT_OF_LINE static value py_round(context *c, value x, value places) {
    constexpr int64_t most_places = 22;
    require(c, whole_of(c, places) >= 0 && (int64_t)places.bits <= most_places);
    if (is_whole(x) || !(wm__libc::fabs(real_of(c, x)) < 0x1p53))
        return py_affirm(c, x);
    uint64_t words[6];
    double size = 0;
    wm__sink sink = {words, 0, 0};
    wm__put_c_float(&sink, wm__libc::fabs(real_of(c, x)), 'f', (int)places.bits);
    wm__finish(&sink);
    wm_parse_double({(const char *)words, sink.bytes}, &size);
    return py_real(wm__libc::copysign(size, real_of(c, x)));
}

// ---- From texts ----

// Without its spaces. Digits of other scripts, and underscores between digits, are left to CPython.
WM__OUT_OF_LINE static wm_bytes bare_number(context *c, value text) {
    bool has_digit = false, is_odd = false;
    text = py_strip(c, text, py_none(), py_integer(3));
#pragma unroll 1
    for (uint32_t at = 0; at < text.size();) {
        const character found = character_at(text, at);
        has_digit |= has_fact(c, text, found.code, IS_DECIMAL);
        is_odd |= found.code == '_' || found.code >= 128;
        at += found.bytes;
    }
    require(c, !has_digit || !is_odd);
    return bytes_of(text);
}

// A str that is all ASCII is not stripped of the separators that isspace counts.
static inline bool has_separator_at_edge(value text, wm_bytes bare) {
    bool found = false;
#pragma unroll 1
    for (uint32_t at = 0; bare.size < text.size() && at < text.size(); at++)
        found |= (uint8_t)(bytes_of(text).data[at] - 0x1c) < 4;
    return found;
}

WM__OUT_OF_LINE static value py_parse_int(context *c, value text, value given_base) {
    const int64_t base = whole_of(c, given_base);
    require(c, is_text(text) && base >= 2 && base <= 36);
    wm_bytes rest = bare_number(c, text);
    require(c, !has_separator_at_edge(text, rest));
    const bool is_negative = wm__take_sign(&rest);
    value number = py_integer(0);
    if (!rest.size)
        return raise(c, VALUE_ERROR);
#pragma unroll 1
    for (size_t at = 0; at < rest.size; at++) {
        const char byte = rest.data[at];
        const int digit = wm__is_digit(byte)        ? byte - '0'
                          : wm__libc::isalpha(byte) ? (byte | 32) - 'a' + 10
                                                    : 36;
        // In another base it may be a prefix, or an underscore between letters.
        require(c, digit < base || base == 10);
        if (digit >= base)
            return raise(c, VALUE_ERROR);
        number = add_wholes(c, multiply_wholes(c, number, given_base), py_integer(digit));
    }
    return is_negative ? py_negate(c, number) : number;
}

WM__OUT_OF_LINE static value py_int(context *c, value x) {
    return x.tag() == NONE ? raise(c, TYPE_ERROR)
           : is_text(x)    ? py_parse_int(c, x, py_integer(10))
                           : py_trunc(c, x);
}

WM__OUT_OF_LINE static value py_float(context *c, value x) {
    if (!is_text(x))
        return x.tag() == NONE ? raise(c, TYPE_ERROR) : py_real(real_of(c, x));
    const wm_bytes bare = bare_number(c, x);
    double number;
    require(c, !has_separator_at_edge(x, bare));
    if (wm_parse_double(bare, &number))
        return py_real(number);
    // One that is too large is infinite in Python.
    bool may_be_large = bare.size > 4;
#pragma unroll 1
    for (size_t at = 0; at < bare.size; at++)
        may_be_large &= wm__is_digit(bare.data[at]) || wm_contains("+-.eE", {bare.data + at, 1});
    require(c, !may_be_large ||
                   !(bare.size > 300 || wm_contains(bare, "e") || wm_contains(bare, "E")));
    return raise(c, VALUE_ERROR);
}

} // namespace wm__py

#endif
