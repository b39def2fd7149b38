/* The operators of Counter, for counts that are ints. */
#ifndef WM_JOB_PYTHON_COUNTERS_H
#define WM_JOB_PYTHON_COUNTERS_H

#include "numbers.h"

namespace wm__py {

WM__IN_LINE static bool is_counter(value x) {
    return HAS_COUNTERS && x.tag() == DICT && object_of(x)->flavour == COUNTER;
}

static inline value py_counter(context *c) {
    return py_table(c, py_integer(DICT), py_integer(COUNTER), py_none());
}

// The first of the greatest, with its count. There is at least one. Unlike next_inside, this walk
// loads no key and makes no call to reach an entry.
WM__OUT_OF_LINE static value py_most_common(context *c, value counts) {
    const object *table = object_of(counts);
    uint32_t best = UINT32_MAX;
#pragma unroll 1
    for (uint32_t at = 0; at < 2 * table->used; at += 2)
        if (items_of(table)[at].tag() != UNBOUND &&
            (best == UINT32_MAX || order_of(c, py_at(counts, at + 1), py_at(counts, best + 1)) > 0))
            best = at;
    return py_make(c, TUPLE, py_at(counts, best), py_at(counts, best + 1));
}

static inline value combine_counts(context *c, char sign, value a, value b) {
    require(c, a.tag() == INT && b.tag() == INT);
    if (sign == '+' || sign == '-')
        return sign == '+' ? add_wholes(c, a, b) : subtract_wholes(c, a, b);
    return ((int64_t)a.bits < (int64_t)b.bits) == (sign == '&') ? a : b;
}

// Changes `a`. `sign` is one of + - | &.
WM__OUT_OF_LINE static value update_counter(context *c, char sign, value a, value b) {
    object *table = changed(c, a, DICT);
    walker::frame rest = {sign == '&' ? a : b};
    require(c, is_counter(b) && sign != '^');
#pragma unroll 1
    for (value key; (key = next_inside(&rest)).tag() != UNBOUND; next_inside(&rest)) {
        const value other = py_get(c, b, key, py_integer(0));
        value *own = entry_for(c, a, DICT, key) + 1;
        *own = combine_counts(c, sign, own->tag() == UNBOUND ? py_integer(0) : *own, other);
    }
#pragma unroll 1
    for (size_t at = 0; at < table->used; at++) {
        value *entry = items_of(table) + 2 * at;
        if (entry->tag() == UNBOUND)
            continue;
        require(c, entry[1].tag() == INT);
        if ((int64_t)entry[1].bits <= 0)
            remove_entry(table, entry);
    }
    return a;
}

static inline value combine_counters(context *c, char sign, value a, value b) {
    return update_counter(c, sign, py_copy(c, a), b);
}

} // namespace wm__py

#endif
