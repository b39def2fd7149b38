#include "format/text.h"

#include "base/common.h"
#include "format/quotes.h"
#include "job/abi.h"
#include "job/warc.h"

#include <string.h>

size_t wm__first_line_ending(const char *text, size_t size, bool more) {
    // Short steps keep the search for one byte from running far past the other.
    const size_t step = 512;
    for (size_t at = 0; at < size; at += step) {
        size_t count = wm__min(step, size - at);
        const char *lf = memchr(text + at, '\n', count);
        const char *cr = memchr(text + at, '\r', lf ? (size_t)(lf - text) - at : count);
        if (cr) {
            size_t after = (size_t)(cr - text) + 1;
            return after < size ? after + (text[after] == '\n') : more ? 0 : after;
        }
        if (lf)
            return (size_t)(lf - text) + 1;
    }
    return 0;
}

static size_t ending_of_lines(const char *text, size_t size, bool more, uint32_t lines) {
    size_t end = 0;
    for (size_t next; lines--; end += next)
        if (!(next = wm__first_line_ending(text + end, size - end, more)))
            return 0;
    return end;
}

static size_t first_frame_ending(const char *text, size_t size) {
    wm__pair header;
    if (size < sizeof header)
        return 0;
    memcpy(&header, text, sizeof header);
    uint64_t bytes = wm__pair_bytes(header.key_bytes, header.value_bytes);
    return bytes <= size ? bytes : 0;
}

// A damaged record ends anywhere, since the job stops at it.
static size_t first_warc_ending(const char *text, size_t size) {
    const wm__warc_record record = wm__read_warc_record(text, size);
    if (record.state == WM__SHORT_WARC)
        return 0;
    size_t end =
        record.state == WM__WHOLE_WARC ? record.content + record.content_bytes
        : record.state == WM__NOT_WARC ? wm__min(size - 1, strlen("WARC/"))
        : record.state == WM__BAD_WARC_HEADER && !record.content
            ? WM__MOST_WARC_HEADER_BYTES
            : record.content +
                  (record.content_bytes < size - record.content ? record.content_bytes + 1 : 0);
    while (end < size && wm__ends_warc_header(text + end))
        end++;
    return end < size ? end : 0;
}

size_t wm__first_ending(const wm__text_format *format, const char *text, size_t size, bool more) {
    if (format->record_bytes)
        return size < format->record_bytes ? 0 : format->record_bytes;
    if (format->is_framed)
        return first_frame_ending(text, size);
    if (wm__has_quotes(format->csv))
        return wm__first_row_ending(format->csv, text, size, more);
    if (wm__has_objects(format))
        return wm__first_object_ending(text, size);
    if (format->is_warc)
        return first_warc_ending(text, size);
    if (!format->delimiter_bytes)
        return ending_of_lines(text, size, more, (uint32_t)wm__max(format->lines_per_record, 1));
    const char *match = memmem(text, size, format->delimiter, format->delimiter_bytes);
    return match ? (size_t)(match - text) + format->delimiter_bytes : 0;
}

size_t wm__last_line_ending(const char *text, size_t size) {
    size_t usable = size - 1;
    if (usable && text[usable - 1] == '\r' && text[usable] == '\n')
        usable--;
    const char *lf = memrchr(text, '\n', usable);
    size_t end = lf ? (size_t)(lf - text) + 1 : 0;
    const char *cr = memrchr(text + end, '\r', usable - end);
    return cr ? (size_t)(cr - text) + 1 : end;
}

// In a run such as "|||", which matches of "||" count depends on where the run starts. A match
// that no earlier one overlaps is sure to count, and settles all that follow it.
static size_t last_delimiter(const wm__text_format *format, const char *text, size_t size,
                             bool starts_record) {
    const size_t width = format->delimiter_bytes;
    size_t sure = SIZE_MAX;
    for (size_t limit = size >= width ? size - width + 1 : 0;;) {
        const char *first = memrchr(text, *format->delimiter, limit);
        limit = first ? (size_t)(first - text) : 0;
        if (sure != SIZE_MAX && (!first || limit + width <= sure))
            break;
        if (!first)
            return 0;
        if (memcmp(first, format->delimiter, width) == 0)
            sure = limit;
    }
    if (!starts_record && sure < width - 1)
        return 0;
    for (size_t next; (next = wm__first_ending(format, text + sure, size - sure, false));)
        sure += next;
    return sure;
}

static size_t last_counted_ending(const wm__text_format *format, const char *text, size_t size) {
    size_t end = 0;
    if (format->is_framed) {
        for (size_t next; (next = first_frame_ending(text + end, size - 1 - end));)
            end += next;
        return end;
    }
    if (wm__is_parsed(format)) {
        for (size_t next; (next = wm__first_ending(format, text + end, size - end, false));)
            end += next;
        return end;
    }
    end = wm__last_line_ending(text, size);
    for (size_t spare = wm__count_lines(text, end) % format->lines_per_record; spare; spare--)
        end = wm__last_line_ending(text, end);
    return end;
}

size_t wm__last_ending(const wm__text_format *format, const char *text, size_t size,
                       bool starts_record) {
    if (wm__is_counted(format))
        return starts_record ? last_counted_ending(format, text, size) : 0;
    if (wm__has_quotes(format->csv))
        return wm__last_row_ending(format->csv, text, size, starts_record);
    return format->delimiter_bytes ? last_delimiter(format, text, size - 1, starts_record)
                                   : wm__last_line_ending(text, size);
}

static unsigned char ends_line(const char *byte) {
    return (unsigned char)((byte[0] == '\n') | ((byte[0] == '\r') & (byte[1] != '\n')));
}

size_t wm__count_lines(const char *text, size_t size) {
    enum { BLOCK = 128 }; // A loop of known length is vectorised.
    size_t lines = 0, at = 0;
    for (; at + BLOCK <= size; at += BLOCK) {
        unsigned char in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block += ends_line(text + at + i);
        lines += in_block;
    }
    for (; at < size; at++)
        lines += ends_line(text + at);
    return lines;
}

size_t wm__count_endings(const char *text, size_t size) {
    return size ? wm__count_lines(text, size - 1) +
                      (text[size - 1] == '\n' || text[size - 1] == '\r')
                : 0;
}

size_t wm__count_lines_as(const wm__text_format *format, const char *text, size_t size) {
    size_t count = 0;
    if (wm__is_parsed(format))
        return wm__count_endings(text, size);
    for (size_t at = 0; format->is_framed && at < size; count++)
        at += first_frame_ending(text + at, size - at);
    return wm__is_lines(format) && size ? wm__count_lines(text, size - 1) + 1 : count;
}
