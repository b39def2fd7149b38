/* Values as bytes, which sort as Python sorts the values. encoding.py has the layout. */
#ifndef WM_JOB_PYTHON_ENCODING_H
#define WM_JOB_PYTHON_ENCODING_H

#include "operators.h"

namespace wm__py {

// clang-format off
enum : char {
    AN_END, A_NONE, A_NUMBER, SOME_BYTES, A_STR, A_TUPLE, A_LIST, A_DICT, A_SET, A_COUNTER,
    A_PICKLE, A_TYPED_KEY, NO_STR = (char)0xff,
};
enum : char { AS_INT, AS_FLOAT, AS_BOOL, AS_MINUS_ZERO };
// clang-format on

static inline void store_big_endian(char *to, uint64_t number, uint32_t bytes) {
#pragma unroll 1
    for (; bytes--; number >>= 8)
        to[bytes] = (char)number;
}

WM__OUT_OF_LINE static void put_big_endian(context *c, builder *to, uint64_t number,
                                           uint32_t bytes) {
    store_big_endian(extend(c, to, bytes), number, bytes);
}

static inline void encode_number(context *c, builder *to, value x, bool has_types) {
    const bool is_minus_zero = x.tag() == FLOAT && x.bits == 1ul << 63;
    double below = is_big(x) ? 0 : real_of(c, x) + 0.0;
    require(c, !wm__libc::isnan(below));
    uint64_t rest = 0;
    if (x.tag() != FLOAT) {
        const uint64_t word = is_big(x) ? only_word_of(c, x) : x.bits;
        const uint64_t size = is_natural(x) ? word : 0 - word;
        const int zeros = wm__leading_zeros(size | 1);
        rest = zeros < 11 ? word & ((1ul << (11 - zeros)) - 1) : 0; // A double has 53 bits.
        below = is_natural(x) ? (double)(word - rest) : (double)(int64_t)(word - rest);
    }
    const uint64_t bits = py_real(below).bits;
    const uint32_t rest_bytes = (rest > 0) + (rest > 255);
    put_byte(c, to, A_NUMBER);
    put_big_endian(c, to, bits >> 63 ? ~bits : bits | 1ul << 63, 8);
    put_big_endian(c, to, (uint64_t)rest_bytes << 8 * rest_bytes | rest, rest_bytes + 1);
    if (has_types)
        put_byte(c, to,
                 is_minus_zero      ? AS_MINUS_ZERO
                 : x.tag() == FLOAT ? AS_FLOAT
                 : x.tag() == BOOL  ? AS_BOOL
                                    : AS_INT);
}

static inline void encode_text(context *c, builder *to, value text) {
    wm_bytes rest = bytes_of(text);
    put_byte(c, to, text.tag() == STR ? A_STR : SOME_BYTES);
#pragma unroll 1
    for (size_t at; (at = wm__find_byte(rest.data, rest.size, '\0')) < rest.size;
         wm__skip(&rest, at + 1)) {
        put(c, to, {rest.data, at + 1});
        put_byte(c, to, NO_STR);
    }
    put(c, to, rest);
    put_byte(c, to, AN_END);
}

// Without types, numbers that are equal have equal bytes, and only a key's kinds are taken. True if
// it has a number that is no int.
WM__OUT_OF_LINE static bool encode(context *c, builder *to, value x, bool has_types) {
    walker inside;
    bool has_other_numbers = false;
#pragma unroll 1
    do {
        require(c, x.tag() != PATTERN && x.tag() <= (has_types ? SET : TUPLE));
        has_other_numbers |= x.tag() == FLOAT || x.tag() == BOOL;
        if (x.tag() == NONE) {
            put_byte(c, to, A_NONE);
        } else if (is_number(x) || is_big(x)) {
            encode_number(c, to, x, has_types);
        } else if (is_text(x)) {
            encode_text(c, to, x);
        } else {
            require(c, object_of(x)->flavour <= COUNTER);
            put_byte(c, to, (char)(object_of(x)->flavour ? A_COUNTER : A_TUPLE + x.tag() - TUPLE));
            inside.enter(c, x);
        }
#pragma unroll 1
        for (; inside.depth && (x = next_inside(&inside.top())).tag() == UNBOUND; inside.depth--)
            put_byte(c, to, AN_END);
    } while (inside.depth);
    return has_other_numbers;
}

static inline value decode_number(context *c, const char **at, bool has_types) {
    const uint64_t rank = wm__swap(wm__load(*at, 8));
    const double below = wm__same_bits<double>(rank >> 63 ? rank << 1 >> 1 : ~rank);
    const uint32_t rest_bytes = (uint8_t)(*at)[8];
    require(c, rest_bytes <= 2);
    const uint64_t rest = wm__swap(wm__load(*at + 9, rest_bytes)) >> 48 >> (16 - 8 * rest_bytes);
    *at += 9 + rest_bytes;
    const char type = has_types ? *(*at)++ : (char)AS_INT;
    if (type == AS_FLOAT || type == AS_MINUS_ZERO)
        return py_real(type == AS_FLOAT ? below : -0.0);
    require(c, below > -0x1p63 && below < 0x1p64);
    if (below >= 0x1p63)
        return make_big(c, {(uint64_t)below + rest, 0});
    return {(uint64_t)(int64_t)below + rest, 0, type == AS_BOOL ? BOOL : INT};
}

static inline value decode_text(context *c, const char **at, const char *end, char kind) {
    builder joined = {};
    wm_bytes part;
#pragma unroll 1
    for (;; (*at)++) {
        part = {*at, wm__find_byte(*at, end - *at, '\0')};
        *at += part.size + 1;
        if (*at == end || **at != NO_STR)
            break;
        put(c, &joined, {part.data, part.size + 1});
    }
    if (joined.size) {
        put(c, &joined, part);
        part = {joined.data, joined.size};
    }
    return kind == A_STR ? decoded(c, part) : text_of(BYTES, part, true);
}

WM__OUT_OF_LINE static value to_table(context *c, value items, char kind) {
    const value table = make(c, kind == A_SET ? SET : DICT, 0);
    const uint32_t each = kind == A_SET ? 1 : 2;
#pragma unroll 1
    for (uint32_t i = 0; i < object_of(items)->count; i += each)
        find_entry(c, object_of(table), py_at(items, i), true)[1] = py_at(items, i + each - 1);
    object_of(table)->flavour = kind == A_COUNTER ? COUNTER : PLAIN;
    return table;
}

// Takes one value off the bytes.
WM__OUT_OF_LINE static value decode(context *c, wm_bytes *rest, bool has_types) {
    value open[walker::most]; // The size of each is its kind.
    const char *at = rest->data, *end = at + rest->size;
#pragma unroll 1
    for (int depth = 0;;) {
        const char kind = *at++;
        value item = py_none();
        if (kind >= A_TUPLE) {
            require(c, kind <= A_COUNTER && depth < walker::most);
            item = make(c, kind == A_TUPLE ? TUPLE : LIST, 3);
            open[depth++] = {item.bits, (uint8_t)kind, item.tag()};
            continue;
        }
        if (kind == AN_END) {
            item = open[--depth];
            item = item.size() > A_LIST ? to_table(c, item, (char)item.size()) : item;
        } else if (kind != A_NONE) {
            item = kind == A_NUMBER ? decode_number(c, &at, has_types)
                                    : decode_text(c, &at, end, kind);
        }
        if (!depth) {
            *rest = {at, end - at};
            return item;
        }
        push(c, open[depth - 1], item);
    }
}

} // namespace wm__py

#endif
