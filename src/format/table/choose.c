/* Chooses among the separators and the ways to quote, or names the two that fit. */
#include "format/table/reading.h"

#include "base/common.h"

#include <stdio.h>

typedef struct {
    wm__table_reading as;
    /* Another way to quote that fits as well, and the first row that it reads differently. */
    wm__quoting rival;
    size_t rival_row;
} candidate;

// A row that does not fit counts for more than a title.
static size_t cost_of(const wm__table_reading *as) {
    return 2 * (as->misfits + as->needs_more) + as->titles;
}

static void read_as(const wm__table_sample *sample, char separator, wm__quoting quoting,
                    wm__table_reading *as) {
    wm__read_sample(sample, (wm__dialect){separator, (uint8_t)quoting}, as);
    wm__place_header(as);
}

static bool has_byte(const wm__table_reading *as, char byte) {
    const wm__table_sample *sample = as->sample;
    const size_t end = as->nrows && !as->needs_more ? as->rows[as->nrows - 1].end : sample->size;
    return memchr(sample->text + sample->start, byte, end - sample->start);
}

static size_t row_at(const wm__table_reading *as, size_t offset) {
    size_t row = 0;
    while (row + 1 < as->nrows && as->rows[row + 1].start <= offset)
        row++;
    return row;
}

// ---- Backslashes ----

// A writer that escapes has no lone backslash, and no need to double a quote.
static bool find_escape(const wm__table_reading *as, size_t *offset) {
    const char *text = as->sample->text;
    *offset = SIZE_MAX;
    for (size_t row = as->titles; row < as->nrows; row++) {
        wm__cells cells = wm__cells_in(as, row);
        for (wm__cell cell; wm__next_cell(&cells, &cell);) {
            for (size_t at = 0; cell.has_escapes && at + 1 < cell.size; at++) {
                const char byte = cell.text[at], next = cell.text[at + 1];
                const bool is_escape = byte == '\\' && wm__needs_escape(as->dialect, next);
                if (byte == '"' ? cell.is_quoted : byte == '\\' && !is_escape && next != 'N')
                    return false;
                *offset = is_escape ? wm__min(*offset, (size_t)(cell.text - text)) : *offset;
                at += is_escape;
            }
        }
    }
    return *offset != SIZE_MAX;
}

static void try_backslashes(candidate *best) {
    wm__table_reading other;
    size_t offset;
    read_as(best->as.sample, best->as.dialect.separator, WM__BACKSLASH_QUOTES, &other);
    if (cost_of(&other) < cost_of(&best->as)) {
        const bool needs_more = best->as.needs_more && !best->as.misfits;
        best->as = other;
        best->as.needs_more |= needs_more;
    } else if (other.misfits == best->as.misfits && find_escape(&other, &offset)) {
        best->as.needs_more |= other.needs_more;
        best->rival = WM__BACKSLASH_QUOTES;
        best->rival_row = row_at(&best->as, offset);
    }
}

// ---- No quotes ----

typedef struct {
    size_t closed_rows;           // Those with quoted cells, none of them broken.
    size_t first_joined;          // The first row whose quotes hold a line ending.
    size_t first_quoted;          // The first row with a quoted cell.
    bool has_needless, has_plain; // Among the words: a needlessly quoted one, an unquoted one.
    bool has_stray;               // A quote in an unquoted cell.
} quote_use;

static quote_use survey_quotes(const wm__table_reading *as) {
    quote_use use = {0, SIZE_MAX, SIZE_MAX, .has_stray = false};
    for (size_t index = as->titles; index < as->nrows; index++) {
        const wm__sample_row *row = &as->rows[index];
        wm__cells cells = wm__cells_in(as, index);
        use.closed_rows += row->quoted && !row->is_broken;
        if (row->quoted)
            use.first_quoted = wm__min(use.first_quoted, index);
        if (row->quoted && wm__first_line_ending(cells.next, row->end - row->start, false))
            use.first_joined = wm__min(use.first_joined, index);
        for (wm__cell cell; index >= as->first_row && wm__next_cell(&cells, &cell);) {
            use.has_needless |= wm__is_needlessly_quoted(as->dialect, cell);
            use.has_plain |= !cell.is_quoted && wm__classify_cell(cell) == WM__A_WORD;
            use.has_stray |= !cell.is_quoted && memchr(cell.text, '"', cell.size);
        }
    }
    return use;
}

