/* Folds a map's log into a hash table that every thread of a device shares.
 *
 * Each block first folds into a small cache of its own, so hot keys do not meet in the table. A key
 * whose slot there is still fought over spreads to more slots. That is harmless: equal keys from
 * different tables have to be combined after sorting anyway. */
#ifndef WM_JOB_FOLD_H
#define WM_JOB_FOLD_H

#include "pairs.h"

constexpr bool wm__folds = WM__FIELDS.combine.set && wm__this_stage != WM__MAP_ONLY;
constexpr wm__builtin wm__builtin_combine = WM__FIELDS.combine.builtin;
constexpr uint32_t wm__slot_bytes = sizeof(wm__slot) + (wm__value_bytes + 7) / 8 * 8;
constexpr uint32_t wm__cache_slots = wm__folds ? wm__cache_bytes / wm__slot_bytes : 1;
// A GPU's atomic sum of floats drops the tiniest, which that of doubles does not.
constexpr unsigned wm__atomic_contents =
    WM__HAS_WIDE_INTEGER | (wm__builtin_combine == wm_sum ? WM__HAS_DOUBLE : 0u);
// Beyond a few numbers, one lock is cheaper than an atomic for each.
constexpr bool wm__combines_atomically = wm__builtin_combine != wm__own_combine &&
                                         !(wm__contents<wm__value>() & ~wm__atomic_contents) &&
                                         wm__value_bytes <= 32;

// See wm__carries. `place` tells the fields of a value apart.
WM__OUT_OF_LINE static void wm__note_carry(uint64_t *carries, wm__slot key, uint64_t place,
                                           bool is_downward) {
    const uint64_t both[] = {wm__hash_key(wm__slot_key(&key), key.key_bytes), place};
    const uint64_t hash = wm__hash_key(both, sizeof both) | 1;
    wm__atomic_add<true>(carries, is_downward ? 0 - hash : hash);
}

// For `added` having been added to a leaf of `value` that held `before`.
template <class Value, class Leaf>
static inline void wm__check_sum(wm__carries *carries, const wm__slot &key, const Value *value,
                                 const Leaf &leaf, Leaf before, Leaf added) {
    if constexpr (wm__is_signed<Leaf>()) {
        const Leaf sum = (Leaf)((uint64_t)before + (uint64_t)added);
        constexpr int width = (sizeof(Leaf) > 1) + (sizeof(Leaf) > 2) + (sizeof(Leaf) > 4);
        if ((((int64_t)before ^ (int64_t)sum) & ((int64_t)added ^ (int64_t)sum)) < 0)
            wm__note_carry(&carries->of_width[width], key,
                           (const char *)&leaf - (const char *)value, (int64_t)added < 0);
    }
}

template <class Value>
static inline void wm__combine_values(wm__carries *carries, const wm__slot &key, Value *into,
                                      const Value *from) {
    if constexpr (!wm__folds) {
    } else if constexpr (wm__builtin_combine == wm__own_combine) {
        constexpr auto combine = WM__FIELDS.combine.call;
        combine(into, from);
    } else {
        // A char array is one text to wm_min and wm_max.
        wm__each_leaf<wm__builtin_combine != wm_sum>(*into, [&](auto &leaf) {
            using Leaf = wm__plain<decltype(leaf)>;
            const Leaf &other = wm__twin(*into, leaf, *from);
            if constexpr (wm__builtin_combine == wm_sum && wm__is_float<Leaf>) {
                leaf += other;
            } else if constexpr (wm__builtin_combine == wm_sum) {
                wm__check_sum(carries, key, into, leaf, leaf, other);
                leaf = (Leaf)((uint64_t)leaf + (uint64_t)other);
            } else if (wm__builtin_combine == wm_min ? wm__sorts_before(other, leaf)
                                                     : wm__sorts_before(leaf, other)) {
                wm__assign(leaf, other);
            }
        });
    }
}

static inline wm__value *wm__slot_value(const wm__slot *slot) {
    return (wm__value *)(slot + 1);
}

static inline uint32_t wm__slot_state(uint64_t hash) {
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return (uint32_t)(hash >> 32) >> 2 << 2 | WM__SLOT_USED;
}

WM__OUT_OF_LINE static bool wm__same_long_key(const uint64_t *a, const uint64_t *b,
                                              uint64_t words) {
    return wm__same_words(a, b, words) == words;
}

