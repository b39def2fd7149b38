/* The methods of str and bytes, but for those of letter case. */
#ifndef WM_JOB_PYTHON_STRINGS_H
#define WM_JOB_PYTHON_STRINGS_H

#include "sequences.h"

namespace wm__py {

WM__IN_LINE static value py_as_text(context *c, value x) {
    if (x.tag() == NONE)
        return raise(c, ATTRIBUTE_ERROR), text_of(STR, "", true);
    require(c, is_text(x));
    return x;
}

WM__IN_LINE static wm_bytes bytes_like(context *c, value text, value other) {
    require(c, is_text(text) && other.tag() == text.tag());
    return bytes_of(other);
}

// A long sum keeps room behind it, so that `text += more` in a loop takes linear memory.
WM__OUT_OF_LINE static value concatenate(context *c, value a, value b) {
    const uint64_t size = (uint64_t)a.size() + b.size();
    char *data = (char *)a.bits;
    if (!a.size() || data + a.size() != c->grown ||
        b.size() > (uint64_t)(c->grown_end - c->grown)) {
        const bool is_long = a.size() >= 64;
        data = (char *)allocate(c, is_long ? 2 * size + 1 : size);
        copy_bytes(data, bytes_of(a));
        c->grown = is_long ? data + a.size() : c->grown;
        c->grown_end = is_long ? data + 2 * size : c->grown_end;
    }
    copy_bytes(data + a.size(), bytes_of(b));
    c->grown += a.size() && data + a.size() == c->grown ? b.size() : 0;
    return text_of(a.tag(), {data, size}, a.is_narrow() && b.is_narrow());
}

WM__OUT_OF_LINE static value slice_text(context *c, value text, span part) {
    if (!part.count)
        return part_of(text, 0, 0);
    if (part.step == 1) {
        const uint32_t from = offset_of(c, text, (uint32_t)part.start);
        return part_of(text, from, offset_of(c, text, (uint32_t)(part.start + part.count)));
    }
    builder made = {};
#pragma unroll 1
    for (int64_t i = 0; i < part.count; i++) {
        const uint32_t at = offset_of(c, text, (uint32_t)(part.start + i * part.step));
        put(c, &made, bytes_of(part_of(text, at, at + character_at(text, at).bytes)));
    }
    return built(made, text.tag(), text.is_narrow());
}

// ---- Building ----

// For texts like this one. Until it is built, the value's size is its tag.
static inline value py_builder(context *c, value like) {
    builder *made = (builder *)allocate(c, sizeof(builder));
    *made = {};
    return {(uint64_t)made, py_as_text(c, like).tag(), BUILDER, true};
}

static inline value py_put(context *c, value to, value text) {
    require(c, text.tag() == to.size());
    put(c, (builder *)to.bits, bytes_of(text));
    return {to.bits, to.size(), BUILDER, to.is_narrow() && text.is_narrow()};
}

static inline value py_built(context *, value from) {
    return built(*(builder *)from.bits, from.size(), from.is_narrow());
}

WM__OUT_OF_LINE static void put_repeated(context *c, builder *to, wm_bytes text, int64_t times) {
    require(c, times <= INT32_MAX);
#pragma unroll 1
    for (; times > 0 && text.size; times--)
        put(c, to, text);
}

// ---- Searching ----

WM__OUT_OF_LINE static int64_t find_bytes(wm_bytes text, wm_bytes part, bool from_end) {
    if (!from_end)
        return wm_find(text, part);
    int64_t at = (int64_t)text.size - (int64_t)part.size;
#pragma unroll 1
    while (at >= 0 && !wm_equal({text.data + at, part.size}, part))
        at--;
    return at < 0 ? -1 : at;
}

// What lies between a method's optional indexes; UNBOUND if the start is past the end.
WM__OUT_OF_LINE static value cut_window(context *c, value text, value start, value end) {
    const int64_t length = length_of(c, text), from = clamp_index(c, start, length, 0, 0);
    const int64_t to = clamp_index(c, end, length, length, 0);
    if (from > to || (start.tag() != NONE && (int64_t)start.bits > length))
        return py_unbound();
    const uint32_t first = offset_of(c, text, (uint32_t)from);
    return part_of(text, first, to == length ? text.size() : offset_of(c, text, (uint32_t)to));
}

WM__IN_LINE static value window_of(context *c, value text, value start, value end) {
    text = py_as_text(c, text);
    return start.tag() == NONE && end.tag() == NONE ? text : cut_window(c, text, start, end);
}

WM__OUT_OF_LINE static value py_find(context *c, value text, value part, value start, value end,
                                     value from_end) {
    const wm_bytes wanted = bytes_like(c, text, part);
    const value window = window_of(c, text, start, end);
    const int64_t at =
        window.tag() == UNBOUND ? -1 : find_bytes(bytes_of(window), wanted, from_end.bits);
    return py_integer(at < 0 ? -1 : (int64_t)index_of(c, text, window.bits - text.bits + at));
}

WM__OUT_OF_LINE static value py_has_edge(context *c, value text, value parts, value start,
                                         value end, value at_end) {
    const value window = window_of(c, text, start, end);
    bool found = false;
#pragma unroll 1
    for (uint32_t i = 0; !found && i < (parts.tag() == TUPLE ? object_of(parts)->count : 1); i++) {
        const value part = parts.tag() == TUPLE ? py_at(parts, i) : parts;
        const uint32_t size = (uint32_t)bytes_like(c, text, part).size;
        const uint32_t from = at_end.bits ? window.size() - size : 0;
        found = window.tag() != UNBOUND && size <= window.size() &&
                are_same_bytes(part_of(window, from, from + size), part);
    }
    return py_boolean(found);
}

// Of a text, or of a sequence.
WM__OUT_OF_LINE static value py_count(context *c, value x, value part, value start, value end) {
    int64_t count = 0;
    if (is_sequence(x)) {
        require(c, start.tag() == NONE && end.tag() == NONE);
#pragma unroll 1
        for (uint32_t i = 0; i < object_of(x)->count; i++)
            count += are_equal(c, py_at(x, i), part);
        return py_integer(count);
    }
    const wm_bytes wanted = bytes_like(c, x, part);
    const value window = window_of(c, x, start, end);
    if (window.tag() == UNBOUND || !wanted.size)
        return py_integer(window.tag() == UNBOUND ? 0 : length_of(c, window) + 1);
    wm_bytes rest = bytes_of(window);
#pragma unroll 1
    for (int64_t at; (at = find_bytes(rest, wanted, false)) >= 0; count++)
        wm__skip(&rest, at + wanted.size);
    return py_integer(count);
}

WM__OUT_OF_LINE static value py_replace(context *c, value text, value old, value replacement,
                                        value most) {
    const wm_bytes wanted = bytes_like(c, text, old), given = bytes_like(c, text, replacement);
    builder made = {};
    uint32_t copied = 0;
    int64_t left = whole_of(c, most), at = 0;
#pragma unroll 1
    for (uint32_t from = 0; left && from <= text.size(); left--) {
        if ((at = find_bytes(bytes_of(part_of(text, from, text.size())), wanted, false)) < 0)
            break;
        if (!made.data)
            grow_builder(c, &made, text.size());
        put(c, &made, bytes_of(part_of(text, copied, from + (uint32_t)at)));
        put(c, &made, given);
        copied = from += (uint32_t)at + old.size();
        from += old.size() ? 0 : from < text.size() ? character_at(text, from).bytes : 1;
    }
    if (!made.data)
        return text;
    put(c, &made, bytes_of(part_of(text, copied, text.size())));
    return built(made, text.tag(), text.is_narrow() && replacement.is_narrow());
}

// ---- Cutting ----

static inline bool is_stripped(const context *c, value text, uint32_t at, value characters) {
    const character found = character_at(text, at);
    return characters.tag() == NONE
               ? has_fact(c, text, found.code, IS_SPACE)
               : find_bytes(bytes_of(characters), bytes_of(part_of(text, at, at + found.bytes)),
                            false) >= 0;
}

// `sides` has 1 for the start, and 2 for the end.
WM__OUT_OF_LINE static value py_strip(context *c, value text, value characters, value sides) {
    text = py_as_text(c, text);
    uint32_t from = 0, to = text.size();
    require(c, characters.tag() == NONE || characters.tag() == text.tag());
#pragma unroll 1
    while (sides.bits & 1 && from < to && is_stripped(c, text, from, characters))
        from += character_at(text, from).bytes;
#pragma unroll 1
    while (sides.bits & 2 && from < to && is_stripped(c, text, step_back(text, to), characters))
        to = step_back(text, to);
    return part_of(text, from, to);
}

// Empty if there is none. It is one loop, since a warp would not keep in step through two.
WM__IN_LINE static value py_first_word(context *c, value text) {
    if (const value run = short_run(table_of(c, IS_SPACE), text, true);
        run.size() && text.tag() == STR)
        return run;
    uint32_t start = 0, end = 0, codes = 0;
#pragma unroll 1
    while (end < text.size()) {
        const character found = character_at(text, end);
        const bool is_space = has_fact(c, text, found.code, IS_SPACE);
        if (is_space && end > start)
            break;
        end += found.bytes;
        start = is_space ? end : start;
        codes |= found.code;
    }
    return {text.bits + start, end - start, text.tag(), text.is_narrow() || codes < 128};
}

// All of the text if it has no separator.
WM__IN_LINE static value py_first_field(context *c, value text, value separator) {
    const wm_bytes wanted = bytes_like(c, text, separator);
    require(c, wanted.size);
    const int64_t at = wanted.size == 1
                           ? (int64_t)wm__find_byte(bytes_of(text).data, text.size(), *wanted.data)
                           : find_bytes(bytes_of(text), wanted, false);
    return part_of(text, 0, at < 0 ? text.size() : (uint32_t)at);
}

// What follows a part of the text and so many more bytes; None if there are too few.
WM__IN_LINE static value py_after(context *, value text, value part, value skipped) {
    const uint64_t from = part.bits - text.bits + part.size() + skipped.bits;
    return from > text.size() ? py_none() : part_of(text, (uint32_t)from, text.size());
}

WM__IN_LINE static value py_size(context *c, value text) {
    require(c, is_text(text));
    return py_integer(text.size());
}

WM__OUT_OF_LINE static value py_partition(context *c, value text, value separator, value from_end) {
    const int64_t at = find_bytes(bytes_of(text), bytes_like(c, text, separator), from_end.bits);
    require(c, separator.size());
    const uint32_t start = at >= 0 ? (uint32_t)at : from_end.bits ? 0 : text.size();
    const uint32_t end = start + (at >= 0 ? separator.size() : 0);
    return py_make(c, TUPLE, part_of(text, 0, start), part_of(text, start, end),
                   part_of(text, end, text.size()));
}

static inline bool ends_line(value text, uint32_t code) {
    return code == '\n' || code == '\r' ||
           (text.tag() == STR &&
            (code - '\v' < 2 || code - 0x1c < 3 || code == 0x85 || code - 0x2028 < 2));
}

WM__OUT_OF_LINE static value py_splitlines(context *c, value text, value keeps_ends) {
    const value lines = make(c, LIST, 0);
    const bool keeps = whole_of(c, keeps_ends);
    require(c, keeps_ends.bits <= 1);
    const wm_bytes all = bytes_of(text = py_as_text(c, text));
#pragma unroll 1
    for (uint32_t start = 0, at = 0; start < text.size();) {
        at = skip_plain(text, at, 0, 0);
        const character found = at < text.size() ? character_at(text, at) : character{'\n', 0};
        const uint32_t end = at;
        at += found.bytes;
        if (!ends_line(text, found.code))
            continue;
        at += found.code == '\r' && at < text.size() && all.data[at] == '\n';
        push(c, lines, part_of(text, start, keeps ? at : end));
        start = at;
    }
    return lines;
}

// ---- Other characters ----

// `side` is one of < > ^, as in a format, or c for the rounding of `center`.
WM__OUT_OF_LINE static void put_padded(context *c, builder *to, value text, int64_t width,
                                       wm_bytes fill, char side) {
    const int64_t length = length_of(c, text), room = width > length ? width - length : 0;
    const int64_t before = side == '<'   ? 0
                           : side == '>' ? room
                                         : room / 2 + (side == 'c' && room & width & 1);
    put_repeated(c, to, fill, before);
    put(c, to, bytes_of(text));
    put_repeated(c, to, fill, room - before);
}

WM__OUT_OF_LINE static value py_pad(context *c, value text, value width, value fill, value side) {
    builder made = {};
    fill = fill.tag() == UNBOUND ? text_of(text.tag(), " ", true) : fill;
    const wm_bytes filling = bytes_like(c, text, fill);
    require(c, length_of(c, fill) == 1);
    put_padded(c, &made, text, whole_of(c, width), filling, *bytes_of(side).data);
    return built(made, text.tag(), text.is_narrow() && fill.is_narrow());
}

WM__OUT_OF_LINE static value py_chr(context *c, value number) {
    const uint64_t code = whole_of(c, number);
    builder made = {};
    require(c, code < 0x110000 && code >> 11 != 0xd800 >> 11);
    put_character(c, &made, (uint32_t)code);
    return built(made, STR, code < 128);
}

static inline value py_ord(context *c, value text) {
    require(c, is_text(text) && text.size());
    const character found = character_at(text, 0);
    require(c, found.bytes == text.size());
    return py_integer(found.code);
}

WM__OUT_OF_LINE static value py_translate(context *c, value text, value table) {
    builder made = {};
    require(c, text.tag() == STR && table.tag() == DICT && object_of(table)->flavour == PLAIN);
    bool is_narrow = text.is_narrow();
    grow_builder(c, &made, text.size());
#pragma unroll 1
    for (uint32_t at = 0; at < text.size();) {
        const character found = character_at(text, at);
        value part = py_get(c, table, py_integer(found.code), part_of(text, at, at + found.bytes));
        at += found.bytes;
        if (part.tag() == NONE)
            continue;
        part = part.tag() == STR ? part : py_chr(c, part);
        put(c, &made, bytes_of(part));
        is_narrow &= part.is_narrow();
    }
    return built(made, STR, is_narrow);
}

// `limit` is the first character that the encoding lacks, or 0 for UTF-8. `other` takes the place
// of such a one, or is None if that is an error.
WM__OUT_OF_LINE static value py_recode(context *c, value text, value tag, value limit,
                                       value other) {
    builder made = {};
    require(c, is_text(text) && text.tag() != tag.bits);
    if (!limit.bits)
        return text.tag() == STR ? text_of(BYTES, bytes_of(text), true)
                                 : decoded(c, bytes_of(text));
#pragma unroll 1
    for (uint32_t at = 0; at < text.size();) {
        const character found = character_at(text, at);
        at += found.bytes;
        require(c, found.code < limit.bits || other.tag() != NONE);
        if (found.code >= limit.bits)
            put(c, &made, bytes_of(other));
        else if (text.tag() == STR)
            put_byte(c, &made, (char)found.code);
        else
            put_character(c, &made, found.code);
    }
    return built(made, (uint32_t)tag.bits, false);
}

WM__OUT_OF_LINE static value py_bytes(context *c, value numbers) {
    builder made = {};
    cursor walk = py_start(c, numbers);
#pragma unroll 1
    for (value each; (each = py_advance(c, &walk)).tag() != UNBOUND;) {
        require(c, (uint64_t)whole_of(c, each) < 256);
        put_byte(c, &made, (char)each.bits);
    }
    require(c, numbers.tag() != STR);
    return built(made, BYTES, true);
}

} // namespace wm__py

#endif
