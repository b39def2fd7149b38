/* How the rows of CSV and its like are cut into cells: for the host, the engine's kernels and jobs.
 * Valid as C, C++ and CUDA. */
#ifndef WM_JOB_DIALECT_H
#define WM_JOB_DIALECT_H

#include "abi.h"

#include <stddef.h>

typedef enum {
    WM__UNKNOWN_QUOTES,
    WM__DOUBLED_QUOTES,   /* RFC 4180. */
    WM__BACKSLASH_QUOTES, /* The same, and a backslash escapes what would mean something. */
    WM__NO_QUOTES,
} wm__quoting;

typedef struct {
    char separator;  /* 0 for anything but CSV. */
    uint8_t quoting; /* A wm__quoting. */
} wm__dialect;

WM__SHARED_FUNCTION bool wm__has_quotes(wm__dialect dialect) {
    return dialect.separator && dialect.quoting != WM__NO_QUOTES;
}

/* ---- Quotes, from anywhere in a text ----
 *
 * A quote opens only at the start of a cell, after any blanks, and is text anywhere else. So what a
 * run of quotes does follows from the bytes just before it. An even run changes nothing. An odd run
 * after a separator or a line ending opens or closes. Any other odd run leaves the text outside,
 * whether it closed a cell or stood in an unquoted one. */

typedef enum { WM__CHANGES_NOTHING, WM__OPENS_OR_CLOSES, WM__LEAVES_OUTSIDE } wm__quote_effect;

/* Here and below, `text` is as far back as may be read, and is taken to start a row. */
WM__SHARED_FUNCTION bool wm__is_escaped(wm__dialect dialect, const char *text, const char *byte) {
    const char *first = byte;
    while (dialect.quoting == WM__BACKSLASH_QUOTES && first != text && first[-1] == '\\')
        first--;
    return (byte - first) % 2;
}

/* Of the run of quotes that ends at `last`. */
WM__SHARED_FUNCTION wm__quote_effect wm__effect_of_quotes(wm__dialect dialect, const char *text,
                                                          const char *last) {
    const char *first = last;
    while (first != text && first[-1] == '"')
        first--;
    if (wm__is_escaped(dialect, text, first))
        return (last - first) % 2 ? WM__LEAVES_OUTSIDE : WM__CHANGES_NOTHING;
    if ((last - first) % 2)
        return WM__CHANGES_NOTHING;
    while (first != text && first[-1] == ' ' && dialect.separator != ' ')
        first--;
    if (first == text)
        return WM__OPENS_OR_CLOSES;
    const bool follows_mark =
        first[-1] == dialect.separator || first[-1] == '\n' || first[-1] == '\r';
    return follows_mark && !wm__is_escaped(dialect, text, first - 1) ? WM__OPENS_OR_CLOSES
                                                                     : WM__LEAVES_OUTSIDE;
}

/* ---- Cells, from the start of a row ---- */

/* Inlined, these fold away what a dialect that is a constant does not need. */
#ifdef __CUDACC__
#define WM__CELL_FUNCTION WM__SHARED_FUNCTION
#else
#define WM__CELL_FUNCTION __attribute__((always_inline)) WM__SHARED_FUNCTION
#endif

typedef struct {
    const char *next, *end;
    wm__dialect dialect;
    bool has_more;
} wm__cells;

typedef struct {
    const char *text; /* Without its quotes. */
    size_t size;
    bool is_quoted;
    bool has_escapes; /* Doubled quotes, or backslashes. */
    bool is_broken;   /* Text follows its closing quote, or it has none. */
} wm__cell;

/* The first of either byte, or `end`. A GPU's threads gain nothing from loads that are not aligned.
 */
WM__CELL_FUNCTION const char *wm__find_either(const char *at, const char *end, char a, char b) {
#ifndef __CUDACC__
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t bytes; end - at >= 8; at += 8) {
        __builtin_memcpy(&bytes, at, sizeof bytes);
        const uint64_t x = bytes ^ ones * (uint8_t)a, y = bytes ^ ones * (uint8_t)b;
        const uint64_t found = (((x - ones) & ~x) | ((y - ones) & ~y)) & ones * 0x80;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
#endif
    while (at != end && *at != a && *at != b)
        at++;
    return at;
}

