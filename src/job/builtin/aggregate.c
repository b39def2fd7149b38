// Streaming's -reducer aggregate, for lines of TYPE:id, a separator and a value.
#include "streaming.h"

#include <math.h>

enum { SUM, MAX, MIN, DOUBLE_SUM, TEXT_MAX, TEXT_MIN, DISTINCT, HISTOGRAM, TYPES };

// The types that look at texts have a pair for each distinct one, with its count.
typedef struct {
#ifdef PARTS
    wm_bytes rank;
#endif
    wm_bytes name, item;
} item_key;

typedef struct {
    int64_t type, number;
    double real; // With a whole number: how often that has wrapped, upward less downward.
} total;

WM_PAIRS(item_key, total);
WM_OUTPUT(wm_bytes, wm_bytes);

static int64_t type_named(wm_bytes name) {
    wm_bytes rest = "longvaluesum longvaluemax longvaluemin doublevaluesum stringvaluemax "
                    "stringvaluemin uniqvaluecount valuehistogram";
    int64_t type = 0;
    for (wm_bytes known; wm_next_word(&rest, &known); type++) {
        size_t same = 0;
        while (known.size == name.size && same < name.size &&
               (name.data[same] | 32) == known.data[same])
            same++;
        if (same == known.size)
            break;
    }
    return type;
}

static int64_t take_integer(wm_task *task, wm_bytes name, wm_bytes text) {
    int64_t number = 0;
    if (wm_trim(text).size != text.size || !wm_parse_int(text, &number))
        wm_fail(task, "%.200s has \"%.200s\", which is not a whole number; mend the mapper", name,
                text);
    return number;
}

static void read_line(wm_task *task, wm_bytes line) {
    item_key key;
    cut_line(line, &key.name, &key.item);
    int64_t colon = wm_find(key.name, ":");
    total value = {colon < 0 ? TYPES : type_named(wm_slice(key.name, 0, (size_t)colon)), 1, 0};
    if (value.type == TYPES)
        wm_fail(task,
                "the key \"%.200s\" starts with no type, such as LongValueSum: or "
                "UniqValueCount:; mend the mapper",
                key.name);
    if (value.type <= MIN)
        value.number = take_integer(task, key.name, key.item);
    if (value.type == DOUBLE_SUM && !wm_parse_double(key.item, &value.real))
        wm_fail(task, "%.200s has \"%.200s\", which is not a number; mend the mapper", key.name,
                key.item);
    if (value.type <= DOUBLE_SUM)
        key.item.size = 0;
    for (size_t at = key.item.size; value.type == HISTOGRAM && at--;) {
        if (key.item.data[at] == '\t') {
            value.number = take_integer(task, key.name, wm_slice(key.item, at + 1, key.item.size));
            key.item.size = at;
            break;
        }
    }
#ifdef PARTS
    key.rank = rank_of(task, key.name);
#endif
    wm_emit(task, key, value);
}

// Only a whole sum has to fit, since the order of its additions varies.
static void add(total *into, const total *from) {
    into->real += from->real;
    if (into->type == MAX || into->type == MIN) {
        if ((from->number > into->number) == (into->type == MAX))
            into->number = from->number;
        return;
    }
    const int64_t sum = (int64_t)((uint64_t)into->number + (uint64_t)from->number);
    if (((into->number ^ sum) & (from->number ^ sum)) < 0)
        into->real += from->number < 0 ? -1 : 1;
    into->number = sum;
}

static void check_sum(wm_task *task, wm_bytes name, total sum) {
    if (sum.real != 0)
        wm_fail(task, "a sum of %.200s does not fit 64 bits; use DoubleValueSum", name);
}

// Java compares UTF-16, where what follows U+FFFF comes before U+E000.
static bool precedes_in_java(wm_bytes a, wm_bytes b) {
    size_t at = 0;
    while (at < a.size && at < b.size && a.data[at] == b.data[at])
        at++;
    if (at == a.size || at == b.size)
        return a.size < b.size;
    uint8_t x = (uint8_t)a.data[at], y = (uint8_t)b.data[at];
    return x >= 0xee && y >= 0xee && (x >= 0xf0) != (y >= 0xf0) ? x > y : x < y;
}

static wm_bytes describe_counts(wm_task *task, wm_bytes name, wm_values *values) {
    size_t count = wm_value_count(values), at = 0;
    int64_t *counts = wm_scratch(task, int64_t, count);
    total sum = {SUM, 0, 0};
    for (total each; wm_next_value(values, &each); add(&sum, &each)) {
        check_sum(task, name, each);
        counts[at++] = each.number;
    }
    check_sum(task, name, sum);
    wm_sort(counts, count);
    double mean = (double)sum.number / (double)count, squares = 0;
    for (at = 0; at < count; at++)
        squares += ((double)counts[at] - mean) * ((double)counts[at] - mean);
    return wm_format(task, "%s\t%s\t%s\t%s\t%s\t%s", count, counts[0], counts[count / 2],
                     counts[count - 1], mean, sqrt(squares / (double)count));
}

static void outcome(wm_task *task, item_key key, wm_values *values) {
    total first;
    wm_bytes result = key.item;
    wm_next_value(values, &first);
    wm_seek_value(values, 0);
    if (first.type == SUM)
        check_sum(task, key.name, first);
    if (first.type == HISTOGRAM)
        result = describe_counts(task, key.name, values);
    else if (first.type == DOUBLE_SUM)
        result = wm_format(task, "%s", first.real + 0.0);
    else if (first.type <= MIN || first.type == DISTINCT)
        result = wm_format(task, "%s",
                           first.type <= MIN ? first.number : (int64_t)wm_value_count(values));
    else
        for (item_key each; wm_next_pair(values, &each, NULL);)
            if (precedes_in_java(result, each.item) == (first.type == TEXT_MAX))
                result = each.item;
    wm_write(task, wm_slice(key.name, (size_t)wm_find(key.name, ":") + 1, key.name.size), result);
}

#ifdef PARTS

static uint32_t choose_part(item_key key, uint32_t) {
    return part_in(key.rank);
}

WM_JOB(.map = read_line, .combine = add, .reduce = outcome, .group_fields = 2,
       .partition = choose_part);

#else

WM_JOB(.map = read_line, .combine = add, .reduce = outcome, .group_fields = 1);

#endif
