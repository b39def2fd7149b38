/* The memory of tuples, lists, dicts and sets; and comparing and hashing any values. */
#ifndef WM_JOB_PYTHON_OBJECTS_H
#define WM_JOB_PYTHON_OBJECTS_H

#include "big.h"

namespace wm__py {

enum : uint8_t { PLAIN, COUNTER, DEFAULTING, FROZEN_SET, RANGE };

// A dict or a set has two items for each entry, and then its hashes and slots. The key of a removed
// entry is UNBOUND. A constant's items have their addresses as distances from the object.
struct object {
    int64_t distance; // To the items.
    uint32_t count, used, capacity;
    uint8_t flavour;
    bool is_constant, is_of_record;
    value missing; // What a defaultdict copies.
};

WM__IN_LINE static object *object_of(value x) {
    return (object *)x.bits;
}

WM__IN_LINE static value *items_of(const object *all) {
    return (value *)((uint64_t)all + (uint64_t)all->distance);
}

WM__IN_LINE static value load(const object *all, value item) {
    item.bits += all->is_constant && item.tag() >= STR ? (uint64_t)all : 0;
    return item;
}

WM__IN_LINE static value py_at(value x, uint32_t index) {
    return load(object_of(x), items_of(object_of(x))[index]);
}

// A sequence has room for `capacity` items, and none yet.
WM__OUT_OF_LINE static value make(context *c, uint32_t tag, uint64_t capacity) {
    require(c, capacity <= INT32_MAX);
    object *made = (object *)allocate(c, sizeof(object) + capacity * sizeof(value));
    *made = {sizeof(object), 0, 0, (uint32_t)capacity};
    return {(uint64_t)made, 0, tag};
}

static inline object *changed(context *c, value x, uint32_t tag) {
    require(c, x.tag() == tag);
    object *all = object_of(x);
    require(c, !all->is_constant && all->flavour != FROZEN_SET);
    if (all->is_of_record)
        c->has_changed_record = true;
    return all;
}

WM__OUT_OF_LINE static void grow_list(context *c, object *list) {
    const uint64_t capacity = 2 * (uint64_t)list->capacity + 6;
    const bool is_latest =
        (char *)(items_of(list) + list->capacity) == c->next &&
        (capacity - list->capacity) * sizeof(value) <= (uint64_t)(c->end - c->next);
    if (is_latest)
        c->next = (char *)items_of(list);
    value *items = (value *)allocate(c, capacity * sizeof(value));
#pragma unroll 1
    for (uint32_t i = 0; !is_latest && i < list->count; i++)
        items[i] = items_of(list)[i];
    list->distance = (int64_t)((uint64_t)items - (uint64_t)list);
    list->capacity = (uint32_t)capacity;
}

static inline void push(context *c, value sequence, value item) {
    object *all = object_of(sequence);
    if (all->count == all->capacity)
        grow_list(c, all);
    items_of(all)[all->count++] = item;
}

template <class... Items> static inline value py_make(context *c, uint32_t tag, Items... items) {
    const value made = make(c, tag, sizeof...(items));
    value *next = (value *)(object_of(made) + 1);
    ((*next++ = items), ...);
    object_of(made)->count = sizeof...(items);
    return made;
}

// ---- Nested values, with no recursion, which would cost a GPU gigabytes of stack ----

struct walker {
    static constexpr int most = 10;
    struct frame {
        value of;
        uint32_t at, given;
    } stack[most];
    int depth = 0;

