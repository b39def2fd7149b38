#include "format/json_values.h"

#include "base/common.h"
#include "job/cells.h"
#include "job/regex_program.h"
#include "job/words.h"

#include <ctype.h>

enum { MOST_DEPTH = 256 };
static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";

bool wm__require(wm__json_cursor *in, bool holds, const char *otherwise) {
    if (!holds && !in->problem) {
        in->problem = otherwise;
        in->end = in->at;
    }
    return holds;
}

static char next_byte(const wm__json_cursor *in) {
    return (char)(in->at < in->end ? *in->at : '\0');
}

static bool take(wm__json_cursor *in, char byte) {
    const bool is_next = next_byte(in) == byte;
    in->at += is_next;
    return is_next;
}

char wm__peek_json(wm__json_cursor *in) {
    while (take(in, ' ') || take(in, '\n') || take(in, '\r') || take(in, '\t'))
        continue;
    return next_byte(in);
}

// ---- Strings ----

// The bytes of a character that is not ASCII, or 0 if they are not UTF-8.
static size_t character_bytes(const char *at, const char *end) {
    const wm__re_character found = wm__re_decode(at, (uint32_t)wm__min((uint64_t)(end - at), 4));
    return wm__re_is_valid(at, found) ? found.bytes : 0;
}

static inline uint64_t stops_in(const char *at, size_t bytes) {
    uint64_t word = 0;
    memcpy(&word, at, bytes);
    return (word & 0x8080808080808080) | wm__bytes_below(word, ' ') | wm__bytes_equal(word, '"') |
           wm__bytes_equal(word, '\\');
}

// Up to a quote, a backslash, a control character, or a byte that is not UTF-8.
static const char *skip_plain(const char *at, const char *end) {
    for (size_t bytes = 1; bytes; at += bytes) {
        uint64_t stops = 0;
        while (end - at >= 8 && !(stops = stops_in(at, 8)))
            at += 8;
        at += __builtin_ctzll(stops ? stops : stops_in(at, (size_t)(end - at))) / 8;
        bytes = at != end && (uint8_t)*at >= 0x80 ? character_bytes(at, end) : 0;
    }
    return at;
}

// What follows a backslash, as a UTF-16 code unit.
static uint32_t take_escape(wm__json_cursor *in) {
    uint32_t unit = 0;
    if (take(in, 'u')) {
        for (int i = 0; i < 4 && wm__require(in, wm__hex_value(next_byte(in)) >= 0, "a bad escape");
             i++)
            unit = unit * 16 + (uint32_t)wm__hex_value(*in->at++);
        return unit;
    }
    uint64_t all;
    memcpy(&all, letters, sizeof all);
    const uint64_t known = wm__bytes_equal(all, next_byte(in));
    if (!wm__require(in, known, "a bad escape"))
        return 0;
    in->at++;
    return (uint8_t)meanings[__builtin_ctzll(known) / 8];
}

static uint32_t take_code_point(wm__json_cursor *in) {
    const uint32_t unit = take_escape(in);
    wm__json_cursor ahead = *in;
    if (unit >> 10 == 0xd800 >> 10 && take(&ahead, '\\')) {
        const uint32_t low = take_escape(&ahead);
        if (low >> 10 == 0xdc00 >> 10) {
            *in = ahead;
            return 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff);
        }
    }
    return unit >> 11 == 0xd800 >> 11 ? WM__RE_REPLACEMENT : unit;
}

static void put_utf8(wm__buffer *to, uint32_t code) {
    const unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4] = {(char)(more ? 0xff80 >> more | code >> 6 * more : code)};
    for (unsigned i = 1; i <= more; i++)
        bytes[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
    wm__append(to, bytes, more + 1);
}

// `to` may be NULL.
void wm__take_json_text(wm__json_cursor *in, wm__buffer *to) {
    wm__require(in, wm__peek_json(in) == '"' && take(in, '"'), "expected a text");
    for (;;) {
        const char *start = in->at;
        in->at = skip_plain(start, in->end);
        if (to)
            wm__append(to, start, (size_t)(in->at - start));
        if (!take(in, '\\'))
            break;
        const uint32_t code = take_code_point(in);
        if (to)
            put_utf8(to, code);
    }
    wm__require(in, take(in, '"'), "a text is not closed, or is not UTF-8");
}