/* Where the text inside a cell's quotes ends. */
WM__CELL_FUNCTION const char *wm__pass_quoted(const wm__cells *row, wm__cell *cell) {
    const char escape = row->dialect.quoting == WM__BACKSLASH_QUOTES ? '\\' : '"';
    for (const char *at = cell->text;; at += 2) {
        at = wm__find_either(at, row->end, '"', escape);
        if (at == row->end)
            return at;
        if (at + 1 == row->end || (*at == '"' && at[1] != '"'))
            return at + (*at != '"');
        cell->has_escapes = true;
    }
}

/* Where the cell ends, from a place outside quotes. */
WM__CELL_FUNCTION const char *wm__pass_unquoted(const wm__cells *row, const char *at,
                                                wm__cell *cell) {
    const char separator = row->dialect.separator;
    const char escape = row->dialect.quoting == WM__BACKSLASH_QUOTES ? '\\' : separator;
    for (;; at += 2) {
        at = wm__find_either(at, row->end, separator, escape);
        if (escape == separator || at == row->end || *at == separator)
            return at;
        cell->has_escapes = true;
        if (at + 1 == row->end) {
            cell->is_broken = true;
            return row->end;
        }
    }
}

WM__CELL_FUNCTION bool wm__next_cell(wm__cells *row, wm__cell *cell) {
    const char *at = row->next;
    if (!row->has_more)
        return false;
    while (at != row->end && *at == ' ' && row->dialect.separator != ' ')
        at++;
    cell->is_quoted = at != row->end && *at == '"' && row->dialect.quoting != WM__NO_QUOTES;
    cell->has_escapes = cell->is_broken = false;
    cell->text = cell->is_quoted ? at + 1 : row->next;
    if (cell->is_quoted) {
        at = wm__pass_quoted(row, cell);
        cell->size = (size_t)(at - cell->text);
        cell->is_broken = at == row->end;
        at += at != row->end;
        while (at != row->end && *at == ' ' && row->dialect.separator != ' ')
            at++;
    }
    const char *end = wm__pass_unquoted(row, at, cell);
    if (cell->is_quoted)
        cell->is_broken |= end != at;
    else
        cell->size = (size_t)(end - cell->text);
    row->has_more = end != row->end;
    row->next = end + row->has_more;
    return true;
}

/* A backslash before any other byte is text, as in \N or C:\new. */
WM__SHARED_FUNCTION bool wm__needs_escape(wm__dialect dialect, char byte) {
    return byte == '"' || byte == '\\' || byte == '\n' || byte == '\r' || byte == dialect.separator;
}

WM__SHARED_FUNCTION bool wm__starts_escape(wm__dialect dialect, wm__cell cell, size_t at) {
    const char byte = cell.text[at];
    const bool is_escape =
        byte == '"' ? cell.is_quoted : byte == '\\' && dialect.quoting == WM__BACKSLASH_QUOTES;
    return is_escape && at + 1 < cell.size && wm__needs_escape(dialect, cell.text[at + 1]);
}

/* `to` has room for the cell's size. Returns how much of that is used. */
WM__SHARED_FUNCTION size_t wm__unescape_cell(wm__dialect dialect, wm__cell cell, char *to) {
    size_t size = 0;
    for (size_t at = 0; at < cell.size; at++) {
        at += wm__starts_escape(dialect, cell, at);
        to[size++] = cell.text[at];
    }
    return size;
}

/* Whether a writer that quotes as little as it can would have left the quotes out. Spreadsheets
 * quote a comma whatever the separator. */
WM__SHARED_FUNCTION bool wm__is_needlessly_quoted(wm__dialect dialect, wm__cell cell) {
    bool is_needless = cell.is_quoted;
    for (size_t at = 0; is_needless && at < cell.size; at++)
        is_needless = cell.text[at] != ',' &&
                      (cell.text[at] == '\\' || !wm__needs_escape(dialect, cell.text[at]));
    return is_needless;
}

/* A row's lines, as they would be read if a quote were text like any other. */
typedef struct {
    uint32_t lines;
    uint32_t fitting; /* Those that have the wanted number of cells. Empty lines count nowhere. */
} wm__plain_lines;

WM__SHARED_FUNCTION wm__plain_lines wm__read_plainly(const char *text, size_t size, char separator,
                                                     uint32_t wanted) {
    wm__plain_lines found = {0, 0};
    uint32_t cells = 1;
    for (size_t at = 0, start = 0; at <= size; at++) {
        if (at < size && text[at] != '\n' && text[at] != '\r') {
            cells += text[at] == separator;
            continue;
        }
        found.lines += at > start;
        found.fitting += at > start && cells == wanted;
        cells = 1;
        start = at + 1;
    }
    return found;
}

#endif
