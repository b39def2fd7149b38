/* job_json.h: one pass checks a text and finds a value in it. */
#ifndef WM_JOB_TABLE_JSON_H
#define WM_JOB_TABLE_JSON_H

#include "task.h"

/* ---- Tokens ---- */

// A problem leaves `at` on the byte to blame and moves `end` there, so that all reading stops.
struct wm__json_reader {
    const char *at, *end, *problem;

    // NUL is valid nowhere, so it can stand for the end.
    char peek() const { return at < end ? *at : '\0'; }
    bool take(char byte) { return peek() == byte && (at++, true); }

    void require(bool holds, const char *otherwise) {
        if (!holds && !problem)
            problem = otherwise, end = at;
    }

    void skip_blanks() {
#pragma unroll 1
        while (wm__is_blank(peek()) && *at != '\f')
            at++;
    }

    void skip_digits() {
        require(wm__is_digit(peek()), "expected a digit");
#pragma unroll 1
        while (wm__is_digit(peek()))
            at++;
    }
};

static inline int wm__hex_value(char byte) {
    if (wm__is_digit(byte))
        return byte - '0';
    return (uint8_t)((byte | 32) - 'a') < 6 ? (byte | 32) - 'a' + 10 : -1;
}

// What follows a backslash, as a UTF-16 code unit.
static inline uint32_t wm__read_json_escape(wm__json_reader *in) {
    uint32_t unit = 0;
    if (in->take('u')) {
#pragma unroll 1
        for (int i = 0; i < 4; i++) {
            int digit = wm__hex_value(in->peek());
            in->require(digit >= 0, "expected four hex digits after \\u");
            unit = unit * 16 + digit, in->at += digit >= 0;
        }
        return unit;
    }
    size_t known = wm__find_byte("\"\\/bfnrt", 8, in->peek());
    in->require(known < 8, "unknown escape");
    in->at += known < 8;
    return "\"\\/\b\f\n\r\t"[known];
}

// One character of several bytes, by table 3-7 of the Unicode standard.
static inline void wm__skip_utf8(wm__json_reader *in) {
    uint8_t lead = *in->at;
    uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    int size = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    bool valid = lead >= 0xc2 && lead <= 0xf4 && in->end - in->at >= size;
#pragma unroll 1
    for (int i = 1; valid && i < size; i++, low = 0x80, high = 0xbf)
        valid = (uint8_t)in->at[i] >= low && (uint8_t)in->at[i] <= high;
    in->require(valid, "a string is not UTF-8");
    in->at += valid ? size : 0;
}

// Stops at a quote, a backslash, a control character or a byte that is not ASCII.
static inline void wm__skip_plain_json(wm__json_reader *in) {
    constexpr uint64_t ones = 0x0101010101010101;
    for (; !wm__on_gpu && in->end - in->at >= 8; in->at += 8) {
        uint64_t bytes = wm__load(in->at, 8);
        uint64_t stops = bytes | (bytes - ones * ' ') | ((bytes ^ ones * '"') - ones) |
                         ((bytes ^ ones * '\\') - ones);
        if (stops & ones * 0x80) {
            in->at += wm__trailing_zeros(stops & ones * 0x80) / 8;
            return;
        }
    }
#pragma unroll 1
    for (char byte; byte = in->peek(), byte >= ' ' && byte != '"' && byte != '\\';)
        in->at++;
}

// What lies between a string's quotes.
struct wm__json_string {
    wm_bytes written;
    bool escaped;
};

// From just after the opening quote.
static inline wm__json_string wm__read_json_string(wm__json_reader *in) {
    const char *start = in->at;
    bool escaped = false;
#pragma unroll 1
    while (wm__skip_plain_json(in), in->peek() == '\\' || in->peek() < 0) {
        if (in->take('\\'))
            wm__read_json_escape(in), escaped = true;
        else
            wm__skip_utf8(in);
    }
    wm__json_string string = {{start, in->at - start}, escaped};
    in->require(in->at < in->end, "a string has no closing quote");
    in->require(in->take('"'), "a control character in a string needs an escape");
    return string;
}

static inline void wm__skip_json_scalar(wm__json_reader *in) {
    if (in->take('"'))
        return (void)wm__read_json_string(in);
    bool negative = in->take('-');
    char first = in->peek();
    if (wm__is_digit(first) || (negative && first != 'I')) {
        if (!in->take('0'))
            in->skip_digits();
        in->require(!wm__is_digit(in->peek()), "a number has a leading zero");
        if (in->take('.'))
            in->skip_digits();
        if (in->take('e') || in->take('E')) {
            if (!in->take('+'))
                in->take('-');
            in->skip_digits();
        }
        return;
    }
    const char *start = in->at, *word = first == 't'   ? "true"
                                        : first == 'f' ? "false"
                                        : first == 'N' ? "NaN"
                                        : first == 'I' ? "Infinity"
                                                       : "null";
#pragma unroll 1
    while (*word && in->take(*word))
        word++;
    in->at = *word ? start : in->at;
    in->require(!*word, "expected a value");
}

