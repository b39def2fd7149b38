#include "format/json.h"

#include "base/common.h"
#include "format/text.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_LINES = 200, MOST_KEY_BYTES = 255 };

static size_t skip_blanks(const char *text, size_t at, size_t size) {
    while (at < size && isspace((unsigned char)text[at]))
        at++;
    return at;
}

static char next_mark(const char *text, size_t *at, size_t size) {
    *at = skip_blanks(text, *at, size);
    return (char)(*at < size ? text[(*at)++] : 0);
}

// From a string's opening quote to just past its closing one, or to the end.
static size_t skip_string(const char *text, size_t at, size_t size) {
    for (at++; at < size && text[at] != '"'; at++)
        at += text[at] == '\\';
    return wm__min(at + 1, size);
}

// Just past the object that the text starts with, or 0.
static size_t object_bytes(const char *text, size_t size) {
    size_t depth = 0;
    for (size_t at = 0; at < size; at = text[at] == '"' ? skip_string(text, at, size) : at + 1) {
        depth += text[at] == '{';
        if (text[at] == '}' && --depth == 0)
            return at + 1;
    }
    return 0;
}

size_t wm__first_object_ending(const char *text, size_t size) {
    size_t at = 0;
    if (size && *text == '{') {
        if (!(at = object_bytes(text, size)))
            return 0;
        while (at < size &&
               (isspace((unsigned char)text[at]) || (text[at] && strchr(",[]", text[at]))))
            at++;
    } else {
        while (at < size && text[at] != '{')
            at = text[at] == '"' ? skip_string(text, at, size) : at + 1;
    }
    return at < size ? at : 0;
}

static bool starts_object(const char *text, size_t at, size_t size) {
    if (next_mark(text, &at, size) != '{')
        return false;
    const char second = next_mark(text, &at, size);
    return second == '"' || second == '}' || !second;
}

static bool starts_array(const char *text, size_t size) {
    size_t at = 0;
    if (next_mark(text, &at, size) != '[')
        return false;
    return starts_object(text, at, size) ||
           (next_mark(text, &at, size) == ']' && skip_blanks(text, at, size) == size);
}

// A damaged line among whole ones is a bad record of JSON Lines.
static bool count_lines(const char *text, size_t size, bool more, wm__json_layout *layout) {
    size_t whole = 0, other = 0;
    *layout = WM__JSON_OBJECTS;
    for (size_t at = 0; whole + other < MOST_LINES && (at = skip_blanks(text, at, size)) < size;) {
        const size_t line = wm__first_line_ending(text + at, size - at, more);
        const size_t end = line ? at + line : size;
        size_t after = at + (text[at] == '{' ? object_bytes(text + at, end - at) : 0);
        const bool has_object = after > at;
        const char next = next_mark(text, &after, end);
        if (has_object && (next == '{' || (next == ',' && !whole)))
            return true;
        if (line || !more)
            *(has_object && !next ? &whole : &other) += 1;
        at = end;
    }
    *layout = other > whole ? WM__JSON_OBJECTS : WM__JSON_LINES;
    return whole + other > 0 || !more;
}

bool wm__find_json_layout(const char *text, size_t size, bool more, wm__json_layout *layout) {
    if (starts_array(text, size)) {
        *layout = WM__JSON_ARRAY;
        return true;
    }
    if (starts_object(text, 0, size))
        return count_lines(text, size, more, layout);
    // A title above JSON Lines is a bad record, not a header.
    const size_t second_line = wm__first_line_ending(text, size, more);
    *layout =
        second_line && starts_object(text, second_line, size) ? WM__JSON_LINES : WM__UNKNOWN_JSON;
    return true;
}

void wm__list_json_keys(const char *text, size_t size, wm__name_set *keys) {
    for (size_t at = 0; at < size;) {
        const size_t start = at;
        at = text[at] == '"' ? skip_string(text, at, size) : at + 1;
        size_t after = at;
        if (text[start] != '"' || next_mark(text, &after, size) != ':')
            continue;
        char key[MOST_KEY_BYTES + 1];
        snprintf(key, sizeof key, "%.*s", (int)(at - start - 2), text + start + 1);
        wm__add_name(keys, key);
    }
}
