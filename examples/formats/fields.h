// Splits a line of numbers at blanks, commas or semicolons.
#include "layout.h"

#include <warpmill/job.h>

typedef struct {
    wm_bytes rest;
    bool has_comma, has_other_gap;
} fields;

static bool is_gap(char byte) {
    return byte == ' ' || byte == '\t' || byte == ',' || byte == ';';
}

// A spreadsheet writes these where a formula failed.
static bool is_failed_cell(wm_bytes text) {
    const char *const marks[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                 "#NUM!", "#NAME?",  "#NULL!"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (wm_starts_with(text, marks[i]))
            return true;
    return false;
}

static bool is_empty_or_comment(wm_bytes line) {
    size_t at = 0;
    while (at < line.size && is_gap(line.data[at]))
        at++;
    return at == line.size || line.data[at] == '%' ||
           (line.data[at] == '#' && !is_failed_cell(wm_slice(line, at, line.size)));
}

static fields fields_of(wm_bytes line) {
    fields all = {wm_trim(line), false, false};
    return all;
}

static wm_bytes skip_spaces(wm_bytes text) {
    while (text.size && text.data[0] == ' ')
        text.data++, text.size--;
    return text;
}

static bool next_field(fields *line, wm_bytes *field) {
    wm_bytes rest = line->rest;
    if (rest.size == 0)
        return false;
    size_t quotes = rest.data[0] == '"', end = quotes;
    while (end < rest.size && (quotes ? rest.data[end] != '"' : !is_gap(rest.data[end])))
        end++;
    *field = wm_slice(rest, quotes, end);
    // A gap is spaces around one tab, comma or semicolon at most.
    rest = skip_spaces(wm_slice(rest, end + quotes, rest.size));
    bool comma = rest.size && rest.data[0] == ',';
    line->has_comma |= comma, line->has_other_gap |= rest.size && !comma;
    line->rest =
        rest.size && is_gap(rest.data[0]) ? skip_spaces(wm_slice(rest, 1, rest.size)) : rest;
    return true;
}

// Also $5 and 5%, so that rows of them are refused, and not taken for a header.
static bool is_numeric(wm_bytes field) {
    double unused;
    wm_bytes units = "$ € £ ¥ %";
    for (wm_bytes unit; wm_next_word(&units, &unit);) {
        if (wm_starts_with(field, unit))
            field = wm_slice(field, unit.size, field.size);
        if (wm_ends_with(field, unit))
            field.size -= unit.size;
    }
    return wm_parse_double(field, &unused);
}

// Returns how many fields the line has. `*numbers` is how many of them are numeric.
static int64_t count_fields(wm_bytes line, int64_t *numbers) {
    fields all = fields_of(line);
    int64_t count = 0;
    *numbers = 0;
    for (wm_bytes field; next_field(&all, &field); count++)
        *numbers += is_numeric(field);
    return count;
}