// ---- Other values ----

static void skip_digits(wm__json_cursor *in) {
    wm__require(in, isdigit((uint8_t)next_byte(in)), "expected a value");
    while (isdigit((uint8_t)next_byte(in)))
        in->at++;
}

static void skip_number(wm__json_cursor *in) {
    take(in, '-');
    if (!take(in, '0'))
        skip_digits(in);
    if (take(in, '.'))
        skip_digits(in);
    if (take(in, 'e') || take(in, 'E')) {
        if (!take(in, '+'))
            take(in, '-');
        skip_digits(in);
    }
}

static bool skip_literal(wm__json_cursor *in) {
    static const char *const literals[] = {"null", "true", "false", "NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < WM__COUNT(literals); i++) {
        if (wm__bytes_start_with(in->at, (size_t)(in->end - in->at), literals[i])) {
            in->at += strlen(literals[i]);
            return true;
        }
    }
    return false;
}

wm__slice wm__take_json_scalar(wm__json_cursor *in) {
    const char first = wm__peek_json(in), *start = in->at;
    if (first == '"')
        wm__take_json_text(in, NULL);
    else if (isdigit((uint8_t)first) || !skip_literal(in))
        skip_number(in);
    return (wm__slice){start, (size_t)(in->at - start)};
}

bool wm__next_json_item(wm__json_cursor *in, char closing, size_t count) {
    const char opening = closing == '}' ? '{' : '[';
    wm__peek_json(in);
    if (!count && wm__require(in, take(in, opening), "it is of another kind"))
        wm__peek_json(in);
    if (take(in, closing))
        return false;
    wm__require(in, !count || take(in, ','), "expected a comma");
    return !in->problem;
}

void wm__take_json_key(wm__json_cursor *in, wm__buffer *key) {
    if (key)
        wm__resize(key, 0);
    wm__take_json_text(in, key);
    wm__peek_json(in);
    wm__require(in, take(in, ':'), "expected a colon");
}

static void skip_value(wm__json_cursor *in, unsigned depth) {
    const char first = wm__peek_json(in), closing = first == '{' ? '}' : ']';
    if (first != '{' && first != '[') {
        wm__take_json_scalar(in);
        return;
    }
    wm__require(in, depth < MOST_DEPTH, "arrays and objects nest over 256 deep");
    for (size_t count = 0; wm__next_json_item(in, closing, count); count++) {
        if (first == '{')
            wm__take_json_key(in, NULL);
        skip_value(in, depth + 1);
    }
}

wm__slice wm__take_json_value(wm__json_cursor *in) {
    wm__peek_json(in);
    const char *start = in->at;
    skip_value(in, 0);
    return (wm__slice){start, (size_t)(in->at - start)};
}

// ---- Writing ----

bool wm__is_utf8(const char *text, size_t size) {
    const char *end = text + size;
    for (; (text = skip_plain(text, end)) != end; text++)
        if ((uint8_t)*text >= 0x80)
            return false;
    return true;
}

bool wm__put_json_string(wm__buffer *to, wm__slice text, bool is_binary) {
    const char *at = text.data, *end = at + text.size;
    wm__append(to, "\"", 1);
    for (;; at++) {
        const char *start = at;
        at = skip_plain(start, end);
        wm__append(to, start, (size_t)(at - start));
        if (at == end)
            break;
        const uint8_t byte = (uint8_t)*at;
        const char *known = memchr(meanings, byte, sizeof meanings - 1);
        if (is_binary && (byte >= 0x80 || byte == '\\'))
            wm__appendf(to, "\\\\x%02X", byte);
        else if (known)
            wm__append(to, (char[]){'\\', letters[known - meanings]}, 2);
        else if (byte < ' ')
            wm__appendf(to, "\\u%04x", byte);
        else
            return false;
    }
    wm__append(to, "\"", 1);
    return true;
}
