#include "format/cut.h"

#include "base/common.h"
#include "format/quotes.h"

#include <ctype.h>
#include <inttypes.h>

enum { FIRST_LOOK_BYTES = 4096, SEARCH_BYTES = 1 << 20 };

// Where no quote is in sight, the text is either outside quotes or in a very long field. A last
// line of the right width suggests the first, and the device that reads the split checks it.
static size_t guess_last_ending(const wm__text_format *format, const char *text, size_t size) {
    enum { LEAST_BYTES = 32 << 10 };
    if (!format->csv_cells || !wm__has_quotes(format->csv) || size < LEAST_BYTES ||
        memchr(text, '"', size))
        return 0;
    const size_t end = wm__last_line_ending(text, size);
    const size_t start = end ? wm__last_line_ending(text, end) : 0;
    const bool fits = start && wm__read_plainly(text + start, end - start, format->csv.separator,
                                                format->csv_cells)
                                   .fitting;
    return fits && !wm__is_escaped(format->csv, text, text + end - 1) ? end : 0;
}

wm_status wm__find_last_end(wm__source *source, const wm__text_format *format, uint64_t most,
                            uint64_t *end, bool *is_guess) {
    *is_guess = false;
    for (uint64_t look = wm__is_counted(format) ? most : FIRST_LOOK_BYTES;; look *= 8) {
        const uint64_t from = most - wm__min(look, most - source->position), size = most + 1 - from;
        const bool sees_all = from == source->position;
        const char *text;
        WM__TRY(wm__source_view(source, from, most + 1, &text));
        size_t found = wm__last_ending(format, text, size, sees_all);
        if (!found && !sees_all) {
            found = guess_last_ending(format, text, size);
            *is_guess = found;
        }
        *end = found ? from + found : 0;
        if (found || sees_all)
            return WM_OK;
    }
}

wm_status wm__find_first_end(wm__source *source, const wm__text_format *format, uint64_t most_bytes,
                             uint64_t *end) {
    const uint64_t overlap = wm__max(format->delimiter_bytes, 1);
    bool looks_again = wm__is_counted(format) || wm__has_quotes(format->csv);
    for (uint64_t from = source->position, look = FIRST_LOOK_BYTES;;) {
        const char *text;
        uint64_t reached = from + look;
        WM__TRY(wm__source_reach(source, &reached));
        WM__TRY(wm__source_view(source, from, reached, &text));
        bool more = reached == from + look;
        size_t found = wm__first_ending(format, text, reached - from, more);
        *end = found ? from + found : more ? 0 : reached;
        if (*end || reached - overlap - source->position > most_bytes)
            return WM_OK;
        if (!looks_again)
            from = reached - overlap;
        look = wm__min(4 * look, looks_again ? most_bytes + FIRST_LOOK_BYTES : SEARCH_BYTES);
    }
}

static bool is_blank(const char *text, size_t size) {
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    return size == 0;
}

static bool closes_array(const char *text, size_t size) {
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    return size && text[size - 1] == ']';
}

wm_status wm__check_last_record(wm__source *source, const wm__text_format *format, uint64_t *end,
                                bool *is_guess) {
    uint64_t start;
    const char *text;
    *is_guess = false;
    if (*end == source->position || (!wm__has_quotes(format->csv) && format->lines_per_record < 2 &&
                                     format->json != WM__JSON_ARRAY))
        return WM_OK;
    WM__TRY(wm__find_last_end(source, format, *end - 1, &start, is_guess));
    start = start ? start : source->position;
    WM__TRY(wm__source_view(source, start, *end, &text));
    size_t size = *end - start;
    if (format->json == WM__JSON_ARRAY)
        return closes_array(text, size)
                   ? WM_OK
                   : wm__fail(WM_EINPUT,
                              "%s, byte %" PRIu64
                              ": the file ends inside a JSON array; check that it is whole",
                              source->input->path, start);
    if (wm__has_quotes(format->csv)) {
        // An escaped line ending, or a backslash that would escape the one which the engine adds.
        const bool is_open =
            wm__ends_in_quotes(format->csv, text, size) ||
            wm__is_escaped(format->csv, text, text + size - (text[size - 1] == '\n'));
        return !is_open
                   ? WM_OK
                   : wm__fail(WM_EINPUT,
                              "%s, byte %" PRIu64
                              ": the file ends inside a quote of this row; check that it is whole, "
                              "or add --csv-quotes none if a quote is text like any other",
                              source->input->path, start);
    }
    size_t lines = wm__count_lines(text, size - 1) + 1;
    if (lines == format->lines_per_record)
        return WM_OK;
    if (is_blank(text, size)) {
        *end = start;
        return WM_OK;
    }
    return wm__fail(WM_EINPUT,
                    "%s, byte %" PRIu64
                    ": the last record has %zu of its %u lines; the file is cut "
                    "short, or has a line too many or too few",
                    source->input->path, start, lines, format->lines_per_record);
}
