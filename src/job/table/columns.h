/* The cells of a table that comes in typed columns, as Arrow's do. */
#ifndef WM_JOB_TABLE_COLUMNS_H
#define WM_JOB_TABLE_COLUMNS_H

#include "json.h"
#include "parse_pair.h"

// A number is `high` and `low` as one signed integer, over 10^scale; or a double's bits in `low`.
struct wm__typed_cell {
    uint32_t kind, width, scale;
    int64_t high;
    uint64_t low;
    wm_bytes text;
    wm_bytes json; // Of a cell that comes as JSON. Its kind is then that of a text.
};

static inline const wm__table_head *wm__typed_head(const wm_task *task) {
    return (const wm__table_head *)task->args->columns;
}

static inline int64_t wm__signed_at(const char *values, uint32_t width, uint64_t row) {
    return width == 8   ? ((const int64_t *)values)[row]
           : width == 4 ? ((const int32_t *)values)[row]
           : width == 2 ? ((const int16_t *)values)[row]
                        : ((const int8_t *)values)[row];
}

static inline wm_bytes wm__text_at(const wm__table_head *head, const wm__typed_column &column,
                                   uint64_t row) {
    const uint32_t *edges = (const uint32_t *)((const char *)head + column.values) + row;
    return {(const char *)head + column.text + edges[0], edges[1] - edges[0]};
}

// The engine will discard the attempt, and make it again with the column.
[[noreturn]] WM__OUT_OF_LINE static void wm__ask_for_column(wm_task task, uint32_t index) {
    if (wm__typed_columns(wm__typed_head(&task))[index].kind == WM__OTHER_CELLS)
        wm__fail_about(task, "the column \"", wm__name_of(wm__typed_head(&task), index),
                       "\" holds unions, intervals or another type that jobs cannot read; turn it "
                       "into numbers or text, or leave it out");
    task.args->outcome->wanted_column = index;
    wm__out_of_room(&task, WM__COLUMN_WANTED);
}

// No data for a null, or for nothing.
WM__OUT_OF_LINE static wm_bytes wm__text_in_json(wm_task task, wm_bytes json) {
    wm_bytes text;
    return wm__json_text(&task, {json, true}, &text) > WM_NULL ? text : wm_bytes{};
}

// False for a null.
static inline bool wm__read_cell(wm_task *task, uint32_t index, wm__typed_cell *cell) {
    const wm__table_head *head = wm__typed_head(task);
    const wm__typed_column column = wm__typed_columns(head)[index];
    const char *start = (const char *)head, *values = start + column.values;
    const uint64_t row = task->args->first + task->call;
    if (!column.values)
        wm__ask_for_column(*task, index);
    if (column.present && !start[column.present + row])
        return false;
    *cell = {column.kind, column.width, column.scale};
    if (column.kind == WM__TEXT_CELLS) {
        cell->text = wm__text_at(head, column, row);
    } else if (column.kind == WM__JSON_CELLS) {
        cell->kind = WM__TEXT_CELLS;
        cell->json = wm__text_at(head, column, row);
        cell->text = wm__text_in_json(*task, cell->json);
        return cell->text.data;
    } else if (column.width == 16) {
        cell->low = ((const uint64_t *)values)[2 * row];
        cell->high = ((const int64_t *)values)[2 * row + 1];
    } else if (column.kind == WM__FLOAT_CELLS && column.width == 4) {
        cell->low = wm__same_bits<uint64_t>((double)((const float *)values)[row]);
    } else if (column.kind == WM__UNSIGNED_CELLS) {
        cell->low = wm__low_bytes(wm__signed_at(values, column.width, row), column.width);
    } else {
        cell->low = wm__signed_at(values, column.width, row);
        cell->high = (int64_t)cell->low >> 63;
    }
    if (column.kind == WM__DATE_CELLS && column.width == 4)
        cell->low *= 86400;
    return true;
}

// ---- As text ----

// Gives the digits from the last, with zeros up to the one before the point, and their count.
WM__OUT_OF_LINE static uint32_t wm__digits_of(wm__typed_cell cell, char (&digits)[40]) {
    const bool negative = cell.high < 0;
    const uint64_t low = negative ? 0 - cell.low : cell.low;
    const uint64_t high = negative ? ~(uint64_t)cell.high + !low : cell.high;
    uint64_t limbs[] = {high >> 32, (uint32_t)high, low >> 32, (uint32_t)low};
    uint32_t count = 0;
#pragma unroll 1
    while (limbs[0] | limbs[1] | limbs[2] | limbs[3] || count <= cell.scale) {
        uint64_t rest = 0;
        for (uint64_t &limb : limbs)
            limb |= rest << 32, rest = limb % 10, limb /= 10;
        digits[count++] = (char)('0' + rest);
    }
    return count;
}