// Quotes around a whole cell are CSV's own. Only with tabs are there also many files, a job's own
// output among them, in which a quote is text.
static void try_no_quotes(candidate *best) {
    wm__table_reading *as = &best->as, other;
    if (as->first_row > as->titles && as->rows[as->titles].quoted &&
        !as->rows[as->titles].is_broken)
        return;
    const quote_use use = survey_quotes(as);
    // A writer that knows of quotes would have put them around a cell that holds one.
    if (use.first_quoted == SIZE_MAX && !as->needs_more) {
        if (use.has_stray && as->dialect.separator == '\t' && as->columns > 1 &&
            as->dialect.quoting == WM__DOUBLED_QUOTES && !best->rival)
            as->dialect.quoting = WM__NO_QUOTES;
        return;
    }
    read_as(as->sample, as->dialect.separator, WM__NO_QUOTES, &other);
    const bool is_ragged = as->sample->options->is_ragged;
    const bool has_tabs = as->dialect.separator == '\t' && (other.columns > 1 || is_ragged);
    // Where rows have no one width anyway, widths cannot rule a reading out.
    if ((cost_of(&other) > cost_of(as) && !(is_ragged && as->misfits)) ||
        (as->needs_more && !as->misfits && as->sample->can_grow))
        return;
    if (cost_of(&other) < cost_of(as)) {
        if (has_tabs && 2 * use.closed_rows < other.nrows)
            *best = (candidate){other, WM__UNKNOWN_QUOTES, 0};
        return;
    }
    const bool is_haphazard = use.has_stray || (use.has_needless && use.has_plain);
    const size_t row =
        wm__min(use.first_joined, has_tabs && is_haphazard ? use.first_quoted : SIZE_MAX);
    if (row != SIZE_MAX) {
        best->rival = WM__NO_QUOTES;
        best->rival_row = row;
    }
}

static void choose_quoting(const wm__table_sample *sample, char separator, candidate *best) {
    const wm__quoting given = sample->options->quoting;
    best->rival = WM__UNKNOWN_QUOTES;
    read_as(sample, separator, given ? given : WM__DOUBLED_QUOTES, &best->as);
    if (given)
        return;
    const bool has_quote = has_byte(&best->as, '"');
    if (has_byte(&best->as, '\\') && (has_quote || !sample->options->is_ragged))
        try_backslashes(best);
    if (has_quote)
        try_no_quotes(best);
}

static wm_status refuse_quoting(const candidate *best) {
    const wm__table_reading *as = &best->as;
    const char *path = as->sample->path;
    const size_t line = wm__line_of(as, best->rival_row);
    if (best->rival == WM__BACKSLASH_QUOTES)
        return wm__fail(
            WM_EINPUT,
            "%s, line %zu: a backslash here could be text, or could escape the byte "
            "after it; add --csv-quotes double for the first, or --csv-quotes backslash",
            path, line);
    return wm__fail(WM_EINPUT,
                    "%s, line %zu: the quotes here could enclose a field, or could be text like "
                    "any other; add --csv-quotes %s for the first, or --csv-quotes none",
                    path, line, as->dialect.quoting == WM__DOUBLED_QUOTES ? "double" : "backslash");
}

// ---- Separators ----

// A separator that the first row lacks has to be borne out by the rows under its header.
static bool is_plausible(const wm__table_reading *as) {
    if (!as->nrows || as->columns + as->has_row_names < 2)
        return false;
    if (!as->titles)
        return true;
    wm__cells names = wm__cells_in(as, as->titles);
    bool has_word = false;
    for (wm__cell name; wm__next_cell(&names, &name);)
        has_word |= wm__classify_cell(name) == WM__A_WORD;
    return has_word && 2 * as->misfits <= as->nrows - as->first_row;
}