static inline bool wm__same_key(const wm__slot *slot, const wm__slot &entry) {
    if (slot->key_bytes != entry.key_bytes || slot->key[0] != entry.key[0])
        return false;
    if (entry.key_bytes <= WM__INLINE_KEY_BYTES)
        return slot->key[1] == entry.key[1];
    const uint64_t rest = wm__words(entry.key_bytes) - 1;
    const uint64_t *held = (const uint64_t *)slot->key[1] + 1,
                   *sought = (const uint64_t *)entry.key[1] + 1;
    if (entry.key_bytes >= WM__LONG_KEY_BYTES)
        return wm__same_long_key(held, sought, rest);
#pragma unroll 1
    for (uint64_t i = 0; i < rest; i++)
        if (held[i] != sought[i])
            return false;
    return true;
}

enum wm__probe { WM__OTHER_KEY, WM__SAME_KEY, WM__FILLED };

// Puts the entry in the slot if that is empty. `keep_key` gives the key[1] to store.
template <bool Shared, class KeepKey>
static inline wm__probe wm__try_slot(wm__slot *slot, const wm__slot &entry, const wm__value *value,
                                     KeepKey keep_key) {
    uint32_t seen;
    while ((seen = wm__acquire<Shared>(&slot->state)) <= WM__SLOT_FILLING) {
        if (seen == WM__SLOT_EMPTY &&
            wm__swap_if<Shared>(&slot->state, seen, (uint32_t)WM__SLOT_FILLING)) {
            slot->key_bytes = entry.key_bytes;
            slot->key[0] = entry.key[0], slot->key[1] = keep_key();
            wm__write_value((uint64_t *)(slot + 1), *value);
            wm__release<Shared>(&slot->state, entry.state);
            return WM__FILLED;
        }
    }
    bool same = (seen & ~(uint32_t)WM__SLOT_LOCKED) == entry.state && wm__same_key(slot, entry);
    return same ? WM__SAME_KEY : WM__OTHER_KEY;
}

// False if another thread holds the slot.
template <bool Shared, class Value>
static inline bool wm__try_combine(const wm__fold_args *args, wm__slot *slot, const wm__slot &entry,
                                   const Value *value) {
    const uint32_t state = entry.state;
    wm__carries *carries = &args->outcome->carries;
    Value *held = wm__slot_value(slot);
    if constexpr (wm__combines_atomically) {
        wm__each_leaf(*held, [&](auto &leaf) {
            const auto &other = wm__twin(*held, leaf, *value);
            if constexpr (wm__builtin_combine != wm_sum)
                wm__atomic_keep<Shared, wm__builtin_combine == wm_max>(&leaf, other);
            else if constexpr (wm__is_float<wm__plain<decltype(leaf)>>)
                wm__atomic_add<Shared>(&leaf, other);
            else
                wm__check_sum(carries, entry, held, leaf, wm__atomic_add<Shared>(&leaf, other),
                              other);
        });
    } else {
        if (!wm__swap_if<Shared>(&slot->state, state, state | WM__SLOT_LOCKED))
            return false;
        wm__combine_values(carries, entry, held, value);
        wm__release<Shared>(&slot->state, state);
    }
    return true;
}

// A thread that copied a long key alone would hold up its launch. So the warp copies each one
// before it is known to be new, and the room of one that is not lies waste until the table is
// drained.
static inline bool wm__is_kept_early(const wm__slot &entry) {
    return wm__on_gpu && entry.key_bytes >= WM__LONG_KEY_BYTES;
}

// The whole warp calls this.
static inline void wm__keep_long_keys(const wm__fold_args *args, wm__slot *entry, bool is_wanted) {
    const uint64_t words = is_wanted && wm__is_kept_early(*entry) ? wm__words(entry->key_bytes) : 0;
    if (!wm__any_in_warp(words))
        return;
    uint64_t *kept =
        words ? args->key_store + wm__atomic_add<false>(&args->outcome->key_words, words) : nullptr;
    wm__copy_in_warp(kept, (const uint64_t *)entry->key[1], words);
    entry->key[1] = words ? (uint64_t)kept : entry->key[1];
    // Each huge key gets a slot of its own, and meets its equals after sorting.
    if (8 * words >= WM__HUGE_KEY_BYTES)
        entry->state = wm__slot_state((uint64_t)kept * 0x9e3779b97f4a7c15);
}

