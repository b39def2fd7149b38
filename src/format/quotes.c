#include "format/quotes.h"

#include "format/text.h"

#include <string.h>

typedef struct {
    wm__dialect dialect;
    const char *text;
    size_t next;
    bool is_inside;
} scanner;

static size_t find_quote(const scanner *scan, size_t end) {
    const char *quote = memchr(scan->text + scan->next, '"', end - scan->next);
    return quote ? (size_t)(quote - scan->text) : end;
}

// Moves past the next run of quotes, or to `end`.
static wm__quote_effect pass_run(scanner *scan, size_t end) {
    scan->next = find_quote(scan, end);
    if (scan->next == end)
        return WM__CHANGES_NOTHING;
    while (scan->next < end && scan->text[scan->next] == '"')
        scan->next++;
    const wm__quote_effect effect =
        wm__effect_of_quotes(scan->dialect, scan->text, scan->text + scan->next - 1);
    if (effect != WM__CHANGES_NOTHING)
        scan->is_inside = effect == WM__OPENS_OR_CLOSES && !scan->is_inside;
    return effect;
}

// `end` must not cut a run of quotes.
static bool is_inside_at(scanner *scan, size_t end) {
    while (scan->next < end)
        pass_run(scan, end);
    return scan->is_inside;
}

bool wm__ends_in_quotes(wm__dialect dialect, const char *text, size_t size) {
    return is_inside_at(&(scanner){dialect, text, 0, false}, size);
}

size_t wm__first_row_ending(wm__dialect dialect, const char *text, size_t size, bool more) {
    scanner scan = {dialect, text, 0, false};
    for (size_t end = 0, next; (next = wm__first_line_ending(text + end, size - end, more));) {
        end += next;
        if (!is_inside_at(&scan, end) && !wm__is_escaped(dialect, text, text + end - 1))
            return end;
    }
    return 0;
}

// The bytes that decide what a run of quotes does must all lie in the text.
static size_t skip_undecided(const char *text, size_t size) {
    size_t at = 0;
    while (at < size && (text[at] == '"' || text[at] == '\\' || text[at] == ' '))
        at++;
    for (at += at < size; at < size && (text[at] == '"' || text[at] == ' ');)
        at++;
    return at;
}

static bool find_closing_quote(scanner *scan, size_t end) {
    for (scan->next = skip_undecided(scan->text, end); scan->next < end;)
        if (pass_run(scan, end) == WM__LEAVES_OUTSIDE && scan->text[scan->next] != '"')
            return true;
    return false;
}

// Between `from` and `to`, which has a byte after it.
static size_t last_unescaped_ending(const scanner *scan, size_t from, size_t to) {
    for (size_t end; (end = wm__last_line_ending(scan->text + from, to - from + 1));) {
        if (!wm__is_escaped(scan->dialect, scan->text, scan->text + from + end - 1))
            return from + end;
        to = from + end - 1;
    }
    return 0;
}

size_t wm__last_row_ending(wm__dialect dialect, const char *text, size_t size, bool starts_row) {
    scanner scan = {dialect, text, 0, false};
    size_t found = 0;
    if (!starts_row && !find_closing_quote(&scan, size - 1))
        return 0;
    // The text up to the next quote is all inside quotes, or all outside.
    while (scan.next < size - 1) {
        const size_t from = scan.next;
        scan.next = find_quote(&scan, size - 1);
        const size_t end = scan.is_inside ? 0 : last_unescaped_ending(&scan, from, scan.next);
        found = end ? end : found;
        pass_run(&scan, size - 1);
    }
    return found;
}
