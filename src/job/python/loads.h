/* json.loads, on the tokens of table/json.h. */
#ifndef WM_JOB_PYTHON_LOADS_H
#define WM_JOB_PYTHON_LOADS_H

#include "operators.h"

namespace wm__py {

// From after the opening quote. A lone surrogate would have become U+FFFD.
WM__OUT_OF_LINE static value load_string(context *c, wm__json_reader *in) {
    const wm__json_string string = wm__read_json_string(in);
    if (in->problem)
        return py_none();
    const wm_bytes text =
        string.escaped ? wm__unescape_json(c->task, string.written) : string.written;
    const bool is_narrow = wm__ascii_bytes(text, 0) == text.size;
    require(c, is_narrow || !string.escaped || find_bytes(text, "\xef\xbf\xbd", false) < 0 ||
                   (find_bytes(string.written, "\\ud", false) < 0 &&
                    find_bytes(string.written, "\\uD", false) < 0));
    return text_of(STR, text, is_narrow);
}

struct json_origin {
    bool is_record;
    bool has_types; // Its numbers may be decimals, whose digits must not be lost.
};

// Whether the number prints with the text's digits, but for zeros at either end.
WM__OUT_OF_LINE static bool has_same_digits(double number, wm_bytes text) {
    wm__decimal decimal;
    wm__make_decimal(&decimal, py_real(wm__libc::fabs(number)).bits, WM__SHORTEST_DOUBLE, 0);
    int count = 0;
#pragma unroll 1
    for (size_t at = 0; at < text.size && (text.data[at] | 32) != 'e'; at++) {
        const char digit = text.data[at];
        if (wm__is_digit(digit) && (count || digit != '0') && digit != wm__digit(&decimal, count++))
            return false;
    }
    return count >= decimal.count;
}

static inline value load_scalar(context *c, wm__json_reader *in, bool has_types) {
    constexpr size_t always_kept_digits = 15;
    const char *start = in->at, first = in->peek();
    if (in->take('"'))
        return load_string(c, in);
    wm__skip_json_scalar(in);
    if (in->problem || first == 'n')
        return py_none();
    if (first == 't' || first == 'f')
        return py_boolean(first == 't');
    const wm_bytes text = {start, in->at - start};
    bool is_whole = true;
#pragma unroll 1
    for (size_t at = 0; at < text.size; at++)
        is_whole &= text.data[at] == '-' || wm__is_digit(text.data[at]);
    int64_t whole = 0;
    double real = 0;
    require(c, is_whole ? wm_parse_int(text, &whole) : wm_parse_double(text, &real));
    if (has_types && !is_whole && text.size > always_kept_digits && real != 0)
        require(c, has_same_digits(real, text));
    return is_whole ? py_integer(whole) : py_real(real);
}

// UNBOUND unless the text is JSON.
WM__OUT_OF_LINE static value load_json(context *c, wm_bytes text, json_origin origin) {
    constexpr int most_depth = 32;
    wm__json_reader in = {text.data, text.data + text.size};
    value open[most_depth], whole = py_unbound();
    int depth = 0;
#pragma unroll 1
    do {
        value key = py_none();
        in.skip_blanks();
        if (depth && open[depth - 1].tag() == DICT) {
            in.require(in.take('"'), "");
            key = load_string(c, &in);
            in.skip_blanks();
            in.require(in.take(':'), "");
            in.skip_blanks();
        }
        const uint32_t tag = in.take('{') ? DICT : in.take('[') ? LIST : UNBOUND;
        const value item = tag ? make(c, tag, 0) : load_scalar(c, &in, origin.has_types);
        if (!depth)
            whole = item;
        else if (open[depth - 1].tag() == DICT)
            find_entry(c, object_of(open[depth - 1]), key, true)[1] = item;
        else
            push(c, open[depth - 1], item);
        if (tag) {
            require(c, depth < most_depth);
            object_of(item)->is_of_record = origin.is_record;
            open[depth++] = item;
        }
        const int opened = tag ? depth : -1;
#pragma unroll 1
        while (in.skip_blanks(), depth && in.take(open[depth - 1].tag() == DICT ? '}' : ']'))
            depth--;
        in.require(!depth || depth == opened || in.take(','), "");
    } while (depth && !in.problem);
    return in.problem || in.at != in.end ? py_unbound() : whole;
}

static inline value py_loads(context *c, value text) {
    require(c, text.tag() == STR);
    const value found = load_json(c, bytes_of(text), {});
    return found.tag() == UNBOUND ? raise(c, JSON_ERROR) : found;
}

} // namespace wm__py

#endif
