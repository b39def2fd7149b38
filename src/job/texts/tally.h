/* job_text.h's tally. It has two slots for each entry, which hold one more than its index. */
#ifndef WM_JOB_TEXTS_TALLY_H
#define WM_JOB_TEXTS_TALLY_H

#include "task.h"

struct wm__tallied {
    const char *key;
    uint32_t key_bytes, hash;
    int64_t count;
};

static inline bool wm__is_tallied_as(const wm__tallied &entry, wm_bytes key, uint32_t hash) {
    bool is_same = entry.hash == hash && entry.key_bytes == key.size;
#pragma unroll 1
    for (size_t at = 0; is_same && at < key.size; at += 8) {
        const size_t count = key.size - at < 8 ? key.size - at : 8;
        is_same = wm__load(entry.key + at, count) == wm__load(key.data + at, count);
    }
    return is_same;
}

// The key's slot, or the empty one that it would get.
static inline uint32_t *wm__tally_slot(const wm_tally *tally, wm_bytes key, uint32_t hash) {
#pragma unroll 1
    for (uint32_t at = hash;; at++) {
        uint32_t *slot = tally->wm__slots + (at & (2 * tally->wm__capacity - 1));
        if (!*slot || wm__is_tallied_as(tally->wm__entries[*slot - 1], key, hash))
            return slot;
    }
}

template <class = void> WM__OUT_OF_LINE static wm_tally wm__grow_tally(wm_task task, wm_tally old) {
    const uint32_t capacity = old.size ? 2 * old.size : 32;
    const wm_tally grown = {(wm__tallied *)wm__raw_scratch(&task, capacity * sizeof(wm__tallied)),
                            (uint32_t *)wm__scratch(&task, sizeof(uint32_t), 2 * (size_t)capacity),
                            old.size, capacity};
#pragma unroll 1
    for (uint32_t i = 0; i < old.size; i++) {
        const wm__tallied entry = old.wm__entries[i];
        grown.wm__entries[i] = entry;
        *wm__tally_slot(&grown, {entry.key, entry.key_bytes}, entry.hash) = i + 1;
    }
    return grown;
}

template <class>
static inline int64_t wm_tally_add(wm_task *task, wm_tally *tally, wm_bytes key, int64_t amount) {
    if (tally->size == tally->wm__capacity)
        *tally = wm__grow_tally(*task, *tally);
    const uint32_t hash = (uint32_t)wm_hash(key, 0);
    uint32_t *slot = wm__tally_slot(tally, key, hash);
    if (*slot)
        return tally->wm__entries[*slot - 1].count += amount;
    tally->wm__entries[tally->size] = {key.data, (uint32_t)key.size, hash, amount};
    *slot = ++tally->size;
    return amount;
}

template <class> static inline int64_t wm_tally_get(const wm_tally *tally, wm_bytes key) {
    const uint32_t found = tally->size ? *wm__tally_slot(tally, key, (uint32_t)wm_hash(key, 0)) : 0;
    return found ? tally->wm__entries[found - 1].count : 0;
}

template <class>
static inline bool wm_tally_at(const wm_tally *tally, size_t index, wm_bytes *key, int64_t *count) {
    if (index >= tally->size)
        return false;
    const wm__tallied entry = tally->wm__entries[index];
    if (key)
        *key = {entry.key, entry.key_bytes};
    if (count)
        *count = entry.count;
    return true;
}

// By its entries, so that the time does not depend on how large it once was.
template <class> static inline void wm_tally_clear(wm_tally *tally) {
    const uint32_t mask = 2 * tally->wm__capacity - 1;
#pragma unroll 1
    for (; tally->size; tally->size--) {
        uint32_t at = tally->wm__entries[tally->size - 1].hash;
        while (tally->wm__slots[at & mask] != tally->size)
            at++;
        tally->wm__slots[at & mask] = 0;
    }
}

#endif
