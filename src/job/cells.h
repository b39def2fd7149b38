/* The cells of a table, and the head that names them: for the host, which reads the header, and
 * for jobs. Valid as C, C++ and CUDA. */
#ifndef WM_JOB_CELLS_H
#define WM_JOB_CELLS_H

#include "dialect.h"

/* The column of the field that comes before a row's named ones. */
#define WM__ROW_NAME "row_name"

typedef enum { WM__UNKNOWN_BLANKS, WM__KEEP_BLANKS, WM__TRIM_BLANKS } wm__blanks;
typedef enum { WM__UNKNOWN_REPEATS, WM__KEEP_REPEATS, WM__SKIP_REPEATS } wm__repeated_header;

/* How a table is written. A span for each column's name follows it. Spans count from its start. */
typedef struct {
    uint32_t columns;
    uint32_t slots, slot_mask; /* A hash table of uint32_t: one more than a column, or 0. */
    wm__span header;           /* As it is written; empty if there is none. */
    wm__span missing;          /* The user's spellings of a missing value, each ended by a NUL. */
    uint32_t leaves;           /* Of typed columns: how many come before the structs. */
    union {
        wm__span file_name; /* With typed columns, if they have one. */
        wm__span binary;    /* With `had_columns`: the names of the binary ones, as in `missing`. */
    };
    wm__dialect dialect;
    char decimal; /* A point, a comma, or 0 if nothing has settled which. */
    bool has_both_marks;
    bool assumes_quotes; /* Nothing has shown that it has any. */
    bool trims;
    bool has_row_names; /* Each row has a first cell with no column. */
    bool allows_trailing_separator, needs_trailing_separator;
    bool fills_rows;
    bool is_ragged;          /* Its rows may have any width. */
    uint8_t repeated_header; /* A wm__repeated_header. */
    bool has_no_rows;        /* Its one record is its header, whose call is taken back. */
    bool repeats_a_name;
    bool has_objects; /* It is JSON, but not one object to a line. */
    bool is_warc;
    bool had_columns; /* It is JSON that a step made of columns, whose names match in any case. */
    /* Those columns were CSV with these. A step may have written numbers with a point since. */
    bool had_semicolons, had_decimal_comma;
} wm__table_head;

/* A CSV column's key in JSON: its name, and the suffix that a repeated one has before its NUL. */
WM__SHARED_FUNCTION wm__span wm__key_of(const wm__table_head *head, uint32_t column) {
    wm__span key = ((const wm__span *)(head + 1))[column];
    while (((const char *)head)[key.start + key.bytes])
        key.bytes++;
    return key;
}

typedef enum {
    WM__OTHER_CELLS, /* Jobs cannot read these. */
    WM__TEXT_CELLS,
    WM__JSON_CELLS, /* Laid out as texts are. */
    WM__BOOL_CELLS,
    WM__FLOAT_CELLS,
    WM__UNSIGNED_CELLS,
    WM__SIGNED_CELLS,
    /* Seconds since 1970, except that a date of 4 bytes counts days. */
    WM__DATE_CELLS,
    WM__LOCAL_CELLS,
    WM__UTC_CELLS,
} wm__cell_kind;

/* A table that comes in columns has these between the spans and the names, and one more for the
 * whole row. Their arrays count from the start of the head, and are aligned. A column that the job
 * has yet to ask for has no values. */
typedef struct {
    uint32_t kind, width;
    uint32_t scale;   /* An integer's decimal places. */
    uint32_t present; /* A byte for each row, which is 0 for a null. 0 if there is no null. */
    uint32_t values;  /* For texts: where each starts, and the last ends, as uint32_t. */
    uint32_t text;
    bool is_binary;
} wm__typed_column;

WM__SHARED_FUNCTION const wm__typed_column *wm__typed_columns(const wm__table_head *head) {
    return (const wm__typed_column *)((const wm__span *)(head + 1) + head->columns);
}

/* A column of numbers of a usual type, resolved for map's literals. A table that comes in columns
 * has these before its head, each in the place that its name gives. */
enum { WM__SHORTCUTS = 256, WM__SHORTCUT_NAME_BYTES = 15 };
typedef enum { WM__INT32_CELLS = 1, WM__INT64_CELLS, WM__DOUBLE_CELLS } wm__usual_cells;
typedef struct {
    uint64_t name[2]; /* With zeros after it, and its size in the last byte. */
    uint32_t cells;   /* A wm__usual_cells, or 0. */
    uint32_t present, values, unused;
} wm__shortcut;

WM__SHARED_FUNCTION uint32_t wm__place_of_shortcut(const uint64_t name[2]) {
    return (uint32_t)((name[0] * 0x9e3779b97f4a7c15 + name[1]) * 0xd6e8feb86659fd93 >> 56);
}