/* ---- Escapes ---- */

// What follows a backslash. A pair of surrogates is one code point, and a lone one is U+FFFD.
static inline uint32_t wm__read_json_code_point(wm__json_reader *in) {
    uint32_t unit = wm__read_json_escape(in);
    if (wm__json_reader ahead = *in; unit >> 10 == 0xd800 >> 10 && ahead.take('\\'))
        if (uint32_t low = wm__read_json_escape(&ahead); low >> 10 == 0xdc00 >> 10)
            return *in = ahead, 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff);
    return unit >> 11 == 0xd800 >> 11 ? 0xfffd : unit;
}

// Calls `visit` with each byte that a valid string stands for.
template <class Visit> static inline void wm__each_unescaped(wm_bytes written, Visit visit) {
#pragma unroll 1
    for (wm__json_reader in = {written.data, written.data + written.size}; in.end > in.at;) {
        if (!in.take('\\')) {
            visit(*in.at++);
            continue;
        }
        uint32_t code = wm__read_json_code_point(&in);
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        visit((char)(more ? 0xff80 >> more | code >> 6 * more : code));
#pragma unroll 1
        while (more--)
            visit((char)(0x80 | (code >> 6 * more & 0x3f)));
    }
}

WM__OUT_OF_LINE static wm_bytes wm__unescape_json(wm_task task, wm_bytes written) {
    return wm__write_to_heap(&task, WM__FOR_SCRATCH, [&](wm__sink *sink) {
        wm__each_unescaped(written, [&](char byte) { wm__put_byte(sink, byte); });
    });
}

WM__OUT_OF_LINE static bool wm__unescapes_to(wm_bytes written, wm_bytes name) {
    bool same = true;
    wm__each_unescaped(written, [&](char byte) { same &= wm__take(&name, byte); });
    return same && !name.size;
}

static inline bool wm__is_json_key(wm__json_string key, wm_bytes name) {
    return key.escaped ? wm__unescapes_to(key.written, name) : wm_equal(key.written, name);
}

/* ---- Paths ---- */

// A key with a negative index, or an index with no key.
struct wm__json_step {
    wm_bytes key;
    int64_t index;
    // The steps that were read to get here, this one included, or -1 if the path is bad.
    int count;
};

// The step of that number, from 1, or the last.
WM__OUT_OF_LINE static wm__json_step wm__json_step_of(wm_task task, wm_bytes path, int number) {
    wm__json_reader in = {path.data, path.data + path.size};
    wm__json_string key = {};
    int64_t index = -1;
    int count = 0;
#pragma unroll 1
    for (; in.end > in.at && count < number; count++) {
        key = {}, index = -1;
        bool valid = true;
        if (!in.take('[')) {
            valid = count == 0 || in.take('.');
            const char *start = in.at;
#pragma unroll 1
            while (in.at < in.end && *in.at != '.' && *in.at != '[' && *in.at != ']')
                in.at++;
            key.written = {start, in.at - start};
            valid &= in.at > start;
        } else if (in.take('"')) {
            key = wm__read_json_string(&in);
            valid = in.take(']');
        } else {
            valid = wm__is_digit(in.peek());
#pragma unroll 1
            for (index = 0; wm__is_digit(in.peek()); in.at++)
                index = index < 1l << 40 ? index * 10 + (*in.at - '0') : index;
            valid &= in.take(']');
        }
        if (!valid)
            return {{}, -1, -1};
    }
    return {key.escaped ? wm__unescape_json(task, key.written) : key.written, index, count};
}

/* ---- The pass ---- */

// A bit for each open container, set for an object. Shifting, unlike indexing, stays in registers.
struct wm__json_nest {
    static constexpr int most = 256;
    uint64_t a, b, c, d;
    int depth;

    bool in_object() const { return a & 1; }
    void open(bool object) {
        d = d << 1 | c >> 63, c = c << 1 | b >> 63, b = b << 1 | a >> 63, a = a << 1 | object;
        depth++;
    }
    void close() {
        a = a >> 1 | b << 63, b = b >> 1 | c << 63, c = c >> 1 | d << 63, d >>= 1;
        depth--;
    }
};

