/* Python's operators. Each keeps its usual case in line, where the compiler often knows the tags.
 */
#ifndef WM_JOB_PYTHON_OPERATORS_H
#define WM_JOB_PYTHON_OPERATORS_H

#include "counters.h"

namespace wm__py {

WM__IN_LINE static bool py_truth(value x) {
    return x.tag() == FLOAT ? x.bits << 1
           : x.tag() < STR  ? x.bits
           : is_text(x)     ? x.size()
           : has_object(x)  ? object_of(x)->count
                            : true;
}

WM__IN_LINE static value py_require(context *c, value condition) {
    require(c, py_truth(condition));
    return py_none();
}

WM__IN_LINE static value py_len(context *c, value x) {
    if (x.tag() == NONE)
        return raise(c, TYPE_ERROR);
    require(c, is_text(x) || has_object(x));
    return py_integer(is_text(x) ? length_of(c, x) : object_of(x)->count);
}

// `kinds` has a bit for each tag, and from bit 32 one for each flavour that counts.
WM__IN_LINE static value py_is_kind(context *, value x, value kinds) {
    const int flavour = x.tag() >= TUPLE && x.tag() <= SET ? object_of(x)->flavour : PLAIN;
    return py_boolean(kinds.bits >> x.tag() & kinds.bits >> (32 + flavour) & 1);
}

// ---- Arithmetic ----

WM__OUT_OF_LINE static value add_others(context *c, value a, value b) {
    if (is_number(a))
        return py_real(real_of(c, a) + real_of(c, b));
    if (is_counter(a))
        return combine_counters(c, '+', a, b);
    require(c, a.tag() == b.tag() && (is_text(a) || is_sequence(a)));
    if (is_text(a))
        return concatenate(c, a, b);
    const value made = make(c, a.tag(), (uint64_t)object_of(a)->count + object_of(b)->count);
    push_all(c, made, a);
    push_all(c, made, b);
    return made;
}

WM__IN_LINE static value py_add(context *c, value a, value b) {
    if (are_naturals_with_big(a, b) || (are_naturals(a, b) && (a.bits + b.bits) >> 63))
        return add_naturals(c, natural_of(a), natural_of(b));
    return is_whole(a) && is_whole(b) ? add_wholes(c, a, b) : add_others(c, a, b);
}

WM__OUT_OF_LINE static value subtract_tables(context *c, value a, value b) {
    return is_counter(a) ? combine_counters(c, '-', a, b) : combine_sets(c, '-', a, b);
}

WM__IN_LINE static value py_subtract(context *c, value a, value b) {
    if (are_naturals_with_big(a, b))
        return subtract_naturals(c, natural_of(a), natural_of(b));
    return is_whole(a) && is_whole(b)     ? subtract_wholes(c, a, b)
           : is_number(a) || is_number(b) ? py_real(real_of(c, a) - real_of(c, b))
                                          : subtract_tables(c, a, b);
}

WM__OUT_OF_LINE static value repeat(context *c, value x, int64_t times) {
    builder text = {};
    require(c, times <= INT32_MAX && (is_text(x) || (is_sequence(x) && !object_of(x)->flavour)));
    if (is_text(x))
        return put_repeated(c, &text, bytes_of(x), times), built(text, x.tag(), x.is_narrow());
    const value made = make(c, x.tag(), times > 0 ? times * object_of(x)->count : 0);
#pragma unroll 1
    for (; times > 0 && object_of(x)->count; times--)
        push_all(c, made, x);
    return made;
}

WM__IN_LINE static value py_multiply(context *c, value a, value b) {
    if (are_naturals(a, b))
        return multiply_naturals(c, natural_of(a), natural_of(b));
    return is_whole(a) && is_whole(b)     ? multiply_wholes(c, a, b)
           : is_number(a) && is_number(b) ? py_real(real_of(c, a) * real_of(c, b))
           : is_whole(a)                  ? repeat(c, b, (int64_t)a.bits)
                                          : repeat(c, a, whole_of(c, b));
}

WM__OUT_OF_LINE static value py_store_all(context *c, value dict, value more) {
    walker::frame rest = {more};
    require(c, more.tag() == DICT);
#pragma unroll 1
    for (value key; (key = next_inside(&rest)).tag() != UNBOUND;) {
        const value item = next_inside(&rest);
        entry_for(c, dict, DICT, key)[1] = item;
    }
    return dict;
}

WM__OUT_OF_LINE static value combine_tables(context *c, char sign, value a, value b) {
    if (a.tag() != DICT)
        return combine_sets(c, sign, a, b);
    if (is_counter(a))
        return combine_counters(c, sign, a, b);
    require(c, sign == '|' && b.tag() == DICT && !object_of(a)->flavour && !object_of(b)->flavour);
    return py_store_all(c, py_copy(c, a), b);
}

WM__IN_LINE static value combine_bits(context *c, char sign, value a, value b, uint64_t bits) {
    if (is_big(a) || is_big(b))
        return combine_big_bits(c, sign, a, b);
    if (!is_whole(a) && !is_whole(b))
        return combine_tables(c, sign, a, b);
    require(c, is_whole(a) && is_whole(b));
    return {bits, 0, a.tag() == BOOL && b.tag() == BOOL ? BOOL : INT};
}

// clang-format off
WM__IN_LINE static value py_or(context *c, value a, value b) { return combine_bits(c, '|', a, b, a.bits | b.bits); }
WM__IN_LINE static value py_and(context *c, value a, value b) { return combine_bits(c, '&', a, b, a.bits & b.bits); }
WM__IN_LINE static value py_xor(context *c, value a, value b) { return combine_bits(c, '^', a, b, a.bits ^ b.bits); }
// clang-format on

WM__OUT_OF_LINE static value py_extend(context *c, value list, value more) {
    changed(c, list, LIST);
    push_all(c, list, more.tag() == LIST ? more : py_list(c, more));
    return py_none();
}

WM__OUT_OF_LINE static value add_to_container(context *c, value a, value b) {
    if (is_counter(a))
        return update_counter(c, '+', a, b);
    py_extend(c, a, b);
    return a;
}

WM__IN_LINE static value py_add_in_place(context *c, value a, value b) {
    return a.tag() == LIST || a.tag() == DICT ? add_to_container(c, a, b) : py_add(c, a, b);
}

WM__OUT_OF_LINE static value py_add_members(context *c, value set, value more) {
    changed(c, set, SET);
    cursor walk = py_start(c, more);
#pragma unroll 1
    for (value each; (each = py_advance(c, &walk)).tag() != UNBOUND;)
        py_add_member(c, set, each);
    return set;
}

WM__IN_LINE static value py_or_in_place(context *c, value a, value b) {
    if (is_counter(a))
        return update_counter(c, '|', a, b);
    if (a.tag() == DICT && object_of(a)->flavour != COUNTER)
        return py_store_all(c, a, b);
    return a.tag() == SET && b.tag() == SET ? py_add_members(c, a, b) : py_or(c, a, b);
}

// For the other operators with =, which change a list, a set or a Counter where it is.
WM__IN_LINE static value py_keep_in_place(context *c, value target, value operand, value result) {
    if (target.tag() < LIST || target.tag() > SET || operand.tag() == KEYS)
        return result;
    py_replace_contents(c, target, result);
    return target;
}

// ---- Comparisons ----

WM__OUT_OF_LINE static bool are_equal_tables(context *c, value a, value b) {
    require(c, object_of(a)->flavour != COUNTER || object_of(b)->flavour != COUNTER);
    return object_of(a)->count == object_of(b)->count && is_within(c, a, b);
}

WM__IN_LINE static value py_equal(context *c, value a, value b) {
    if (a.tag() == STR || b.tag() == STR)
        return py_boolean(a.tag() == b.tag() && are_same_bytes(a, b));
    if (is_whole(a) && is_whole(b))
        return py_boolean(a.bits == b.bits);
    if (is_number(a) && is_number(b))
        return py_boolean(comparable_real_of(c, a, b) == comparable_real_of(c, b, a));
    return py_boolean(is_table(a) && a.tag() == b.tag() ? are_equal_tables(c, a, b)
                                                        : !compare(c, a, b, false));
}

WM__OUT_OF_LINE static bool is_before(context *c, value a, value b, bool or_equal) {
    if (a.tag() == SET && b.tag() == SET)
        return object_of(a)->count < object_of(b)->count + or_equal && is_within(c, a, b);
    return compare(c, a, b, true) < or_equal;
}

WM__IN_LINE static value py_less(context *c, value a, value b, value or_equal) {
    if (is_whole(a) && is_whole(b))
        return py_boolean((int64_t)a.bits < (int64_t)b.bits || (or_equal.bits && a.bits == b.bits));
    if (!is_number(a) || !is_number(b))
        return py_boolean(is_before(c, a, b, or_equal.bits));
    const double x = comparable_real_of(c, a, b), y = comparable_real_of(c, b, a);
    return py_boolean(x < y || (or_equal.bits && x == y));
}

// Only CPython knows which equal numbers, texts and tuples are one object.
WM__IN_LINE static value py_is(context *c, value a, value b) {
    require(c, a.tag() != b.tag() || a.tag() <= BOOL || a.tag() == LIST || a.tag() == DICT);
    return py_boolean(a.tag() == b.tag() && a.bits == b.bits);
}

// The item's index, or -1.
WM__OUT_OF_LINE static value py_position(context *c, value items, value item) {
    int64_t index = 0;
    cursor walk = py_start(c, items);
#pragma unroll 1
    for (value each; (each = py_advance(c, &walk)).tag() != UNBOUND; index++)
        if (are_equal(c, each, item))
            return py_integer(index);
    return py_integer(-1);
}

WM__IN_LINE static value py_contains(context *c, value items, value item) {
    if (is_text(items))
        return py_boolean(find_bytes(bytes_of(items), bytes_like(c, items, item), false) >= 0);
    if (is_table(items) || items.tag() == KEYS)
        return py_boolean(find_in(c, items, item));
    require(c, items.tag() != ITEMS);
    return py_boolean((int64_t)py_position(c, items, item).bits >= 0);
}

// ---- Subscripts ----

WM__OUT_OF_LINE static value py_group(context *c, value match, value which);

WM__OUT_OF_LINE static value item_of_other(context *c, value x, value key) {
    uint32_t index;
    if (x.tag() == DICT || x.tag() == MATCH)
        return x.tag() == DICT ? look_up(c, x, key) : py_group(c, x, key);
    if (x.tag() == NONE)
        return raise(c, TYPE_ERROR);
    require(c, is_text(x));
    if (!resolve_index(c, key, length_of(c, x), &index))
        return py_none();
    cursor walk = {x, offset_of(c, x, index)};
    return advance_own(c, &walk);
}

WM__IN_LINE static value py_item(context *c, value x, value key) {
    uint32_t index;
    if (!is_sequence(x))
        return item_of_other(c, x, key);
    return resolve_index(c, key, object_of(x)->count, &index) ? py_at(x, index) : py_none();
}

WM__OUT_OF_LINE static value py_store(context *c, value x, value key, value item) {
    uint32_t index;
    if (x.tag() == DICT)
        entry_for(c, x, DICT, key)[1] = item;
    else if (resolve_index(c, key, changed(c, x, LIST)->count, &index))
        items_of(object_of(x))[index] = item;
    return py_none();
}

WM__OUT_OF_LINE static value py_delete(context *c, value x, value key) {
    const bool may_lack = x.tag() == DICT && object_of(x)->flavour == COUNTER;
    return py_pop(c, x, key, may_lack ? py_none() : py_unbound());
}

WM__OUT_OF_LINE static value py_slice(context *c, value x, value start, value stop, value step) {
    if (x.tag() == NONE)
        return raise(c, TYPE_ERROR);
    require(c, is_text(x) || is_sequence(x));
    const span part = span_of(c, (int64_t)py_len(c, x).bits, start, stop, step);
    return is_text(x) ? slice_text(c, x, part) : slice_sequence(c, x, part);
}

// Counter's `counts[key] += 1`, with one search.
WM__OUT_OF_LINE static value py_tally(context *c, value counts, value key, value amount) {
    value *entry = entry_for(c, counts, DICT, key);
    entry[1] = entry[1].tag() == UNBOUND ? amount : py_add(c, amount, entry[1]);
    return py_none();
}

} // namespace wm__py

#endif
