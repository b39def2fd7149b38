/* job.h's fields of a table's row, in CSV and its like, in JSON Lines or in typed columns. */
#ifndef WM_JOB_TABLE_TABLE_H
#define WM_JOB_TABLE_TABLE_H

#include "json_rows.h"
#include "parse_pair.h"
#include "table_numbers.h"
#include "task/counters.h"
#if WM__READS_COLUMNS
#include "columns.h"
#endif

[[noreturn]] WM__OUT_OF_LINE static void wm__refuse_column(wm_task task, const wm__table_head *head,
                                                           wm_bytes name, bool is_repeated) {
    wm_bytes names = wm__write_to_heap(&task, WM__FOR_SCRATCH, [&](wm__sink *sink) {
#pragma unroll 1
        for (uint32_t i = 0; i < (head->leaves ? head->leaves : head->columns) && i < 40; i++)
            wm__put_bytes(sink, i ? "\", \"" : ""), wm__put_bytes(sink, wm__name_of(head, i));
    });
    task.args->outcome->lacks_column = 1;
    wm_fail(&task, "%s column is called \"%s\"; the columns are \"%.1200s\"; %s",
            is_repeated ? "more than one" : "no", name, names,
            is_repeated ? "rename one"
            : wm__has_columns(&task)
                ? "name one of those"
                : "if they were misread, give --header-line or --csv-separator");
}

// Equal but for letter case.
WM__OUT_OF_LINE static bool wm__is_alike(wm_bytes a, wm_bytes b) {
    bool is_alike = a.size == b.size;
#pragma unroll 1
    for (size_t at = 0; is_alike && at < a.size; at++)
        is_alike = wm__libc::tolower(a.data[at]) == wm__libc::tolower(b.data[at]);
    return is_alike;
}

// A name in the same letter case comes before one in another. Gives the number of columns if none
// has the name, and one more if several have.
WM__OUT_OF_LINE static uint32_t wm__search_columns(const wm__table_head *head, wm_bytes name) {
    const uint32_t *slots = (const uint32_t *)((const char *)head + head->slots);
    uint32_t found = 0, matches = 0;
    bool is_exact = false;
#pragma unroll 1
    for (uint32_t slot = wm__hash_name(name.data, name.size); slots[slot &= head->slot_mask];
         slot++) {
        const uint32_t column = slots[slot] - 1;
        wm_bytes own = wm__name_of(head, column);
        const bool same = wm_equal(own, name);
        if (!same && (is_exact || !wm__is_alike(own, name)))
            continue;
        matches = same && !is_exact ? 1 : matches + 1;
        found = column;
        is_exact = same;
    }
    return matches == 1 ? found : head->columns + (matches > 1);
}

// A path may go on inside a typed column that comes as JSON, as in tags[0]. Gives the column.
WM__OUT_OF_LINE static uint32_t wm__search_path(const wm__table_head *head, wm_bytes path) {
#pragma unroll 1
    for (size_t size = path.size; size--;) {
        if (path.data[size] != '.' && path.data[size] != '[')
            continue;
        const uint32_t found = wm__search_columns(head, {path.data, size});
        if (found < head->leaves && wm__typed_columns(head)[found].kind == WM__JSON_CELLS)
            return found;
    }
    return head->columns;
}

// The file's index of names was made once. For a literal the compiler works out the hash and the
// words to compare, which leaves a few loads.
WM__IN_LINE static uint32_t wm__find_column(wm_task *task, const wm__table_head *head,
                                            wm_bytes name) {
#ifndef __CUDACC__
    constexpr size_t most_unrolled = 48;
    if (__builtin_constant_p(name.size) && name.size <= most_unrolled && !head->repeats_a_name) {
        const uint32_t *slots = (const uint32_t *)((const char *)head + head->slots);
        uint32_t hash = 0;
#pragma GCC unroll 48
        for (size_t at = 0; at < name.size; at++)
            hash = wm__hash_name_further(hash, name.data[at]);
        for (uint32_t slot = hash ^ hash >> 16; slots[slot &= head->slot_mask]; slot++) {
            const wm_bytes own = wm__name_of(head, slots[slot] - 1);
            if (own.size == name.size && !__builtin_memcmp(own.data, name.data, name.size))
                return slots[slot] - 1;
        }
    }
#endif
    uint32_t found = wm__search_columns(head, name);
    if (wm__has_columns(task) && found == head->columns)
        found = wm__search_path(head, name);
    if (found >= head->columns)
        wm__refuse_column(*task, head, name, found > head->columns);
    return found;
}

// ---- Fields ----

WM__OUT_OF_LINE static bool wm__is_listed(const wm__table_head *head, wm__span list,
                                          wm_bytes text) {
    wm_bytes rest = wm__spanned((const char *)head, list), item;
    while (rest.size && wm_next_field(&rest, '\0', &item))
        if (wm_equal(item, text))
            return true;
    return false;
}

