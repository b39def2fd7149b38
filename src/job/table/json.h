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
    // The eight letters, and what each means, from the lowest byte.
    constexpr uint64_t letters = 0x74726e66622f5c22, meanings = 0x090d0a0c082f5c22;
    const uint64_t known = wm__bytes_equal(letters, in->peek());
    in->require(known, "unknown escape");
    in->at += known != 0;
    return known ? (uint8_t)(meanings >> (wm__trailing_zeros(known) - 7)) : 0;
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
static inline void wm__skip_plain_json(wm__json_reader *in, bool is_far) {
    constexpr uint64_t ones = 0x0101010101010101;
#pragma unroll 1
    for (; is_far && in->end - in->at >= 24; in->at += 16) {
        uint64_t stops[2];
        for (int i = 0; i < 2; i++) {
            const uint64_t bytes = wm__peek(in->at + 8 * i);
            stops[i] = (bytes | (bytes - ones * ' ') | ((bytes ^ ones * '"') - ones) |
                        ((bytes ^ ones * '\\') - ones)) &
                       ones * 0x80;
        }
        if (stops[0] | stops[1]) {
            in->at += wm__trailing_zeros(stops[0] ? stops[0] : stops[1]) / 8 + (stops[0] ? 0 : 8);
            return;
        }
    }
#pragma unroll 1
    for (char byte = in->peek(); byte >= ' ' && byte != '"' && byte != '\\'; byte = in->peek())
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
    const bool is_far = !wm__on_gpu || (size_t)(in->end - start) >= wm__far_bytes;
    bool escaped = false;
#pragma unroll 1
    while (wm__skip_plain_json(in, is_far), in->peek() == '\\' || in->peek() < 0) {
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

// True for a string with escapes.
static inline bool wm__skip_json_scalar(wm__json_reader *in) {
    if (in->take('"'))
        return wm__read_json_string(in).escaped;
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
        return false;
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
    return false;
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

// Takes up to 8 of the bytes that a valid string stands for. Returns their count.
static inline uint32_t wm__take_unescaped(wm__json_reader *in, uint64_t *word) {
    if (in->take('\\'))
        return wm__encode(wm__read_json_code_point(in), word);
    const size_t left = in->end - in->at;
    uint32_t count = left < 8 ? (uint32_t)left : 8;
    *word = left >= 16 ? wm__peek(in->at) : wm__load(in->at, count);
    if (const uint64_t escapes = wm__bytes_equal(*word, '\\')) {
        count = wm__trailing_zeros(escapes) / 8;
        *word = wm__low_bytes(*word, count);
    }
    in->at += count;
    return count;
}

// No escape is shorter than what it stands for.
WM__OUT_OF_LINE static wm_bytes wm__unescape_json(wm_task task, wm_bytes written) {
    uint64_t *const text = wm__allocate(&task, written.size, WM__FOR_SCRATCH);
    wm__sink sink = {text, 0, 0};
    if (!text)
        __builtin_unreachable();
#pragma unroll 1
    for (wm__json_reader in = {written.data, written.data + written.size}; in.end > in.at;) {
        uint64_t word;
        const uint32_t count = wm__take_unescaped(&in, &word);
        wm__put_word(&sink, word, count);
    }
    wm__finish(&sink);
    return {(const char *)text, sink.bytes};
}

WM__OUT_OF_LINE static bool wm__unescapes_to(wm_bytes written, wm_bytes name) {
#pragma unroll 1
    for (wm__json_reader in = {written.data, written.data + written.size}; in.end > in.at;) {
        uint64_t word;
        const uint32_t count = wm__take_unescaped(&in, &word);
        if (count > name.size || wm__load(name.data, count) != word)
            return false;
        wm__skip(&name, count);
    }
    return !name.size;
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

// Where a member of the outermost object lies in the text.
struct wm__json_member {
    uint32_t key_at, key_size : 31, key_is_escaped : 1;
    uint32_t value_at, value_size : 31, value_is_escaped : 1;
};

// The members start in the row's own array, and move to scratch memory if they outgrow it.
struct wm__json_index {
    wm__json_member *members;
    uint32_t count, capacity;
};

WM__OUT_OF_LINE static void wm__grow_json_index(wm_task task, wm__json_index *index) {
    index->capacity *= 2;
    auto *larger = (wm__json_member *)wm__allocate(&task, index->capacity * sizeof(wm__json_member),
                                                   WM__FOR_SCRATCH);
#pragma unroll 1
    for (uint32_t i = 0; i < index->count; i++)
        larger[i] = index->members[i];
    index->members = larger;
}

enum wm__at_damage { WM__REJECT_DAMAGE, WM__STOP_AT_DAMAGE };

// The value at the path, as it is written, or no data. An iteration reads a scalar or an opening
// bracket and all up to the next, so a warp keeps in step through records of one shape.
//
// The pass also fills the `index`, if there is one. `taken` steps of the path have led to `json`.
WM__OUT_OF_LINE static wm_bytes wm__find_json(wm_task task, wm_bytes json, wm_bytes path,
                                              wm__at_damage at_damage = WM__REJECT_DAMAGE,
                                              wm__json_index *index = nullptr, int taken = 0) {
    wm__json_reader in = {json.data, json.data + json.size};
    wm__json_nest nest = {};
    wm__json_step step = wm__json_step_of(task, path, INT32_MAX);
    const int steps = step.count - taken;
    wm__json_member member = {}; // The one that is being read, if it has a value.
    // No value is empty, so a size of zero says that its end is still to come.
    wm_bytes by_steps = {}, by_name = {};
    int followed = 0; // The open containers that lie on the path.
    bool on_path = true;
#pragma unroll 1
    for (in.skip_blanks(); !in.problem;) {
        if (on_path)
            by_steps = {nest.depth == steps ? in.at : nullptr, 0};
        bool opened = in.peek() == '{' || in.peek() == '[';
        bool is_escaped = false;
        if (!opened) {
            is_escaped = wm__skip_json_scalar(&in) && nest.depth == 1;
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
            if (!opened && nest.depth == 1 && member.value_at) {
                member.value_size = in.at - json.data - member.value_at;
                member.value_is_escaped = is_escaped;
                if (index->count == index->capacity)
                    wm__grow_json_index(task, index);
                index->members[index->count++] = member;
                member.value_at = 0;
            }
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
            step = wm__json_step_of(task, path, taken + followed);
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
        if (nest.depth == 1 && index)
            member = {(uint32_t)(key.written.data - json.data), (uint32_t)key.written.size,
                      key.escaped, (uint32_t)(in.at - json.data)};
        else if (nest.depth == 1 && !taken && step.key.size != path.size &&
                 wm__is_json_key(key, path))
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

// A value as it is written, or no data. Only a string that may have escapes is searched for them.
struct wm__json_value {
    wm_bytes written;
    bool may_be_escaped;
};

static inline wm_json_kind wm__json_text(wm_task *task, wm__json_value found, wm_bytes *text) {
    wm_bytes value = found.written;
    char first = value.data ? *value.data : '\0';
    if (text && first == '"') {
        value = {value.data + 1, value.size - 2};
        if (found.may_be_escaped && wm__find_byte(value.data, value.size, '\\') < value.size)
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

/* ---- Arrays and objects, item by item ---- */

template <class> static wm_json_items wm_json_open(wm_task *task, wm_bytes json) {
    const wm_bytes value = json.size ? wm__find_json(*task, json, "") : json;
    if (!value.size || *value.data == 'n')
        return {task, {}, false};
    if (*value.data != '[' && *value.data != '{')
        wm_reject(task, "expected a JSON array or object, but found %.100s", value);
    return {task, {value.data + 1, value.size - 2}, *value.data == '{'};
}

// Of a text that has been checked.
static inline wm__json_value wm__take_json_value(wm__json_reader *in) {
    const char *start = in->at;
    bool is_escaped = false;
    int depth = 0;
#pragma unroll 1
    do {
        const char byte = in->peek();
        depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
        if (byte == '"' || (!depth && in->at == start))
            is_escaped = wm__skip_json_scalar(in);
        else
            in->at++;
    } while (depth && in->at < in->end);
    return {{start, in->at - start}, is_escaped};
}

template <class>
static wm_json_kind wm_json_next(wm_json_items *items, wm_bytes *key, wm_bytes *text) {
    wm__json_reader in = {items->wm__rest.data, items->wm__rest.data + items->wm__rest.size};
    wm__json_string name = {"", false};
    in.skip_blanks();
    if (in.at == in.end)
        return WM_ABSENT;
    if (items->wm__has_keys && in.take('"')) {
        name = wm__read_json_string(&in);
        in.skip_blanks();
        in.take(':');
        in.skip_blanks();
    }
    const wm__json_value value = wm__take_json_value(&in);
    in.skip_blanks();
    in.take(',');
    items->wm__rest = {in.at, in.end - in.at};
    if (key)
        *key = name.escaped ? wm__unescape_json(*items->wm__task, name.written) : name.written;
    return wm__json_text(items->wm__task, value, text);
}

#endif
