/* The records of WARC and WET files (ISO 28500): for the host, which cuts between them, and for
 * jobs. Valid as C, C++ and CUDA. */
#ifndef WM_JOB_WARC_H
#define WM_JOB_WARC_H

#include "abi.h"

#include <stddef.h>

enum { WM__MOST_WARC_HEADER_BYTES = 1 << 20 };

typedef struct {
    const char *name, *value;
    size_t name_bytes, value_bytes; /* A value may be folded over several lines. */
} wm__warc_field;

typedef enum {
    WM__WHOLE_WARC,
    WM__NOT_WARC,
    WM__BAD_WARC_HEADER,
    WM__BAD_WARC_LENGTH,
    WM__SHORT_WARC,
} wm__warc_state;

typedef struct {
    wm__warc_state state;
    size_t fields, content, content_bytes; /* The first two are offsets. */
} wm__warc_record;

WM__SHARED_FUNCTION bool wm__is_warc_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* Past the line's LF, or NULL if it has none. */
WM__SHARED_FUNCTION const char *wm__after_warc_line(const char *at, const char *end) {
    while (at != end && *at != '\n')
        at++;
    return at != end ? at + 1 : NULL;
}

/* Takes a field from a header's whole lines. Its name has no bytes if it lacks the colon. */
WM__SHARED_FUNCTION wm__warc_field wm__take_warc_field(const char **at, const char *end) {
    const char *start = *at, *colon = start, *last = wm__after_warc_line(start, end);
    while (colon != last && *colon != ':')
        colon++;
    const size_t name_bytes = colon != last ? (size_t)(colon - start) : 0;
    while (last != end && (*last == ' ' || *last == '\t'))
        last = wm__after_warc_line(last, end);
    *at = last;
    const char *value = name_bytes ? colon + 1 : last;
    while (value != last && wm__is_warc_blank(*value))
        value++;
    while (last != value && wm__is_warc_blank(last[-1]))
        last--;
    const wm__warc_field field = {start, value, name_bytes, (size_t)(last - value)};
    return field;
}

WM__SHARED_FUNCTION int wm__lower_warc_byte(char byte) {
    return byte >= 'A' && byte <= 'Z' ? byte | 32 : byte;
}

WM__SHARED_FUNCTION bool wm__is_warc_name(wm__warc_field field, const char *name, size_t size) {
    bool is_alike = field.name_bytes == size;
    for (size_t i = 0; is_alike && i < size; i++)
        is_alike = wm__lower_warc_byte(field.name[i]) == wm__lower_warc_byte(name[i]);
    return is_alike;
}

/* The empty line before the content. */
WM__SHARED_FUNCTION bool wm__ends_warc_header(const char *at) {
    return *at == '\n' || *at == '\r';
}

/* UINT64_MAX if it is no number. */
WM__SHARED_FUNCTION uint64_t wm__parse_warc_length(wm__warc_field field) {
    uint64_t length = 0;
    for (size_t i = 0; i < field.value_bytes; i++) {
        if (field.value[i] < '0' || field.value[i] > '9' || length >> 59)
            return UINT64_MAX;
        length = 10 * length + (uint64_t)(field.value[i] - '0');
    }
    return field.value_bytes ? length : UINT64_MAX;
}

WM__SHARED_FUNCTION wm__warc_state wm__read_warc_fields(const char *at, const char *end,
                                                        size_t *length) {
    uint64_t stated = UINT64_MAX;
    while (!wm__ends_warc_header(at)) {
        const wm__warc_field field = wm__take_warc_field(&at, end);
        if (!field.name_bytes)
            return WM__BAD_WARC_HEADER;
        if (!wm__is_warc_name(field, "Content-Length", 14))
            continue;
        if (stated != UINT64_MAX && stated != wm__parse_warc_length(field))
            return WM__BAD_WARC_LENGTH;
        stated = wm__parse_warc_length(field);
    }
    *length = stated;
    return stated == UINT64_MAX ? WM__BAD_WARC_LENGTH : WM__WHOLE_WARC;
}

WM__SHARED_FUNCTION bool wm__may_start_warc(const char *text, size_t size) {
    bool may = true;
    for (size_t i = 0; i < size && i < 5; i++)
        may = may && text[i] == "WARC/"[i];
    return may;
}

/* The record that starts the text. */
WM__SHARED_FUNCTION wm__warc_record wm__read_warc_record(const char *text, size_t size) {
    const bool is_long = size >= WM__MOST_WARC_HEADER_BYTES;
    const char *end = text + (is_long ? (size_t)WM__MOST_WARC_HEADER_BYTES : size);
    wm__warc_record record = {WM__NOT_WARC, 0, 0, 0};
    if (!wm__may_start_warc(text, size))
        return record;
    const char *fields = wm__after_warc_line(text, end), *at = fields;
    while (at && at != end && !wm__ends_warc_header(at))
        at = wm__after_warc_line(at, end);
    const char *content = at ? wm__after_warc_line(at, end) : NULL;
    record.state = is_long ? WM__BAD_WARC_HEADER : WM__SHORT_WARC;
    if (!content)
        return record;
    record.fields = (size_t)(fields - text);
    record.content = (size_t)(content - text);
    record.state = wm__read_warc_fields(fields, content, &record.content_bytes);
    if (record.state != WM__WHOLE_WARC)
        return record;
    if (record.content_bytes >= size - record.content)
        record.state = WM__SHORT_WARC;
    else if (!wm__ends_warc_header(content + record.content_bytes))
        record.state = WM__BAD_WARC_LENGTH;
    return record;
}

#endif