WM__OUT_OF_LINE static bool wm__is_given_as_missing(const wm__table_head *head, wm_bytes text) {
    return wm__is_listed(head, head->missing, wm_trim(text));
}

WM__OUT_OF_LINE static wm_bytes wm__unescape_field(wm_task task, wm__dialect dialect,
                                                   wm__cell cell) {
    char *plain = (char *)wm__allocate(&task, cell.size, WM__FOR_SCRATCH);
    return {plain, wm__unescape_cell(dialect, cell, plain)};
}

// It starts from the index, or from the cell read last if that is nearer. No data if the row ends
// before the cell.
WM__OUT_OF_LINE static wm_bytes wm__read_field(wm_task task, wm__row *row, uint32_t index) {
    const wm__table_head *head = row->head;
    const wm_bytes text = row->text;
    const uint32_t entry = index >> row->shift;
    const bool is_indexed = index < row->cells && entry < row->most_starts;
    uint32_t at = is_indexed ? entry << row->shift : 0, start = is_indexed ? row->starts[entry] : 0;
    if (row->next_cell > at && row->next_cell <= index) {
        at = row->next_cell;
        start = row->next_start;
    }
    wm__cells cells = {text.data + start, text.data + text.size, head->dialect,
                       start <= text.size && !head->has_no_rows};
    wm__cell cell = {};
#pragma unroll 1
    for (; at <= index; at++)
        if (!wm__next_cell(&cells, &cell))
            return {};
    row->next_cell = at;
    row->next_start = (uint32_t)(cells.next - text.data) + !cells.has_more;
    const wm_bytes field = cell.has_escapes ? wm__unescape_field(task, head->dialect, cell)
                                            : wm_bytes{cell.text, cell.size};
    return head->trims && !cell.is_quoted ? wm_trim(field) : field;
}

// Tells the engine which names JSON records have had, so that it can speak of those that none had.
WM__OUT_OF_LINE static void wm__note_json_name(wm_task task, wm_bytes name, bool is_found) {
    wm__json_names *all = task.args->json_names;
    const uint64_t hash = wm_hash(name, 0) | 1;
    const uint32_t news = is_found ? WM__NAME_ASKED | WM__NAME_FOUND : WM__NAME_ASKED;
    uint32_t *known = &all->known[WM__JSON_NAME_SLOTS];
#pragma unroll 1
    for (uint32_t probe = 0; probe < WM__JSON_NAME_SLOTS && !all->known[WM__JSON_NAME_SLOTS];
         probe++) {
        const uint32_t slot = (uint32_t)((hash >> 32) + probe) % WM__JSON_NAME_SLOTS;
        if (wm__claim_name(&all->names[slot], wm_slice(name, 0, WM__COUNTER_NAME_BYTES), hash)) {
            known = &all->known[slot];
            break;
        }
    }
    if ((*known & news) != news) {
        wm__set_flags(known, news);
        task.args->outcome->has_json_names = 1;
    }
}

// In a row of JSON no name is a column.
WM__IN_LINE static uint32_t wm__column_called(wm_task *task, wm_bytes name) {
    const wm__table_head *head = wm__head_of(task);
    return wm__has_columns(task) || head->dialect.separator ? wm__find_column(task, head, name) : 0;
}

// The name, unless the row has it only in another letter case.
WM__OUT_OF_LINE static wm_bytes wm__key_like(wm_task task, wm__row *row, wm_bytes name) {
    wm__index_json(&task, row, WM__REJECT_DAMAGE);
    if (wm__find_member(task, row, name).written.data)
        return name;
#pragma unroll 1
    for (uint32_t i = row->json.count; i--;)
        if (const wm_bytes key = wm__name_of(&task, row, row->json.members[i]);
            wm__is_alike(key, name))
            return key;
    return name;
}

static inline wm_bytes wm__key_for(wm_task *task, wm_bytes name) {
    return wm__head_of(task)->had_columns ? wm__key_like(*task, wm__row_of(task), name) : name;
}

static inline bool wm__is_binary(wm_task *task, wm_bytes name) {
    const wm__table_head *head = wm__head_of(task);
    if (wm__has_columns(task))
        return wm__typed_columns(head)[wm__column_called(task, name)].is_binary;
    return WM__READS_ESCAPED && head->binary.bytes &&
           wm__is_listed(head, head->binary, wm__key_for(task, name));
}

// The bytes of a binary column, where an earlier step has written them as JSON.
WM__OUT_OF_LINE static wm_bytes wm__restore_binary(wm_task task, wm_bytes name, wm_bytes text) {
    if (!text.size || !wm__is_binary(&task, name))
        return text;
    char *bytes = (char *)wm__allocate(&task, text.size, WM__FOR_SCRATCH);
    return {bytes, wm__unescape_binary(text.data, text.size, bytes)};
}