// Negative if `a` is the better. Without names, a wrong choice would not be found out.
static int compare_readings(const wm__table_reading *a, const wm__table_reading *b) {
    if (cost_of(a) != cost_of(b))
        return wm__order(cost_of(a), cost_of(b));
    if (a->sample->options->header_line && a->columns != b->columns)
        return wm__order(b->columns, a->columns);
    return (b->dialect.separator == '\t') - (a->dialect.separator == '\t');
}

// As when two exports with different separators have been joined.
static bool is_table_among_titles(const wm__table_reading *other, const wm__table_reading *best) {
    return best->titles && other->first_row + 1 < other->nrows &&
           other->rows[other->first_row + 1].start < best->rows[best->titles].start &&
           wm__heads_numbers(other, other->titles, 2);
}

static wm_status refuse_separators(const wm__table_reading *best, const wm__table_reading *rival) {
    const char bytes[] = {best->dialect.separator, rival->dialect.separator};
    char names[2][8];
    for (int i = 0; i < 2; i++)
        snprintf(names[i], sizeof names[i], bytes[i] == '\t' ? "tabs" : "\"%c\"", bytes[i]);
    return wm__fail(WM_EINPUT,
                    "%s, line %zu: the fields could be separated by %s or by %s; say which with "
                    "--csv-separator",
                    best->sample->path, wm__line_of(rival, rival->titles), names[0], names[1]);
}

static wm_status refuse_titles(const wm__table_reading *as) {
    const char separator = as->dialect.separator;
    return wm__fail(WM_EINPUT,
                    "%s, line %zu: this could be a title above fields that are separated by "
                    "\"%c\", or the name of the only column; add --csv-separator '%c' for the "
                    "first, or --csv-separator '\\t'",
                    as->sample->path, wm__line_of(as, 0), separator, separator);
}

static const char *separators_for(const wm__table_sample *sample) {
    if (!sample->options->is_ragged)
        return "\t,;|";
    return memchr(sample->text, '\t', sample->size) ? "" : ",;";
}

// Leaves `*best` NULL if no separator is plausible.
static wm_status choose_separator(const wm__table_sample *sample, candidate *all,
                                  candidate **best) {
    candidate *end = all;
    bool needs_more = false;
    for (const char *each = separators_for(sample); *each; each++) {
        if (!memchr(sample->text + sample->start, *each, sample->size - sample->start))
            continue;
        choose_quoting(sample, *each, end);
        needs_more |= end->as.needs_more && !end->as.nrows;
        if (!is_plausible(&end->as))
            continue;
        needs_more |= end->as.needs_more && !end->as.misfits;
        *best = !*best || compare_readings(&end->as, &(*best)->as) < 0 ? end : *best;
        end++;
    }
    if (needs_more && sample->can_grow) {
        *best = all;
        all->as.needs_more = true;
        return WM_OK;
    }
    for (const candidate *other = all; *best && other < end; other++)
        if (other != *best && (compare_readings(&other->as, &(*best)->as) == 0 ||
                               is_table_among_titles(&other->as, &(*best)->as)))
            return refuse_separators(&(*best)->as, &other->as);
    return *best && wm__could_be_one_column(&(*best)->as) ? refuse_titles(&(*best)->as) : WM_OK;
}

wm_status wm__choose_reading(const wm__table_sample *sample, char separator,
                             wm__table_reading *best) {
    candidate all[4], *chosen = NULL;
    WM__TRY(separator ? WM_OK : choose_separator(sample, all, &chosen));
    // One column is read as if by tabs.
    if (!chosen) {
        chosen = all;
        choose_quoting(sample, (char)(separator ? separator : '\t'), chosen);
    }
    *best = chosen->as;
    best->needs_more &= sample->can_grow;
    return chosen->rival && !best->needs_more ? refuse_quoting(chosen) : WM_OK;
}
