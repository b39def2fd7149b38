/* Reads the pairs of an earlier job: as map's records, or as side data. */
#ifndef WM_JOB_DATASETS_H
#define WM_JOB_DATASETS_H

#include "task.h"

template <class Key> static inline uint64_t wm__plain_key_bytes(const Key &key) {
    return wm__measure([&](wm__sink *sink) { wm__put_key<false>(sink, key); });
}

// Where all pairs have one size, finding one takes no offset of its own from memory.
template <class Key, class Value>
static inline const wm__pair *wm__find_pair(const wm__batch_view *pairs, uint64_t index) {
    if constexpr (wm__is_fixed_key<Key> && wm__is_fixed<Value>)
        return (const wm__pair *)((const char *)wm__batch_pair(pairs, 0) +
                                  index * wm__pair_bytes(wm__plain_key_bytes(Key{}),
                                                         wm__size_of<Value>));
    else
        return wm__batch_pair(pairs, index);
}

template <class Key, class Value>
static inline void wm__read_whole_pair(const wm__pair *pair, Key *key, Value *value) {
    if (key)
        wm__read_key<false>(pair, false, key);
    uint64_t key_bytes = wm__is_fixed_key<Key> ? wm__plain_key_bytes(Key{}) : pair->key_bytes;
    if (value)
        wm__read_value(wm__pair_key(pair) + wm__words(key_bytes), value);
}

template <class Key, class Value>
static inline void wm__read_pair(const wm__batch_view *pairs, uint64_t index, Key *key,
                                 Value *value) {
    wm__read_whole_pair(wm__find_pair<Key, Value>(pairs, index), key, value);
}

template <class Side> static uint64_t wm_side_count(wm_task *task, Side) {
    return task->args->lookups[Side::index].pairs.count;
}

template <class Side>
static inline bool wm_side_at(wm_task *task, Side side, uint64_t index, typename Side::key *key,
                              typename Side::value *value) {
    if (index >= wm_side_count(task, side))
        return false;
    wm__read_pair(&task->args->lookups[Side::index].pairs, index, key, value);
    return true;
}

template <class Side>
static inline int64_t wm_side_find(wm_task *task, Side, const typename Side::key &key) {
    using Key = typename Side::key;
    const wm__lookup_table *table = &task->args->lookups[Side::index];
    if constexpr (!wm__contents<Key>())
        return table->pairs.count ? 0 : -1;
    uint64_t bytes = wm__plain_key_bytes(key),
             near[wm__is_fixed_key<Key> ? sizeof key / 8 + 1 : 16];
    uint64_t *words = bytes <= sizeof near ? near : wm__allocate(task, bytes, WM__FOR_SCRATCH);
    wm__write_to(words, [&](wm__sink *sink) { wm__put_key<false>(sink, key); });
    uint64_t hash = wm__hash_key(words, bytes);
#pragma unroll 1
    for (uint64_t at = hash, slot; (slot = table->slots[at & table->slot_mask]); at++) {
        uint64_t index = wm__index_in_slot(slot);
        if ((slot ^ hash) >> WM__LOOKUP_INDEX_BITS == 0 &&
            wm__has_key(wm__find_pair<Key, typename Side::value>(&table->pairs, index), words,
                        bytes))
            return (int64_t)index;
    }
    return -1;
}

template <class Side>
static inline bool wm_lookup(wm_task *task, Side side, const typename Side::key &key,
                             typename Side::value *value) {
    return wm_side_at(task, side, (uint64_t)wm_side_find(task, side, key), nullptr, value);
}

#endif