// `*is_json_number` says that the text has no other reading than C's.
static inline bool wm__find_field(wm_task *task, wm_bytes name, uint32_t column, wm_bytes *text,
                                  bool *is_json_number) {
    wm__row *row = wm__row_of(task);
    const wm__table_head *head = row->head;
    wm_bytes found;
    *is_json_number = false;
    if (head->dialect.separator) {
        found = wm__read_field(*task, row, column + head->has_row_names);
        if (!found.data)
            return false;
    } else if (head->is_warc) {
        found = wm__find_warc_column(*task, row->text, row->warc, name, 0).text;
        wm__note_json_name(*task, name, found.data);
        if (!found.data)
            return false;
    } else {
        const wm_json_kind kind = wm__json_in_row(task, row, wm__key_for(task, name), &found);
        wm__note_json_name(*task, name, kind != WM_ABSENT);
        if (kind == WM_ABSENT || kind == WM_NULL)
            return false;
        *is_json_number = kind == WM_NUMBER;
        if (WM__READS_ESCAPED && head->binary.bytes)
            found = wm__restore_binary(*task, name, found);
    }
    if (head->missing.bytes && wm__is_given_as_missing(head, found))
        return false;
    *text = found;
    return true;
}

#if WM__READS_COLUMNS
// False for a null, or if the rest of the path leads nowhere.
static inline bool wm__find_cell(wm_task *task, wm_bytes path, uint32_t column,
                                 wm__typed_cell *cell) {
    if (!wm__read_cell(task, column, cell))
        return false;
    const size_t used =
        cell->json.data ? wm__name_of(wm__typed_head(task), column).size : path.size;
    if (used == path.size)
        return true;
    cell->json = wm__find_json(*task, cell->json,
                               wm_slice(path, used + (path.data[used] == '.'), path.size));
    cell->text = wm__text_in_json(*task, cell->json);
    return cell->text.data;
}
#endif

static inline bool wm__find_text(wm_task *task, wm_bytes name, uint32_t column, wm_bytes *text) {
    bool is_json_number;
#if WM__READS_COLUMNS
    if (wm__typed_cell cell; wm__has_columns(task))
        return wm__find_cell(task, name, column, &cell) && (*text = wm__text_in(task, cell), true);
#endif
    return wm__find_field(task, name, column, text, &is_json_number);
}

template <class Number>
static inline bool wm__find_number(wm_task *task, wm_bytes name, uint32_t column, Number *number) {
    const wm__table_head *head = wm__head_of(task);
    const wm__table_head as_in_c = {.decimal = '.'};
    wm_bytes text;
    bool is_json_number;
#if WM__READS_COLUMNS
    if (wm__typed_cell cell; wm__has_columns(task)) {
        if (!wm__find_cell(task, name, column, &cell))
            return false;
        if (cell.kind == WM__TEXT_CELLS)
            return wm__number_in_text(task, cell.json.data ? &as_in_c : head, name, cell.text,
                                      number);
        if (!wm__number_in(cell, number))
            wm_reject(task, "%s is %s, which is not an integer of 64 bits", name,
                      wm__text_in(task, cell));
        return true;
    }
#endif
    if (!wm__find_field(task, name, column, &text, &is_json_number))
        return false;
    return wm__number_in_text(task, is_json_number ? &as_in_c : head, name, text, number);
}

template <class Number>
WM__IN_LINE static bool wm__field_as(wm_task *task, wm_bytes name, Number *number) {
#if WM__READS_COLUMNS
    if (WM__FIELDS.table && wm__has_columns(task) && wm__take_shortcut(task, name, number))
        return true;
#endif
    return wm__find_number(task, name, wm__column_called(task, name), number);
}

// As templates, these cost a job that does not use them no time to compile.
template <class> WM__IN_LINE static bool wm_field(wm_task *task, wm_bytes name, wm_bytes *text) {
    return wm__find_text(task, name, wm__column_called(task, name), text);
}

template <class>
WM__IN_LINE static bool wm_field_number(wm_task *task, wm_bytes name, double *number) {
    return wm__field_as(task, name, number);
}

template <class>
WM__IN_LINE static bool wm_field_int(wm_task *task, wm_bytes name, int64_t *number) {
    return wm__field_as(task, name, number);
}

// ---- All of a row's columns ----

static inline bool wm__member_at(wm_task *task, wm__row *row, uint32_t index, wm_bytes *name,
                                 wm_bytes *text) {
    wm__index_json(task, row, WM__REJECT_DAMAGE);
    if (index >= row->json.count)
        return false;
    *name = wm__name_of(task, row, row->json.members[index]);
    if (wm__json_text(task, wm__value_of(row, row->json.members[index]), text) == WM_NULL)
        *text = "";
    if (WM__READS_ESCAPED && row->head->binary.bytes)
        *text = wm__restore_binary(*task, *name, *text);
    return true;
}

