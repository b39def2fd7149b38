/* Walking any container, and what lists and tuples can do. */
#ifndef WM_JOB_PYTHON_SEQUENCES_H
#define WM_JOB_PYTHON_SEQUENCES_H

#include "characters.h"
#include "tables.h"

namespace wm__py {

struct cursor {
    value source;
    uint32_t at;
};

// A table's source remembers its entries, since CPython refuses a change of their number.
WM__IN_LINE static cursor py_start(context *c, value source) {
    require(c, is_text(source) || (source.tag() >= TUPLE && source.tag() <= ITEMS) ||
                   source.tag() == ITERATOR);
    if (source.tag() >= DICT && source.tag() <= ITEMS)
        source = {source.bits, 2 * object_of(source)->used - object_of(source)->count,
                  source.tag()};
    return {source, 0};
}

// A pointer to the caller's place would keep that out of its registers, so it goes by c->resume.
WM__OUT_OF_LINE static value advance_table(context *c, value source, uint32_t at) {
    const object *table = object_of(source);
    require(c, source.size() == 2 * table->used - table->count);
#pragma unroll 1
    while (at < table->used && items_of(table)[2 * (size_t)at].tag() == UNBOUND)
        at++;
    c->resume = at + 1;
    if (at >= table->used)
        return py_unbound();
    const value first = py_at(source, 2 * at + (source.tag() == VALUES));
    return source.tag() == ITEMS ? py_make(c, TUPLE, first, py_at(source, 2 * at + 1)) : first;
}

WM__IN_LINE static value advance_own(context *c, cursor *walk) {
    const value source = walk->source;
    if (is_sequence(source))
        return walk->at < object_of(source)->count ? py_at(source, walk->at++) : py_unbound();
    if (!is_text(source)) {
        const value item = advance_table(c, source, walk->at);
        walk->at = c->resume;
        return item;
    }
    if (walk->at == source.size())
        return py_unbound();
    const character found = character_at(source, walk->at);
    walk->at += found.bytes;
    if (source.tag() == BYTES)
        return py_integer(found.code);
    return {source.bits + walk->at - found.bytes, found.bytes, STR, found.bytes == 1};
}

// An iterator is a cursor in memory, and stays at its end.
WM__OUT_OF_LINE static value advance_iterator(context *c, value iterator) {
    cursor *walk = (cursor *)iterator.bits;
    const value item = walk->source.tag() == UNBOUND ? py_unbound() : advance_own(c, walk);
    if (item.tag() == UNBOUND)
        walk->source = item;
    return item;
}

// UNBOUND after the last.
WM__IN_LINE static value py_advance(context *c, cursor *walk) {
    return walk->source.tag() == ITERATOR ? advance_iterator(c, walk->source)
                                          : advance_own(c, walk);
}

WM__OUT_OF_LINE static value py_iter(context *c, value source) {
    if (source.tag() == ITERATOR)
        return source;
    cursor *walk = (cursor *)allocate(c, sizeof(cursor));
    *walk = py_start(c, source);
    return {(uint64_t)walk, 0, ITERATOR};
}

WM__OUT_OF_LINE static value py_next(context *c, value iterator, value otherwise) {
    require(c, iterator.tag() == ITERATOR);
    const value item = advance_iterator(c, iterator);
    return item.tag() != UNBOUND        ? item
           : otherwise.tag() != UNBOUND ? otherwise
                                        : raise(c, STOP_ITERATION);
}

WM__IN_LINE static bool has_object(value x) {
    return x.tag() >= TUPLE && x.tag() <= ITEMS;
}

WM__OUT_OF_LINE static value py_list(context *c, value source) {
    const value list = make(c, LIST, has_object(source) ? object_of(source)->count : 0);
    cursor walk = py_start(c, source);
#pragma unroll 1
    for (value item; (item = py_advance(c, &walk)).tag() != UNBOUND;)
        push(c, list, item);
    return list;
}

// Of a container that nothing else has.
static inline value py_recast(context *, value made, value tag, value flavour) {
    object_of(made)->flavour = (uint8_t)flavour.bits;
    return {made.bits, 0, (uint32_t)tag.bits};
}

static inline value py_view(context *c, value dict, value tag) {
    require(c, dict.tag() == DICT);
    return {dict.bits, 0, (uint32_t)tag.bits};
}

// For an assignment to `count` names, or with a starred one to at least so many.
WM__OUT_OF_LINE static value py_unpack(context *c, value source, value count, value is_starred) {
    if (source.tag() == NONE)
        return raise(c, TYPE_ERROR);
    const value items = is_sequence(source) && !is_starred.bits ? source : py_list(c, source);
    const uint32_t found = object_of(items)->count;
    require(c, source.tag() != ITERATOR || is_starred.bits || found <= count.bits + 1);
    return found == count.bits || (is_starred.bits && found > count.bits) ? items
                                                                          : raise(c, VALUE_ERROR);
}

// ---- Slices ----

struct span {
    int64_t start, step, count;
};

static inline int64_t clamp_index(context *c, value given, int64_t length, int64_t otherwise,
                                  int64_t least) {
    if (given.tag() == NONE)
        return otherwise;
    const int64_t index = whole_of(c, given) + ((int64_t)given.bits < 0 ? length : 0);
    return index < least ? least : index > length + least ? length + least : index;
}

WM__OUT_OF_LINE static span span_of(context *c, int64_t length, value start, value stop,
                                    value given_step) {
    const int64_t step = given_step.tag() == NONE ? 1 : whole_of(c, given_step),
                  least = -(step < 0);
    require(c, step && step > -INT32_MAX && step < INT32_MAX);
    const int64_t from = clamp_index(c, start, length, step < 0 ? length - 1 : 0, least);
    const int64_t to = clamp_index(c, stop, length, step < 0 ? -1 : length, least);
    const int64_t count = step == 1 ? to - from : (to - from + step - (step < 0 ? -1 : 1)) / step;
    return {from, step, count > 0 ? count : 0};
}

WM__OUT_OF_LINE static value slice_sequence(context *c, value x, span part) {
    const value made = make(c, x.tag(), part.count);
    object_of(made)->flavour = object_of(x)->flavour;
#pragma unroll 1
    for (int64_t i = 0; i < part.count; i++)
        push(c, made, py_at(x, (uint32_t)(part.start + i * part.step)));
    return made;
}

// ---- Changing a list ----

static inline value py_append(context *c, value list, value item) {
    changed(c, list, LIST);
    push(c, list, item);
    return py_none();
}

WM__OUT_OF_LINE static void push_all(context *c, value to, value from) {
    require(c, object_of(from)->flavour != RANGE);
#pragma unroll 1
    for (uint32_t i = 0, count = object_of(from)->count; i < count; i++)
        push(c, to, py_at(from, i));
}

WM__OUT_OF_LINE static value py_insert(context *c, value list, value index, value item) {
    object *all = changed(c, list, LIST);
    const int64_t at = clamp_index(c, py_integer(whole_of(c, index)), all->count, 0, 0);
    push(c, list, item);
#pragma unroll 1
    for (int64_t i = all->count - 1; i > at; i--)
        items_of(all)[i] = items_of(all)[i - 1];
    items_of(all)[at] = item;
    return py_none();
}

// False after an IndexError.
WM__IN_LINE static bool resolve_index(context *c, value index, uint32_t length, uint32_t *at) {
    const uint64_t place = whole_of(c, index) + ((int64_t)index.bits < 0 ? length : 0);
    *at = (uint32_t)place;
    if (place >= length)
        raise(c, INDEX_ERROR);
    return place < length;
}

// Of a list or a dict. An argument that was left out is UNBOUND.
WM__OUT_OF_LINE static value py_pop(context *c, value x, value key, value otherwise) {
    object *all = changed(c, x, x.tag() == DICT ? DICT : LIST);
    if (x.tag() == DICT) {
        value *entry = find_in(c, x, py_bound(c, key));
        if (entry)
            remove_entry(all, entry);
        return entry ? entry[1] : otherwise.tag() != UNBOUND ? otherwise : raise(c, KEY_ERROR);
    }
    uint32_t at;
    require(c, otherwise.tag() == UNBOUND);
    if (!resolve_index(c, key.tag() == UNBOUND ? py_integer(-1) : key, all->count, &at))
        return py_none();
    const value item = items_of(all)[at];
#pragma unroll 1
    for (all->count--; at < all->count; at++)
        items_of(all)[at] = items_of(all)[at + 1];
    return item;
}

// Gives `x` the contents of a container that nothing else has.
WM__OUT_OF_LINE static value py_replace_contents(context *c, value x, value made) {
    object *all = changed(c, x, made.tag());
    const object *from = object_of(made);
    all->distance = (int64_t)((uint64_t)items_of(from) - x.bits);
    all->count = from->count;
    all->used = from->used;
    all->capacity = from->capacity;
    return py_none();
}

WM__OUT_OF_LINE static value py_clear(context *c, value x) {
    require(c, x.tag() == LIST || is_table(x));
    return py_replace_contents(c, x, make(c, x.tag(), 0));
}

// As `compare`, with the usual keys in line.
WM__IN_LINE static int order_of(context *c, value a, value b) {
    return a.tag() == INT && b.tag() == INT ? compare_flat(c, a, b, true) : compare(c, a, b, true);
}

// A new list of the items, by a stable merge sort of their keys.
WM__OUT_OF_LINE static value py_sort(context *c, value items, value keys, value reverse) {
    const uint32_t count = object_of(items)->count;
    const value *all = items_of(object_of(keys));
    const int direction = whole_of(c, reverse) ? -1 : 1;
    uint32_t *from = (uint32_t *)allocate(c, 8 * (uint64_t)count), *to = from + count;
    for (uint32_t i = 0; i < count; i++)
        from[i] = i;
#pragma unroll 1
    for (uint32_t width = 1; width < count; width *= 2) {
        uint32_t left = 0, middle = 0, right = 0, end = 0;
#pragma unroll 1
        for (uint32_t i = 0; i < count; i++) {
            if (i == end) {
                left = i;
                right = middle = count - i > width ? i + width : count;
                end = count - middle > width ? middle + width : count;
            }
            const bool takes_right =
                left == middle ||
                (right < end && direction * order_of(c, all[from[right]], all[from[left]]) < 0);
            to[i] = from[takes_right ? right++ : left++];
        }
        uint32_t *const merged = to;
        to = from;
        from = merged;
    }
    const value sorted = make(c, LIST, count);
#pragma unroll 1
    for (uint32_t i = 0; i < count; i++)
        push(c, sorted, py_at(items, from[i]));
    return sorted;
}

} // namespace wm__py

#endif
