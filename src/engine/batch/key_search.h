/* Reads a set of runs, on any tier, by key. A slice is the pairs between two positions in each.
 */
#ifndef WM_ENGINE_BATCH_KEY_SEARCH_H
#define WM_ENGINE_BATCH_KEY_SEARCH_H

#include "engine/batch/batch.h"

typedef struct {
    const wm__batch *batches; /* In input order. */
    uint64_t nbatches;
    wm__block views; /* Of the runs on the device, if there are any. */
} wm__batch_set;

typedef struct {
    const wm__position *from, *to;
} wm__key_slice;

typedef struct {
    uint64_t count, bytes;
} wm__size;

/* The device memory that it takes to sort and group so much. */
static inline uint64_t wm__weight(wm__size size) {
    return size.bytes + 80 * size.count;
}

/* All of these need the stream released. */

wm__batch_set wm__open_batches(wm__lane *lane, const wm__batch *batches, uint64_t nbatches);
wm__batch_view wm__device_view(const wm__batch *batch);

/* One position for each run, at its start or at its end. The caller frees them. */
wm__position *wm__new_positions(wm__lane *lane, const wm__batch_set *set, bool at_end);
/* Moves them to just before the key, which is padded to whole words. It is quicker if `near`,
 * another array, holds positions close by. */
void wm__seek_key(wm__lane *lane, const wm__batch_set *set, const uint64_t *key, uint64_t key_bytes,
                  const wm__position *near, wm__position *positions);
wm__position wm__position_at(wm__lane *lane, const wm__batch *batch, uint64_t index);
wm__size wm__measure_slice(const wm__batch_set *set, wm__key_slice slice);

/* Reads the first `most` bytes of a pair's key, or of the part that decides its group, and a word
 * of zeros after them. */
void wm__read_key(wm__lane *lane, const wm__batch *batch, uint64_t index, bool group_only,
                  uint64_t most, wm__buffer *key);

/* Brings the pairs to the device and acquires the stream. Returns their items in order, in unit
 * memory.
 */
wm__item *wm__gather(wm__lane *lane, const wm__batch_set *set, wm__key_slice slice, uint64_t count,
                     bool has_one_key);

#endif