// True if the entry took a new slot. The engine has made sure that there is one.
static inline bool wm__fold_into_table(const wm__fold_args *args, wm__slot entry,
                                       const wm__value *value) {
    auto keep_key = [&] {
        if (entry.key_bytes <= WM__INLINE_KEY_BYTES || wm__is_kept_early(entry))
            return entry.key[1];
        uint64_t words = wm__words(entry.key_bytes);
        uint64_t *kept = args->key_store + wm__claim(&args->outcome->key_words, words);
#pragma unroll 1
        for (uint64_t i = 0; i < words; i++)
            kept[i] = ((const uint64_t *)entry.key[1])[i];
        return (uint64_t)kept;
    };
    const uint32_t home = entry.state;
    for (uint32_t probe = 0, refusals = 0;;) {
        wm__slot *slot = wm__table_slot(&args->table, entry.state, probe++);
        wm__probe found = wm__try_slot<true>(slot, entry, value, keep_key);
        if (found == WM__OTHER_KEY)
            continue;
        if (found == WM__FILLED || wm__try_combine<true>(args, slot, entry, value))
            return found == WM__FILLED;
        // Every fourth refusal doubles the slots to choose from, up to 64.
        refusals++, probe = 0;
        uint32_t choices = 1u << (refusals < 24 ? refusals / 4 : 6);
        uint64_t thread = (uint64_t)args->outcome + wm__block_index() * wm__block_threads() +
                          wm__thread_in_block();
        uint32_t choice = (wm__slot_state(thread + ((uint64_t)refusals << 48)) >> 8) % choices;
        entry.state = choice ? wm__slot_state((uint64_t)choice << 32 | home) : home;
    }
}

// First come, first served: the hot keys are sure to come early. `*found` is the key's slot.
static inline wm__probe wm__try_cache(char *cache, const wm__slot &entry, const wm__value *value,
                                      uint32_t *found) {
    uint32_t index = (uint32_t)((uint64_t)entry.state * wm__cache_slots >> 32);
    wm__probe probe = WM__OTHER_KEY;
#pragma unroll 1
    for (int i = 0; i < wm__cache_probes && probe == WM__OTHER_KEY; i++) {
        *found = index;
        probe = wm__try_slot<false>(wm__slot_at(cache, wm__slot_bytes, index), entry, value,
                                    [&] { return entry.key[1]; });
        index = index + 1 < wm__cache_slots ? index + 1 : 0;
    }
    return probe;
}

// The entries that a thread sends to the table. The CPU holds back a few while their slots are
// fetched; a GPU has other threads to run meanwhile.
struct wm__table_queue {
    static constexpr uint32_t held_back = wm__on_gpu ? 0 : 15, places = held_back + 1;
    const wm__fold_args *args;
    uint32_t sent, new_slots;
    wm__slot entries[places];
    wm__value values[places];

    void fold(uint32_t number) {
        new_slots += wm__fold_into_table(args, entries[number % places], &values[number % places]);
    }

    void send(const wm__slot &entry, const wm__value &value) {
        wm__prefetch_to_write(wm__table_slot(&args->table, entry.state, 0));
        entries[sent % places] = entry;
        wm__copy_field(values[sent % places], value);
        if (sent++ >= held_back)
            fold(sent - places);
    }

    void flush() {
        for (uint32_t left = sent > held_back ? held_back : sent; left; left--)
            fold(sent - left);
    }
};

static inline void wm__copy_slot(wm__slot *to, const wm__slot *from) {
    for (uint32_t i = 0; i < wm__slot_bytes / 8; i++)
        ((uint64_t *)to)[i] = ((const uint64_t *)from)[i];
}

// False if the key is not in the table, and that has no room.
static inline bool wm__fold_privately(const wm__fold_args *args, const wm__table &table,
                                      const wm__slot &entry) {
    for (uint32_t probe = 0;; probe++) {
        wm__slot *slot = wm__table_slot(&table, entry.state, probe);
        if (slot->state == entry.state && wm__same_key(slot, entry)) {
            wm__combine_values(&args->outcome->carries, entry, wm__slot_value(slot),
                               wm__slot_value(&entry));
            return true;
        }
        if (slot->state != WM__SLOT_EMPTY)
            continue;
        if (args->outcome->new_private_slots == args->private_room)
            return false;
        args->outcome->new_private_slots++;
        wm__copy_slot(slot, &entry);
        return true;
    }
}

