/* Dicts and sets, which keep their keys in the order of adding. */
#ifndef WM_JOB_PYTHON_TABLES_H
#define WM_JOB_PYTHON_TABLES_H

#include "objects.h"

namespace wm__py {

static inline uint32_t *hashes_of(const object *table) {
    return (uint32_t *)(items_of(table) + 2 * (size_t)table->capacity);
}

// Twice as many as the capacity. Each holds one more than an entry's index, or 0.
static inline uint32_t *slots_of(const object *table) {
    return hashes_of(table) + table->capacity;
}

static inline void add_slot(object *table, uint32_t entry, uint32_t hash) {
    uint32_t *slots = slots_of(table);
    hashes_of(table)[entry] = hash;
#pragma unroll 1
    while (slots[hash &= 2 * table->capacity - 1])
        hash++;
    slots[hash] = entry + 1;
}

WM__OUT_OF_LINE static void grow_table(context *c, object *table) {
    const value *old = items_of(table);
    const uint32_t *old_hashes = hashes_of(table), used = table->used;
    uint64_t capacity = 8;
    while (capacity < 2 * (uint64_t)table->count)
        capacity *= capacity < 2048 ? 4 : 2;
    value *items = (value *)allocate(c, capacity * (2 * sizeof(value) + 3 * sizeof(uint32_t)));
    table->distance = (int64_t)((uint64_t)items - (uint64_t)table);
    table->capacity = (uint32_t)capacity;
    table->used = 0;
    for (uint64_t i = 0, *slots = (uint64_t *)slots_of(table); i < capacity; i++)
        slots[i] = 0;
#pragma unroll 1
    for (size_t i = 0; i < used; i++) {
        if (old[2 * i].tag() == UNBOUND)
            continue;
        *items++ = old[2 * i];
        *items++ = old[2 * i + 1];
        add_slot(table, table->used++, old_hashes[i]);
    }
}

// A warp waits for each thread that grows a table alone, so those over half full grow with the
// first. Closing the gaps of removed entries would upset a walk, so that waits for a new key.
WM__IN_LINE static void grow_with_warp(context *c, object *table) {
    if (wm__any_here(table->count == table->capacity) && table->used == table->count &&
        2 * table->count > table->capacity)
        grow_table(c, table);
}

// The key's place among the items, or NULL. An entry that it `adds` has an UNBOUND value.
WM__OUT_OF_LINE static value *find_entry(context *c, object *table, value key, bool adds) {
    if (adds)
        grow_with_warp(c, table);
    const uint32_t hash = hash_of(c, key), mask = 2 * table->capacity - 1;
    const uint32_t *slots = slots_of(table), *hashes = hashes_of(table);
#pragma unroll 1
    for (uint32_t at = hash, slot; table->used && (slot = slots[at & mask]); at++) {
        value *entry = items_of(table) + 2 * (size_t)(slot - 1);
        if (hashes[slot - 1] == hash && entry->tag() != UNBOUND &&
            are_equal(c, load(table, *entry), key))
            return entry;
    }
    if (!adds)
        return nullptr;
    if (table->used == table->capacity)
        grow_table(c, table);
    value *entry = items_of(table) + 2 * (size_t)table->used;
    entry[0] = key;
    entry[1] = py_unbound();
    add_slot(table, table->used++, hash);
    table->count++;
    return entry;
}

static inline value *find_in(context *c, value table, value key) {
    return find_entry(c, object_of(table), key, false);
}

static inline value *entry_for(context *c, value table, uint32_t tag, value key) {
    return find_entry(c, changed(c, table, tag), key, true);
}

static inline void remove_entry(object *table, value *entry) {
    *entry = py_unbound();
    table->count--;
}

WM__OUT_OF_LINE static value py_add_member(context *c, value set, value member) {
    entry_for(c, set, SET, member)[1] = py_none();
    return py_none();
}

WM__OUT_OF_LINE static value py_copy(context *c, value x) {
    require(c, x.tag() >= TUPLE && x.tag() <= SET);
    const object *from = object_of(x);
    const value made = make(c, x.tag(), is_table(x) ? 0 : from->count);
    walker::frame rest = {x};
#pragma unroll 1
    for (value item; (item = next_inside(&rest)).tag() != UNBOUND;) {
        if (is_table(x))
            entry_for(c, made, x.tag(), item)[1] = x.tag() == DICT ? next_inside(&rest) : py_none();
        else
            push(c, made, item);
    }
    object_of(made)->flavour = from->flavour;
    object_of(made)->missing = load(from, from->missing);
    return made;
}

// What a defaultdict's factory would give: a value like its first, which must be shallow.
WM__OUT_OF_LINE static value make_missing(context *c, const object *table) {
    const value missing = load(table, table->missing);
    if (missing.tag() < TUPLE || table->is_constant)
        return missing;
    walker::frame rest = {py_copy(c, missing)};
#pragma unroll 1
    for (value item; (item = next_inside(&rest)).tag() != UNBOUND;)
        require(c, item.tag() < TUPLE);
    return rest.of;
}

WM__OUT_OF_LINE static value look_up(context *c, value dict, value key) {
    object *table = object_of(dict);
    const bool adds = table->flavour == DEFAULTING && !table->is_constant;
    value *entry = find_entry(c, table, key, adds);
    if (entry && entry[1].tag() == UNBOUND)
        entry[1] = make_missing(c, table);
    if (entry)
        return load(table, entry[1]);
    return table->flavour == COUNTER      ? py_integer(0)
           : table->flavour == DEFAULTING ? make_missing(c, table)
                                          : raise(c, KEY_ERROR);
}

static inline value py_table(context *c, value tag, value flavour, value missing) {
    const value made = make(c, (uint32_t)tag.bits, 0);
    require(c, missing.tag() < TUPLE || (missing.tag() <= SET && !object_of(missing)->is_constant));
    object_of(made)->flavour = (uint8_t)flavour.bits;
    object_of(made)->missing = missing;
    return made;
}

WM__OUT_OF_LINE static value py_get(context *c, value dict, value key, value otherwise) {
    if (dict.tag() == NONE)
        return raise(c, ATTRIBUTE_ERROR);
    require(c, dict.tag() == DICT);
    const value *entry = find_in(c, dict, key);
    return entry ? load(object_of(dict), entry[1]) : otherwise;
}

WM__OUT_OF_LINE static value py_setdefault(context *c, value dict, value key, value otherwise) {
    value *entry = entry_for(c, dict, DICT, key);
    return entry[1] = entry[1].tag() == UNBOUND ? otherwise : entry[1];
}

WM__OUT_OF_LINE static value py_discard(context *c, value set, value member) {
    object *table = changed(c, set, SET);
    if (value *entry = find_in(c, set, member))
        remove_entry(table, entry);
    return py_none();
}

// Whether `b` has all the keys of `a`, and as a dict their values too.
WM__OUT_OF_LINE static bool is_within(context *c, value a, value b) {
    walker::frame rest = {a};
#pragma unroll 1
    for (value key; (key = next_inside(&rest)).tag() != UNBOUND;) {
        const value *entry = find_in(c, b, key);
        if (!entry ||
            (a.tag() == DICT && !are_equal(c, next_inside(&rest), load(object_of(b), entry[1]))))
            return false;
    }
    return true;
}

// `sign` is one of | & - ^. In an intersection CPython keeps the members of the smaller set, which
// shows if one has 1 and the other 1.0.
WM__OUT_OF_LINE static value combine_sets(context *c, char sign, value a, value b) {
    const value made = make(c, SET, 0);
    const uint8_t flavour = a.tag() == SET ? object_of(a)->flavour : (uint8_t)PLAIN;
    const value sides[] = {a, b};
    require(c, (a.tag() == SET || a.tag() == KEYS) && (b.tag() == SET || b.tag() == KEYS));
#pragma unroll 1
    for (int side = 0; side < (sign == '|' || sign == '^' ? 2 : 1); side++) {
        walker::frame rest = {{sides[side].bits, 0, SET}};
#pragma unroll 1
        for (value member; (member = next_inside(&rest)).tag() != UNBOUND;) {
            const value *other = sign == '|' ? nullptr : find_in(c, sides[!side], member);
            require(c, !other || other->tag() == member.tag());
            if (!other != (sign == '&'))
                py_add_member(c, made, member);
        }
    }
    object_of(made)->flavour = flavour;
    return made;
}

} // namespace wm__py

#endif