WM__SHARED_FUNCTION uint32_t wm__hash_name_further(uint32_t hash, char byte) {
    return (hash + ((uint8_t)byte | 32)) * 0x9e3779b1u;
}

/* The same for a name in any letter case. */
WM__SHARED_FUNCTION uint32_t wm__hash_name(const char *name, size_t size) {
    uint32_t hash = 0;
    for (size_t at = 0; at < size; at++)
        hash = wm__hash_name_further(hash, name[at]);
    return hash ^ hash >> 16;
}

WM__SHARED_FUNCTION int wm__hex_value(char byte) {
    const uint8_t digit = (uint8_t)(byte - '0'), letter = (uint8_t)((byte | 32) - 'a');
    return digit < 10 ? digit : letter < 6 ? letter + 10 : -1;
}

/* In JSON, a binary column has \xNN for a backslash and for each byte that is not UTF-8. Gives the
 * byte whose escape starts the text, or -1. */
enum { WM__HEX_ESCAPE_BYTES = 4 };
WM__SHARED_FUNCTION int wm__hex_escape(const char *text, size_t size) {
    if (size < WM__HEX_ESCAPE_BYTES || text[0] != '\\' || text[1] != 'x')
        return -1;
    const int high = wm__hex_value(text[2]), low = wm__hex_value(text[3]);
    return high < 0 || low < 0 ? -1 : 16 * high + low;
}

/* `to` may be the text itself. Returns how many bytes it has then. */
WM__SHARED_FUNCTION size_t wm__unescape_binary(const char *text, size_t size, char *to) {
    size_t used = 0;
    for (size_t at = 0; at < size; used++) {
        const int byte = wm__hex_escape(text + at, size - at);
        to[used] = (char)(byte < 0 ? text[at] : byte);
        at += byte < 0 ? 1 : WM__HEX_ESCAPE_BYTES;
    }
    return used;
}

/* The places of a second that are printed: 3, 6 or 9, and the same for one moment in any unit. */
WM__SHARED_FUNCTION uint32_t wm__shorten_fraction(uint64_t *fraction, uint32_t places) {
    for (; places > 3 && *fraction % 1000 == 0; places -= 3)
        *fraction /= 1000;
    return places;
}

/* Whether a spreadsheet could take a text for a formula. A number with a sign is none. */
WM__SHARED_FUNCTION bool wm__could_be_formula(const char *text, size_t size) {
    size_t first = 0, end;
    while (first < size && (uint8_t)text[first] <= ' ')
        first++;
    if (first == size)
        return false;
    // The full-width forms count too.
    const bool is_wide = size - first >= 3 && text[first] == '\xef' && text[first + 1] == '\xbc';
    const char lead = (char)(is_wide ? text[first + 2] - 0x60 : text[first]);
    for (end = first + 1; end < size && ((uint8_t)(text[end] - '0') < 10 || text[end] == '.');)
        end++;
    return lead == '=' || lead == '@' || ((lead == '-' || lead == '+') && end < size);
}

/* Whether the text is empty, or one of the spellings that R, pandas, spreadsheets and databases
 * have for a missing value, in any letter case. */
WM__SHARED_FUNCTION bool wm__is_usual_missing(const char *text, size_t size) {
    const char *spelling = "na n/a #n/a #na <na> nan null none nil \\n ";
    while (size && *spelling) {
        size_t same = 0;
        while (same < size && spelling[same] != ' ' &&
               spelling[same] == (text[same] | ((uint8_t)(text[same] - 'A') < 26 ? 32 : 0)))
            same++;
        if (same == size && spelling[same] == ' ')
            return true;
        while (*spelling++ != ' ')
            continue;
    }
    return !size;
}

/* Whether a number's points and commas fit this decimal mark, with the other between thousands. */
WM__SHARED_FUNCTION bool wm__fits_marks(const char *text, size_t size, char decimal) {
    size_t digits = 0, groups = 0, at = size && (*text == '-' || *text == '+');
    bool is_fraction = false, leads_with_zero = at < size && text[at] == '0';
    for (; at < size && text[at] != 'e' && text[at] != 'E'; at++) {
        if (text[at] != '.' && text[at] != ',') {
            digits++;
            continue;
        }
        bool groups_digits = text[at] != decimal;
        if (is_fraction || (groups && digits != 3) ||
            (groups_digits && (!digits || digits > 3 || leads_with_zero)))
            return false;
        groups += groups_digits, is_fraction = !groups_digits, digits = 0;
    }
    return is_fraction || !groups || digits == 3;
}

#endif
