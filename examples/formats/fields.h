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

// Also $5, 5% and 5|6, so that rows of them are refused, and not taken for a header.
static bool is_numeric(wm_bytes field) {
    double unused;
    field = wm_slice(field, 0, (size_t)wm_find(field, "|"));
    wm_bytes units = "$ € £ ¥ %";
    for (wm_bytes unit; wm_next_word(&units, &unit);) {
        if (wm_starts_with(field, unit))
            field = wm_slice(field, unit.size, field.size);
        if (wm_ends_with(field, unit))
            field.size -= unit.size;
    }
    return wm_parse_double(field, &unused);
}

static bool is_missing(wm_bytes field) {
    wm_bytes marks = "NA N/A n/a NULL null None ?";
    for (wm_bytes mark; wm_next_word(&marks, &mark);)
        if (wm_equal(field, mark))
            return true;
    return false;
}

// Returns how many fields the line has. `*numbers` is how many of them are numeric. NA may be a
// column's name, so it counts as a number only if all are missing.
static int64_t count_fields(wm_bytes line, int64_t *numbers) {
    fields all = fields_of(line);
    int64_t count = 0, missing = 0;
    *numbers = 0;
    for (wm_bytes field; next_field(&all, &field); count++) {
        *numbers += is_numeric(field);
        missing += is_missing(field);
    }
    *numbers = missing == count ? count : *numbers;
    return count;
}

static header_names names_in(wm_task *task, wm_bytes line) {
    fields all = fields_of(wm_lower(task, line));
    header_names names = {};
    for (wm_bytes name; next_field(&all, &name);) {
        names.in_order = wm_hash(name, names.in_order);
        names.in_any_order += wm_hash(name, 0);
    }
    return names;
}

static bool is_banner(wm_task *task, wm_bytes line) {
    return wm_contains(wm_lower(task, wm_slice(wm_trim(line), 0, 14)), "%matrixmarket");
}

// A number for the record's file. Names would not do, since two members of an archive may share
// one.
static int64_t file_of(wm_task *task) {
    return wm_record_number(task) - (int64_t)wm_offset(task);
}
