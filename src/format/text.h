/* Where the records of a text end: at LF, CR or CRLF, at a delimiter, or after a size. Positions
 * count bytes up to and including an ending, so 0 means that there is none. */
#ifndef WM_FORMAT_TEXT_H
#define WM_FORMAT_TEXT_H

#include "format/json.h"
#include "job/dialect.h"

typedef struct {
    const char *delimiter;
    size_t delimiter_bytes; /* 0 if there is none. */
    size_t record_bytes;    /* 0 unless every record has this size, and no ending. */
    bool is_framed;         /* Each record is a wm__pair. */

    /* For lines. */
    bool is_escaped;           /* See job/escapes.h. */
    uint32_t lines_per_record; /* 0 stands for 1. */
    wm__dialect csv;           /* If that has quotes, a line ending inside them is text. */
    uint32_t csv_cells;        /* Lets a cut far from any quote be a guess. 0 rules that out. */

    wm__json_layout json;
    bool is_warc;
} wm__text_format;

static inline bool wm__has_objects(const wm__text_format *format) {
    return format->json > WM__JSON_LINES;
}

/* Its records are found by parsing them, and each has what stands between it and the next. */
static inline bool wm__is_parsed(const wm__text_format *format) {
    return wm__has_objects(format) || format->is_warc;
}

static inline bool wm__is_lines(const wm__text_format *format) {
    return !format->delimiter_bytes && !format->record_bytes && !format->is_framed &&
           !wm__is_parsed(format);
}

/* Whether endings can be found only from the start of a record. */
static inline bool wm__is_counted(const wm__text_format *format) {
    return format->is_framed || format->lines_per_record > 1 || wm__is_parsed(format);
}

/* From the start of a record, unless the format is of plain lines or has a delimiter. `more` says
 * that text follows, which leaves a CR in the last byte undecided. */
size_t wm__first_ending(const wm__text_format *format, const char *text, size_t size, bool more);

/* The last ending before the final byte, which only decides about a CR. If the text may start
 * inside a record, endings that depend on what came before it are not found. */
size_t wm__last_ending(const wm__text_format *format, const char *text, size_t size,
                       bool starts_record);

/* Those two for plain lines. */
size_t wm__first_line_ending(const char *text, size_t size, bool more);
size_t wm__last_line_ending(const char *text, size_t size);

/* The line endings among the bytes. The byte after them decides about a final CR, and is read. */
size_t wm__count_lines(const char *text, size_t size);

/* The same where no LF can follow, so that nothing more is read. */
size_t wm__count_endings(const char *text, size_t size);

/* The lines of whole records, or the records if they are framed. */
size_t wm__count_lines_as(const wm__text_format *format, const char *text, size_t size);

#endif
