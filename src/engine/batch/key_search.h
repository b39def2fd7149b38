/* Reads a set of runs, on any tier, by key. A stretch is the pairs between two positions in each.
 */
#ifndef WM_ENGINE_BATCH_KEY_SEARCH_H
#define WM_ENGINE_BATCH_KEY_SEARCH_H

#include "engine/batch/batch.h"

typedef struct {
    const wm__batch *runs; /* In input order. */
    uint64_t nruns;
    wm__block views; /* Of the runs on the device, if there are any. */
} wm__run_set;

typedef struct {
    const wm__position *from, *to;
} wm__stretch;

typedef struct {
    uint64_t count, bytes;
} wm__size;

/* The device memory that it takes to sort and group so much. */
static inline uint64_t wm__weight(wm__size size) {
    return size.bytes + 80 * size.count;
}

/* All of these go outside a step. */

wm__run_set wm__open_runs(wm__lane *lane, const wm__batch *runs, uint64_t nruns);
wm__run_view wm__device_view(const wm__batch *batch);

/* One position for each run, at its start or at its end. The caller frees them. */
wm__position *wm__new_positions(wm__lane *lane, const wm__run_set *set, bool at_end);
/* Moves them to just before the key, which is padded to whole words. It is quicker if `near`,
 * another array, holds positions close by. */
void wm__seek_key(wm__lane *lane, const wm__run_set *set, const uint64_t *key, uint64_t key_bytes,
                  const wm__position *near, wm__position *positions);
wm__position wm__position_at(wm__lane *lane, const wm__batch *batch, uint64_t index);
wm__size wm__measure_stretch(const wm__run_set *set, wm__stretch stretch);

/* Reads the first `most` bytes of a pair's key, or of the part that decides its group, and a word
 * of zeros after them. */
void wm__read_key(wm__lane *lane, const wm__batch *batch, uint64_t index, bool group_only,
                  uint64_t most, wm__buffer *key);

/* Brings the pairs to the device and enters a step. Returns their items in order, in unit memory.
 */
wm__item *wm__gather(wm__lane *lane, const wm__run_set *set, wm__stretch stretch, uint64_t count);

#endif