// On the CPU, before the rest: takes what it can, and moves the other entries to the start of the
// log. Returns their number.
template <bool Folds = wm__folds>
static inline uint64_t wm__fold_into_private_table(const wm__fold_args *args, uint64_t count) {
    constexpr uint64_t prefetch_distance = 24;
    const wm__table table = {args->private_table.slots, wm__slot_bytes, args->private_table.bits};
    uint64_t sent = 0;
    if constexpr (Folds) {
        auto logged = [&](uint64_t i) { return wm__slot_at(args->entries, wm__slot_bytes, i); };
        for (uint64_t i = 0; i < count; i++) {
            if (i + prefetch_distance < count) {
                const char *slot =
                    (const char *)wm__table_slot(&table, logged(i + prefetch_distance)->state, 0);
                wm__prefetch(slot);
                wm__prefetch(slot + 64);
            }
            if (logged(i)->key_bytes > WM__INLINE_KEY_BYTES ||
                !wm__fold_privately(args, table, *logged(i)))
                wm__copy_slot(logged(sent++), logged(i));
        }
    }
    return args->outcome->sent = sent;
}

// Every thread of every block calls this.
template <bool Folds = wm__folds>
static inline void wm__fold_entries(const wm__fold_args *args, uint64_t count, char *cache) {
    if constexpr (Folds) {
        auto cached = [&](uint32_t index) { return wm__slot_at(cache, wm__slot_bytes, index); };
        auto logged = [&](uint64_t i) { return wm__slot_at(args->entries, wm__slot_bytes, i); };
        for (uint32_t i = wm__thread_in_block(); i < wm__cache_slots; i += wm__block_threads())
            cached(i)->state = WM__SLOT_EMPTY;
        wm__sync_block();

        wm__table_queue table = {args};
        for (uint64_t row = (uint64_t)wm__block_index() * wm__block_threads(); row < count;
             row += (uint64_t)wm__blocks() * wm__block_threads()) {
            uint64_t i = row + wm__thread_in_block();
            const wm__slot *source = logged(i < count ? i : row);
            wm__slot entry = *source;
            wm__keep_long_keys(args, &entry, i < count);
            wm__value value;
            wm__copy_field(value, *wm__slot_value(source));
            // Threads past the end get labels that no state has, so they are nobody's peers.
            if (!wm__lead_peers(
                    i < count ? entry.state : wm__thread_in_block() * 4, entry,
                    [&](const wm__slot &other) { return wm__same_key(&other, entry); }, &value,
                    [&](wm__value *into, const wm__value *from) {
                        wm__combine_values(&args->outcome->carries, entry, into, from);
                    }) ||
                i >= count)
                continue;
            uint32_t index;
            wm__probe probe = wm__try_cache(cache, entry, &value, &index);
            if (probe == WM__OTHER_KEY)
                table.send(entry, value);
            else if (probe == WM__SAME_KEY)
                while (!wm__try_combine<false>(args, cached(index), entry, &value)) {
                }
        }

        wm__sync_block();
        for (uint32_t i = wm__thread_in_block(); i < wm__cache_slots; i += wm__block_threads())
            if (cached(i)->state != WM__SLOT_EMPTY)
                table.send(*cached(i), *wm__slot_value(cached(i)));
        table.flush();
        if (table.new_slots)
            wm__atomic_add<false>(&args->outcome->new_slots, (uint64_t)table.new_slots);
    }
}

static inline void wm__combine_group(const wm__combine_args *args, uint32_t group) {
    const wm__item *item = args->items + args->groups[group];
    const wm__item *end = args->items + args->groups[group + 1];
    args->combined[group] = *item;
    wm__value *into = (wm__value *)wm__pair_value(item->pair);
    const uint32_t key_bytes = item->pair->key_bytes;
    const uint64_t *words = wm__pair_key(item->pair);
    const wm__slot key = {0,
                          key_bytes,
                          {key_bytes ? words[0] : 0, key_bytes > WM__INLINE_KEY_BYTES
                                                         ? (uint64_t)words
                                                     : key_bytes > 8 ? words[1]
                                                                     : 0}};
#pragma unroll 1
    while (++item < end)
        wm__combine_values(args->carries, key, into, (const wm__value *)wm__pair_value(item->pair));
}

#endif