static inline void wm__put_scaled(wm__sink *sink, const wm__typed_cell &cell) {
    char digits[40];
    wm__put_char(sink, '-', cell.high < 0);
#pragma unroll 1
    for (uint32_t left = wm__digits_of(cell, digits); left; left--)
        wm__put_char(sink, '.', left == cell.scale), wm__put_char(sink, digits[left - 1]);
}

// Of a time's units in a second.
static inline int64_t wm__ticks(const wm__typed_cell &cell) {
    return cell.scale == 9 ? 1000000000 : cell.scale == 6 ? 1000000 : cell.scale == 3 ? 1000 : 1;
}

static inline void wm__put_moment(wm__sink *sink, const wm__typed_cell &cell) {
    const int64_t seconds = wm__floor_divide((int64_t)cell.low, wm__ticks(cell));
    uint64_t fraction = cell.low - (uint64_t)seconds * wm__ticks(cell);
    wm__put_time(sink, seconds, false);
    if (cell.kind == WM__DATE_CELLS)
        return;
    const uint32_t clock = (seconds % 86400 + 86400) % 86400;
#pragma unroll 1
    for (uint32_t unit = 3600; unit; unit /= 60)
        wm__put_char(sink, unit == 3600 ? 'T' : ':'),
            wm__put_unsigned(sink, clock / unit % 60, 10, 2);
    if (fraction) {
        const uint32_t places = wm__shorten_fraction(&fraction, cell.scale);
        wm__put_char(sink, '.');
        wm__put_unsigned(sink, fraction, 10, (int)places);
    }
    wm__put_char(sink, 'Z', cell.kind == WM__UTC_CELLS);
}

WM__OUT_OF_LINE static wm_bytes wm__print_cell(wm_task task, wm__typed_cell cell) {
    return wm__write_to_heap(&task, WM__FOR_SCRATCH, [&](wm__sink *sink) {
        if (cell.kind == WM__FLOAT_CELLS)
            wm__put_java_float(sink, wm__same_bits<double>(cell.low), cell.width == 4);
        else if (cell.kind == WM__BOOL_CELLS)
            wm__put_leaf(sink, cell.low != 0);
        else if (cell.kind >= WM__DATE_CELLS)
            wm__put_moment(sink, cell);
        else
            wm__put_scaled(sink, cell);
    });
}

static inline wm_bytes wm__text_in(wm_task *task, const wm__typed_cell &cell) {
    return cell.kind == WM__TEXT_CELLS ? cell.text : wm__print_cell(*task, cell);
}

// ---- As numbers. These are false if a cell that is not text does not fit. ----

// The slow way, for what one operation would not give exactly.
template <class Number>
WM__OUT_OF_LINE static bool wm__reread(wm__typed_cell cell, Number *number) {
    uint64_t words[6];
    wm__sink sink = {words, 0, 0};
    wm__put_scaled(&sink, cell), wm__finish(&sink);
    if constexpr (wm__is_float<Number>)
        return wm_parse_double({(const char *)words, sink.bytes}, number);
    else
        return wm_parse_fixed({(const char *)words, sink.bytes}, 0, number);
}

static inline bool wm__is_narrow(const wm__typed_cell &cell) {
    return cell.high == (int64_t)cell.low >> 63;
}

static inline bool wm__number_in(const wm__typed_cell &cell, double *number) {
    constexpr uint64_t most_exact = 1ul << 53;
    if (cell.kind == WM__FLOAT_CELLS)
        return *number = wm__same_bits<double>(cell.low), true;
    if (!wm__is_narrow(cell) || cell.scale > 22 ||
        (cell.scale && cell.low + most_exact > 2 * most_exact))
        return wm__reread(cell, number);
    double power = 1;
#pragma unroll 1
    for (uint32_t i = 0; i < cell.scale; i++)
        power *= 10;
    return *number = (double)(int64_t)cell.low / power, true;
}