enum wm__at_damage { WM__REJECT_DAMAGE, WM__STOP_AT_DAMAGE };

// The value at the path, as it is written, or no data. An iteration reads a scalar or an opening
// bracket and all up to the next, so a warp keeps in step through records of one shape.
WM__OUT_OF_LINE static wm_bytes wm__find_json(wm_task task, wm_bytes json, wm_bytes path,
                                              wm__at_damage at_damage = WM__REJECT_DAMAGE) {
    wm__json_reader in = {json.data, json.data + json.size};
    wm__json_nest nest = {};
    wm__json_step step = wm__json_step_of(task, path, INT32_MAX);
    const int steps = step.count;
    // No value is empty, so a size of zero says that its end is still to come.
    wm_bytes by_steps = {}, by_name = {};
    int followed = 0; // The open containers that lie on the path.
    bool on_path = true;
#pragma unroll 1
    for (in.skip_blanks(); !in.problem;) {
        if (on_path)
            by_steps = {nest.depth == steps ? in.at : nullptr, 0};
        bool opened = in.peek() == '{' || in.peek() == '[';
        if (!opened) {
            wm__skip_json_scalar(&in);
        } else if (nest.depth == nest.most) {
            in.require(false, "arrays and objects nest over 256 deep");
        } else {
            followed += on_path && nest.depth < steps;
            nest.open(*in.at++ == '{');
        }

#pragma unroll 1
        for (;; opened = false, nest.close()) {
            if (!opened && nest.depth == steps && by_steps.data && !by_steps.size)
                by_steps.size = in.at - by_steps.data;
            if (!opened && nest.depth == 1 && by_name.data && !by_name.size)
                by_name.size = in.at - by_name.data;
            in.skip_blanks();
            if (!nest.depth || !in.take(nest.in_object() ? '}' : ']'))
                break;
        }
        if (!nest.depth)
            break;
        in.require(opened || in.take(','),
                   nest.in_object() ? "expected ',' or '}'" : "expected ',' or ']'");
        in.skip_blanks();

        // Back in an array on the path, its wanted element has just ended.
        bool returned = nest.depth < followed;
        followed = returned ? nest.depth : followed;
        on_path = nest.depth == followed;
        if (on_path && (opened || returned) && steps > 1)
            step = wm__json_step_of(task, path, followed);
        if (!nest.in_object()) {
            step.index = returned ? -1 : step.index;
            on_path = on_path && step.index-- == 0;
            continue;
        }
        in.require(in.take('"'), "expected a key in double quotes");
        wm__json_string key = wm__read_json_string(&in);
        in.skip_blanks();
        in.require(in.take(':'), "expected ':'");
        in.skip_blanks();
        on_path = on_path && step.key.data && wm__is_json_key(key, step.key);
        if (nest.depth == 1 && step.key.size != path.size && wm__is_json_key(key, path))
            by_name = {in.at, 0};
    }
    in.require(in.at == in.end, "more follows the value");
    if (in.problem && at_damage == WM__STOP_AT_DAMAGE)
        wm_fail(&task, "invalid JSON at byte %d of this object: %s", in.at - json.data + 1,
                in.problem);
    if (in.problem)
        wm_reject(&task, "invalid JSON at column %d: %s%s", in.at - json.data + 1, in.problem,
                  !nest.depth && in.at < json.data + json.size && *in.at == '{' && WM__FIELDS.table
                      ? "; if a line may hold several objects, add --json-records objects"
                      : "");
    if (steps < 0 && !by_name.data)
        wm__fail_about(task, "the JSON path ", path,
                       " is malformed; write it like user.tags[0], or [\"a.b\"] for any key");
    return by_steps.data ? by_steps : by_name;
}

static inline wm_json_kind wm_json(wm_task *task, wm_bytes json, wm_bytes path, wm_bytes *text) {
    wm_bytes value = wm__find_json(*task, json, path);
    char first = value.data ? *value.data : '\0';
    if (text && first == '"') {
        value = {value.data + 1, value.size - 2};
        if (wm__find_byte(value.data, value.size, '\\') < value.size)
            value = wm__unescape_json(*task, value);
    }
    if (text)
        *text = value;
    return !first                         ? WM_ABSENT
           : first == '"'                 ? WM_STRING
           : first == '{'                 ? WM_OBJECT
           : first == '['                 ? WM_ARRAY
           : first == 'n'                 ? WM_NULL
           : first == 't' || first == 'f' ? WM_BOOLEAN
                                          : WM_NUMBER;
}

#endif