template <class>
static bool wm_next_column(wm_task *task, wm_columns *columns, wm_bytes *name, wm_bytes *text) {
    const wm__table_head *head = wm__head_of(task);
    const uint32_t index = columns->wm__index++;
    columns->is_json = !wm__has_cells(head) && !wm__has_columns(task);
    if (head->is_warc) {
        const wm__row *row = wm__row_of(task);
        const wm__warc_column found = wm__find_warc_column(*task, row->text, row->warc, {}, index);
        *name = found.name;
        *text = found.text;
        return found.name.data;
    }
    if (columns->is_json)
        return wm__member_at(task, wm__row_of(task), index, name, text);
    if (index >= (wm__has_columns(task) ? head->leaves : head->columns) && !head->is_ragged)
        return false;
    *name = index < head->columns ? wm__name_of(head, index) : "";
    *text = "";
#if WM__READS_COLUMNS
    if (wm__typed_cell cell; wm__has_columns(task)) {
        if (wm__read_cell(task, index, &cell))
            *text = wm__text_in(task, cell);
        return true;
    }
#endif
    const wm_bytes field = wm__read_field(*task, wm__row_of(task), index + head->has_row_names);
    if (field.data)
        *text = field;
    return field.data || !head->is_ragged;
}

// ---- Rows as pairs ----

template <class Leaf>
static inline void wm__leaf_in_column(wm_task *task, wm_bytes name, Leaf &leaf) {
    wm_bytes text = "";
    bool fits;
    if constexpr (wm__is_float<Leaf>) {
        double real = 0;
        fits = wm_field_number(task, name, &real);
        leaf = (Leaf)real;
    } else if constexpr (wm__one_of<Leaf, short, int, long, long long, unsigned short, unsigned>) {
        int64_t whole = 0;
        fits = wm_field_int(task, name, &whole);
        leaf = (Leaf)whole;
        fits &= leaf == whole;
    } else {
        wm_field(task, name, &text);
        fits = wm__parse_pair_leaf(text, leaf);
    }
    if (fits || wm__head_of(task)->has_no_rows)
        return;
    wm_field(task, name, &text);
    wm_reject(task, "%s is \"%.200s\", which does not fit the job's type for it", name, text);
}

template <class Key, class Value>
static inline void wm__pair_in_named_columns(wm_task *task, wm_bytes names, Key *key,
                                             Value *value) {
    size_t fields = 0;
    auto count = [&](auto &) { fields++; };
    wm__each_leaf(*key, count);
    wm__each_leaf(*value, count);
    if (fields != wm_split(names, ',', nullptr, 0)) {
        task->args->outcome->lacks_column = 1;
        wm_fail(task,
                "the job's pairs have %d fields, but --side-columns names \"%.200s\"; name the "
                "key's columns and then the value's, with commas between them",
                fields, names);
    }
    auto fill = [&](auto &leaf) {
        wm_bytes name = {};
        wm_next_field(&names, ',', &name);
        wm__leaf_in_column(task, name, leaf);
    };
    wm__each_leaf(*key, fill);
    wm__each_leaf(*value, fill);
}

// Cell by cell, if the row has quoted ones. Otherwise it is a line as a job would print it.
template <class Key, class Value>
static inline bool wm__pair_in_row(wm_task *task, wm_bytes row, Key *key, Value *value) {
    wm__row *cells = wm__row_of(task);
    if (!cells->head->is_ragged || !cells->has_quotes)
        return wm__parse_pair(task, row, key, value);
    unsigned fields = 0, taken = 0;
    auto count = [&](auto &) { fields++; };
    wm__each_leaf(*key, count);
    wm__each_leaf(*value, count);
    auto fill = [&](auto &leaf) {
        const wm_bytes rest = wm_slice(row, cells->next_start, row.size);
        const wm_bytes field = wm__read_field(*task, cells, taken);
        if (!field.data)
            wm_reject(task,
                      "expected %d fields, but found \"%.200s\"; if they are not separated by "
                      "tabs, give the --separator",
                      fields, row);
        // The last field takes the rest of the row.
        const wm_bytes text = ++taken == fields && taken < cells->cells ? rest : field;
        if (!wm__parse_pair_leaf(text, leaf))
            wm_reject(task,
                      "field %d of %d, \"%.200s\", does not fit the job's type; if this is a "
                      "header, name its columns with --side-columns",
                      taken, fields, text);
    };
    wm__each_leaf(*key, fill);
    wm__each_leaf(*value, fill);
    return true;
}

#endif
