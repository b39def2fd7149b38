/* str, repr, format and json.dumps. */
#ifndef WM_JOB_PYTHON_PRINTING_H
#define WM_JOB_PYTHON_PRINTING_H

#include "operators.h"

namespace wm__py {

WM__OUT_OF_LINE static void put_digits(context *c, builder *to, uint64_t number, uint32_t base,
                                       uint32_t least, char letter = 'a') {
    uint32_t count = 1;
#pragma unroll 1
    for (uint64_t rest = number; (rest = base == 10 ? rest / 10 : rest / base); count++)
        continue;
    count = count > least ? count : least;
#pragma unroll 1
    for (char *start = extend(c, to, count); count--;) {
        const uint64_t rest = base == 10 ? number / 10 : number / base,
                       digit = number - rest * base;
        start[count] = (char)(digit < 10 ? '0' + digit : letter + digit - 10);
        number = rest;
    }
}

// `size` is not negative. With 0 digits it takes the fewest that read back as the same number.
WM__OUT_OF_LINE static void put_real(context *c, builder *to, double size, int digits) {
    if (!wm__libc::isfinite(size))
        return put(c, to, wm__libc::isnan(size) ? "nan" : "inf");
    // Java's shortest digits are Python's, except for the numbers with the least precision.
    require(c, size == 0 || size >= 0x1p-1022);
    wm__decimal decimal;
    wm__make_decimal(&decimal, py_real(size).bits, digits ? WM__TO_DIGITS : WM__SHORTEST_DOUBLE,
                     digits);
    const bool is_plain = decimal.point > -4 && decimal.point <= (digits ? digits - 1 : 16);
    const int point = is_plain ? decimal.point : 1;
#pragma unroll 1
    for (int i = point > 0 ? 0 : point - 1; i < decimal.count || i < point + is_plain; i++) {
        if (i == point)
            put_byte(c, to, '.');
        put_byte(c, to, wm__digit(&decimal, i));
    }
    if (is_plain)
        return;
    put(c, to, decimal.point > 0 ? "e+" : "e-");
    put_digits(c, to, wm__libc::abs(decimal.point - 1), 10, 2);
}

static inline bool is_negative(value number) {
    return number.bits >> 63 && !(number.tag() == FLOAT && number.bits << 1 > 0x7fful << 53);
}

static inline uint64_t magnitude_of(context *c, value whole) {
    return whole.bits >> 63 ? 0 - whole.bits : only_word_of(c, whole);
}

WM__OUT_OF_LINE static void put_number(context *c, builder *to, value number) {
    if (is_negative(number))
        put_byte(c, to, '-');
    if (number.tag() == FLOAT)
        put_real(c, to, wm__libc::fabs(real_of(c, number)), 0);
    else
        put_digits(c, to, magnitude_of(c, number), 10, 1);
}

// ---- repr and JSON ----

struct style {
    bool is_json, is_ascii;
    wm_bytes comma, colon;
};

WM__OUT_OF_LINE static void put_escape(context *c, builder *to, uint32_t code, bool is_json) {
    const wm_bytes plain = is_json ? "\"\\\n\r\t\b\f" : "'\\\n\r\t";
    const char byte = (char)code;
    const int64_t known = code < 128 ? find_bytes(plain, {&byte, 1}, false) : -1;
    const bool is_pair = is_json && code > 0xffff;
    put_byte(c, to, '\\');
    if (known >= 0)
        return put_byte(c, to, known ? "'\\nrtbf"[known] : byte);
    const uint32_t digits = code > 0xffff && !is_json ? 8 : code > 0xff || is_json ? 4 : 2;
    put_byte(c, to, digits == 8 ? 'U' : digits == 4 ? 'u' : 'x');
    put_digits(c, to, is_pair ? 0xd7c0 + (code >> 10) : code, 16, digits);
    if (is_pair) {
        put(c, to, "\\u");
        put_digits(c, to, 0xdc00 + (code & 0x3ff), 16, 4);
    }
}

WM__OUT_OF_LINE static void put_quoted(context *c, builder *to, value text, const style &how) {
    const wm_bytes all = bytes_of(text);
    const char quote =
        how.is_json || (find_bytes(all, "'", false) >= 0 && find_bytes(all, "\"", false) < 0)
            ? '"'
            : '\'';
    uint32_t copied = 0;
    require(c, text.tag() == STR || !how.is_json);
    reserve(c, to, all.size + all.size / 8); // With room for the usual share of escapes.
    put(c, to, text.tag() == BYTES ? "b" : "");
    put_byte(c, to, quote);
#pragma unroll 1
    for (uint32_t at = 0; (at = skip_plain(text, at, quote, '\\')) < text.size();) {
        const character found = character_at(text, at);
        const bool is_plain =
            found.code < 127
                ? found.code >= ' ' && found.code != (uint32_t)quote && found.code != '\\'
                : !how.is_ascii && (how.is_json || has_fact(c, text, found.code, IS_PRINTABLE));
        at += found.bytes;
        if (is_plain)
            continue;
        put(c, to, wm_slice(all, copied, at - found.bytes));
        put_escape(c, to, found.code, how.is_json);
        copied = at;
    }
    put(c, to, wm_slice(all, copied, text.size()));
    put_byte(c, to, quote);
}

static inline void put_scalar(context *c, builder *to, value x, const style &how) {
    require(c, x.tag() <= BIG &&
                   !(how.is_json && x.tag() == FLOAT && !wm__libc::isfinite(real_of(c, x))));
    if (is_text(x))
        put_quoted(c, to, x, how);
    else if (x.tag() == NONE)
        put(c, to, how.is_json ? "null" : "None");
    else if (x.tag() == BOOL)
        put(c, to, x.bits ? (how.is_json ? "true" : "True") : (how.is_json ? "false" : "False"));
    else
        put_number(c, to, x);
}

static inline const char *brackets_of(value container, const style &how) {
    return container.tag() == DICT ? "{}" : container.tag() == LIST || how.is_json ? "[]" : "()";
}

WM__OUT_OF_LINE static value sorted_by_key(context *c, value dict) {
    const value unsorted = py_list(c, dict), made = make(c, DICT, 0);
    walker::frame rest = {py_sort(c, unsorted, unsorted, py_boolean(false))};
#pragma unroll 1
    for (value key; (key = next_inside(&rest)).tag() != UNBOUND;)
        py_store(c, made, key, py_get(c, dict, key, py_none()));
    return made;
}

// A set's text would show its order, so it is left to CPython.
template <bool sorts_keys = false>
WM__OUT_OF_LINE static void put_any(context *c, builder *to, value x, const style &how) {
    walker inside;
    bool is_json_key = false;
#pragma unroll 1
    for (;;) {
        if (is_sequence(x) || x.tag() == DICT) {
            require(c, !is_json_key && (how.is_json || !object_of(x)->flavour));
            if constexpr (sorts_keys)
                x = x.tag() == DICT ? sorted_by_key(c, x) : x;
            inside.enter(c, x);
            put_byte(c, to, *brackets_of(x, how));
        } else {
            const wm_bytes quote = is_json_key && x.tag() != STR ? "\"" : "";
            put(c, to, quote);
            put_scalar(c, to, x, how);
            put(c, to, quote);
        }
#pragma unroll 1
        for (; inside.depth && (x = next_inside(&inside.top())).tag() == UNBOUND; inside.depth--) {
            if (inside.top().of.tag() == TUPLE && inside.top().given == 1 && !how.is_json)
                put_byte(c, to, ',');
            put_byte(c, to, brackets_of(inside.top().of, how)[1]);
        }
        if (!inside.depth)
            return;
        const bool is_in_dict = inside.top().of.tag() == DICT, is_key = inside.top().given % 2;
        if (inside.top().given > 1)
            put(c, to, is_in_dict && !is_key ? how.colon : how.comma);
        is_json_key = how.is_json && is_in_dict && is_key;
    }
}

WM__OUT_OF_LINE static value py_repr(context *c, value x, value is_ascii) {
    builder made = {};
    put_any(c, &made, x, {false, (bool)is_ascii.bits, ", ", ": "});
    return built(made, STR, x.tag() < STR);
}

WM__IN_LINE static value py_str(context *c, value x) {
    return x.tag() == STR ? x : py_repr(c, x, py_boolean(false));
}

template <bool sorts_keys = false>
WM__OUT_OF_LINE static value py_dumps(context *c, value x, value is_ascii, value comma,
                                      value colon) {
    builder made = {};
    require(c, comma.tag() == STR && colon.tag() == STR);
    put_any<sorts_keys>(c, &made, x, {true, py_truth(is_ascii), bytes_of(comma), bytes_of(colon)});
    return built(made, STR, false);
}

template <class... Arguments> static inline value py_dumps_sorted(Arguments... arguments) {
    return py_dumps<true>(arguments...);
}

// ---- format ----

struct specification {
    wm_bytes fill;
    char side, sign, grouping, type;
    bool has_prefix, has_zeros;
    int64_t width, precision;
};

static inline char take_one_of(wm_bytes *rest, wm_bytes known) {
    if (!rest->size || find_bytes(known, {rest->data, 1}, false) < 0)
        return '\0';
    wm__skip(rest, 1);
    return rest->data[-1];
}

static inline int64_t take_count(context *c, wm_bytes *rest) {
    int64_t count = -1;
#pragma unroll 1
    for (; rest->size && wm__is_digit(*rest->data); wm__skip(rest, 1)) {
        count = (count < 0 ? 0 : 10 * count) + *rest->data - '0';
        require(c, count < 1 << 20);
    }
    return count;
}

static inline specification read_specification(context *c, value text) {
    specification how = {};
    const uint32_t first = character_at(text, 0).bytes;
    wm_bytes rest = bytes_of(part_of(text, first, text.size()));
    if ((how.side = take_one_of(&rest, "<>^=")))
        how.fill = bytes_of(part_of(text, 0, first));
    else
        how.side = take_one_of(&(rest = bytes_of(text)), "<>^=");
    how.sign = take_one_of(&rest, "+- ");
    how.has_prefix = wm__take(&rest, '#');
    how.has_zeros = !how.fill.size && wm__take(&rest, '0');
    how.fill = how.fill.size ? how.fill : how.has_zeros ? "0" : " ";
    how.width = take_count(c, &rest);
    how.grouping = take_one_of(&rest, ",_");
    const bool has_precision = wm__take(&rest, '.');
    how.precision = has_precision ? take_count(c, &rest) : -1;
    how.type = take_one_of(&rest, "sdxXobeEfFgG%");
    require(c, !rest.size && has_precision == (how.precision >= 0));
    return how;
}

static inline void put_as_real(context *c, builder *to, value number, const specification &how) {
    constexpr int64_t most_precision = 100;
    const double size = wm__libc::fabs(real_of(c, number)) * (how.type == '%' ? 100 : 1);
    require(c, !how.has_prefix && how.precision <= most_precision);
    if (!how.type)
        return put_real(c, to, size,
                        how.precision < 0 ? 0
                        : how.precision   ? (int)how.precision
                                          : 1);
    uint64_t words[(310 + most_precision) / 8 + 2];
    wm__sink sink = {words, 0, 0};
    wm__put_c_float(&sink, size, how.type == '%' ? 'f' : how.type, (int)how.precision);
    wm__finish(&sink);
    put(c, to, {(const char *)words, sink.bytes});
    put(c, to, how.type == '%' ? "%" : "");
}

static inline void put_grouped(context *c, builder *to, wm_bytes digits, char separator) {
    size_t whole = 0;
    while (whole < digits.size && wm__is_digit(digits.data[whole]))
        whole++;
#pragma unroll 1
    for (size_t at = 0; at < digits.size; at++) {
        if (separator && at && at < whole && (whole - at) % 3 == 0)
            put_byte(c, to, separator);
        put_byte(c, to, digits.data[at]);
    }
}

static inline value format_number(context *c, value number, specification how) {
    const uint32_t base = (how.type | 32) == 'x' ? 16
                          : how.type == 'o'      ? 8
                          : how.type == 'b'      ? 2
                                                 : 10;
    const bool as_whole = base != 10 || how.type == 'd' || (!how.type && is_integer(number));
    builder digits = {}, made = {}, padded = {};
    how.side = how.side ? how.side : how.has_zeros ? '=' : '>';
    require(c, how.type != 's' && (!as_whole || (is_integer(number) && how.precision < 0)));
    require(c, !how.grouping || (base == 10 && how.side != '='));
    if (as_whole)
        put_digits(c, &digits, magnitude_of(c, number), base, 1, how.type == 'X' ? 'A' : 'a');
    else
        put_as_real(c, &digits, number, how);
    if (is_negative(number) || (how.sign && how.sign != '-'))
        put_byte(c, &made, is_negative(number) ? '-' : how.sign);
    if (how.has_prefix && base != 10) {
        put_byte(c, &made, '0');
        put_byte(c, &made, how.type);
    }
    if (how.side == '=')
        put_repeated(c, &made, how.fill, how.width - made.size - digits.size);
    put_grouped(c, &made, {digits.data, digits.size}, how.grouping);
    put_padded(c, &padded, built(made, STR, false), how.width, how.fill, how.side);
    return built(padded, STR, false);
}

WM__OUT_OF_LINE static value py_format(context *c, value x, value text) {
    require(c, text.tag() == STR);
    if (!text.size())
        return py_str(c, x);
    const specification how = read_specification(c, text);
    if (is_number(x) || is_big(x))
        return format_number(c, x, how);
    builder made = {};
    require(c, x.tag() == STR && (!how.type || how.type == 's') && how.side != '=' && !how.sign &&
                   !how.grouping && !how.has_prefix);
    if (how.precision >= 0)
        x = py_slice(c, x, py_none(), py_integer(how.precision), py_none());
    put_padded(c, &made, x, how.width, how.fill, how.side ? how.side : '<');
    return built(made, STR, false);
}

} // namespace wm__py

#endif