    frame &top() { return stack[depth - 1]; }
    void enter(context *c, value container) {
        require(c, depth < most && object_of(container)->flavour != RANGE);
        stack[depth++] = {container, 0, 0};
    }
};

// The next item, key or value of the innermost container; or UNBOUND.
WM__OUT_OF_LINE static value next_inside(walker::frame *top) {
    const object *all = object_of(top->of);
    const uint32_t end = is_table(top->of) ? 2 * all->used : all->count;
#pragma unroll 1
    while (top->at < end && items_of(all)[top->at].tag() == UNBOUND)
        top->at += 2;
    if (top->at >= end)
        return py_unbound();
    const value item = py_at(top->of, top->at);
    top->at += top->of.tag() == SET ? 2 : 1;
    top->given++;
    return item;
}

// ---- Comparing ----

WM__IN_LINE static bool are_same_bytes(value a, value b) {
    bool same = a.size() == b.size();
#pragma unroll 1
    for (uint32_t at = 0; same && at < a.size(); at += 8) {
        const uint32_t count = a.size() - at < 8 ? a.size() - at : 8;
        same = wm__load(bytes_of(a).data + at, count) == wm__load(bytes_of(b).data + at, count);
    }
    return same;
}

WM__IN_LINE static double exact_real_of(context *c, value x) {
    constexpr uint64_t most = 1ul << 53;
    require(c, x.tag() == FLOAT || x.bits + most <= 2 * most);
    return real_of(c, x);
}

// Beside an infinity, which is how a search for the least often starts, all ints are alike.
WM__IN_LINE static double comparable_real_of(context *c, value x, value other) {
    const bool is_other_infinite = other.tag() == FLOAT && other.bits << 1 == 0x7fful << 53;
    return is_integer(x) && is_other_infinite ? 0 : exact_real_of(c, x);
}

// In a container, a NaN equals itself only as the same object, which nothing here can tell.
static inline int compare_flat(context *c, value a, value b, bool orders) {
    if (is_whole(a) && is_whole(b))
        return ((int64_t)a.bits > (int64_t)b.bits) - ((int64_t)a.bits < (int64_t)b.bits);
    if (is_integer(a) && is_integer(b))
        return compare_with_big(a, b);
    if ((is_number(a) || is_big(a)) && (is_number(b) || is_big(b))) {
        const double x = comparable_real_of(c, a, b), y = comparable_real_of(c, b, a);
        require(c, !wm__libc::isnan(x) && !wm__libc::isnan(y));
        return (x > y) - (x < y);
    }
    if (a.tag() == b.tag() && is_text(a))
        return wm_compare(bytes_of(a), bytes_of(b));
    if (a.tag() == NONE && b.tag() == NONE)
        return 0;
    require(c, !orders && a.tag() != b.tag() && (a.tag() < KEYS || b.tag() < SET) &&
                   (b.tag() < KEYS || a.tag() < SET));
    return 1;
}

// Negative, zero or positive. Unless it `orders`, only zero has a meaning.
WM__OUT_OF_LINE static int compare(context *c, value a, value b, bool orders) {
    walker left, right;
    require(c, !orders || a.tag() != NONE);
#pragma unroll 1
    for (;;) {
        if (a.tag() == b.tag() && is_sequence(a)) {
            left.enter(c, a);
            right.enter(c, b);
        } else if (const int order = compare_flat(c, a, b, orders)) {
            return order;
        }
#pragma unroll 1
        for (a = b = py_unbound(); a.tag() == UNBOUND && b.tag() == UNBOUND;) {
            if (!left.depth)
                return 0;
            a = next_inside(&left.top());
            b = next_inside(&right.top());
            left.depth = right.depth -= a.tag() == UNBOUND;
        }
        if (a.tag() == UNBOUND || b.tag() == UNBOUND)
            return a.tag() == UNBOUND ? -1 : 1;
    }
}

static inline bool are_equal(context *c, value a, value b) {
    return a.tag() == STR && b.tag() == STR ? are_same_bytes(a, b) : !compare(c, a, b, false);
}

// ---- Hashing, which constants.py does in the same way ----

WM__IN_LINE static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

WM__IN_LINE static uint64_t mix_text(uint64_t hash, value text) {
    hash = mix(hash, text.size());
    wm__each_word(bytes_of(text), [&](uint64_t word, uint32_t) { hash = mix(hash, word); });
    return hash;
}

// Equal numbers are equal as doubles.
static inline uint64_t mix_number(context *c, uint64_t hash, value x) {
    const double near = is_big(x) ? near_real_of(natural_of(x)) : real_of(c, x) + 0.0;
    return mix(mix(hash, py_real(near).bits), 0);
}

WM__OUT_OF_LINE static uint32_t hash_any(context *c, value key) {
    uint64_t hash = 0;
    walker inside;
#pragma unroll 1
    do {
        if (key.tag() == TUPLE)
            inside.enter(c, key);
        else if (is_text(key))
            hash = mix_text(hash, key);
        else if (key.tag() != NONE)
            hash = mix_number(c, hash, key);
#pragma unroll 1
        while (inside.depth && (key = next_inside(&inside.top())).tag() == UNBOUND)
            inside.depth--;
    } while (inside.depth);
    return (uint32_t)hash;
}

static inline uint32_t hash_of(context *c, value key) {
    return key.tag() == STR ? (uint32_t)mix_text(0, key) : hash_any(c, key);
}

} // namespace wm__py

#endif