static inline bool wm__number_in(const wm__typed_cell &cell, int64_t *number) {
    if (cell.kind == WM__FLOAT_CELLS) {
        const double real = wm__same_bits<double>(cell.low);
        return real >= -0x1p63 && real < 0x1p63 && (double)(*number = (int64_t)real) == real;
    }
    if (cell.kind >= WM__DATE_CELLS)
        return *number = wm__floor_divide((int64_t)cell.low, wm__ticks(cell)), true;
    if (cell.scale)
        return wm__reread(cell, number);
    return *number = (int64_t)cell.low, wm__is_narrow(cell);
}

// For a literal the compiler works out where its shortcut is. False if that does not give the
// number.
template <class Number>
WM__IN_LINE static bool wm__take_shortcut(const wm_task *task, wm_bytes name, Number *number) {
#ifndef __CUDACC__
    if (!__builtin_constant_p(name.size) || name.size - 1 >= WM__SHORTCUT_NAME_BYTES)
        return false;
    uint64_t words[2] = {0, name.size << 56};
#pragma GCC unroll 16
    for (size_t at = 0; at < name.size; at++)
        words[at / 8] |= (uint64_t)(uint8_t)name.data[at] << 8 * (at % 8);
    const char *start = task->args->columns;
    const wm__shortcut *found =
        (const wm__shortcut *)start - WM__SHORTCUTS + wm__place_of_shortcut(words);
    const uint64_t row = task->args->first + task->call;
    if (__builtin_expect(found->name[0] != words[0] || found->name[1] != words[1] ||
                             (found->present && !start[found->present + row]),
                         0))
        return false;
    if (found->cells == WM__INT32_CELLS)
        *number = ((const int32_t *)(start + found->values))[row];
    else if (found->cells == WM__INT64_CELLS)
        *number = (Number)((const int64_t *)(start + found->values))[row];
    else if constexpr (wm__is_float<Number>)
        *number = ((const double *)(start + found->values))[row];
    return wm__is_float<Number> || found->cells != WM__DOUBLE_CELLS;
#else
    return false;
#endif
}

// ---- A row as a record, or as a pair ----

// The row's JSON; or for a job that reads lines, the table's one text.
static inline wm_bytes wm__record_in_columns(wm_task *task) {
    const wm__table_head *head = wm__typed_head(task);
    const wm__typed_column &row = wm__typed_columns(head)[head->columns];
    wm__typed_cell cell;
    if (row.values)
        return wm__text_at(head, row, task->args->first + task->call);
    return !WM__FIELDS.table && wm__read_cell(task, 0, &cell) ? cell.text : "";
}

template <class T>
static inline bool wm__fill_leaf(wm_task *task, const wm__typed_cell &cell, T &leaf) {
    if constexpr (wm__is_text<T> || wm__same<T, char>) {
        return wm__parse_pair_leaf(wm__text_in(task, cell), leaf);
    } else if (cell.kind == WM__TEXT_CELLS) {
        return wm__parse_pair_leaf(cell.text, leaf);
    } else if constexpr (wm__is_float<T>) {
        double real;
        return wm__number_in(cell, &real) && (leaf = (T)real, true);
    } else {
        int64_t whole;
        if (!wm__is_signed<T>() && sizeof(T) == 8 && cell.kind == WM__UNSIGNED_CELLS)
            return leaf = (T)cell.low, true;
        return wm__number_in(cell, &whole) && (wm__is_signed<T>() || whole >= 0) &&
               (int64_t)(leaf = (T)whole) == whole;
    }
}

template <class Key, class Value>
static inline void wm__pair_in_columns(wm_task *task, Key *key, Value *value) {
    const wm__table_head *head = wm__typed_head(task);
    uint32_t fields = 0, index = 0;
    auto count = [&](auto &) { fields++; };
    wm__each_leaf(*key, count), wm__each_leaf(*value, count);
    if (fields != head->leaves)
        wm_fail(task,
                "the job's pairs have %d fields, but the table has %d columns; select the key's "
                "columns and then the value's",
                fields, head->leaves);
    auto fill = [&](auto &leaf) {
        wm__typed_cell cell;
        const wm_bytes name = wm__name_of(head, index);
        if (!wm__read_cell(task, index++, &cell))
            wm_reject(task, "%s is null, which a pair cannot hold; fill or drop the nulls", name);
        if (!wm__fill_leaf(task, cell, leaf))
            wm_reject(task, "%s is \"%.200s\", which does not fit field %d of the job's pairs",
                      name, wm__text_in(task, cell), index);
    };
    wm__each_leaf(*key, fill), wm__each_leaf(*value, fill);
}

#endif
