/* The cache of a rank's chunks. One is on the device while it is used and there is room. Otherwise
 * it is saved in the host's memory or on disk, or is blank. The least recently used makes room. */
#ifndef WM_ARRAY_CHUNKS_H
#define WM_ARRAY_CHUNKS_H

#include "array/box.h"
#include "memory/spill.h"

typedef struct wm__array_worker wm__array_worker;

/* Orders the tasks that use something. Those that follow each other with one key go side by side.
 */
typedef struct {
    uint64_t planned, done, key, turn;
} wm__turns;

typedef struct wm__chunk {
    /* On the device it has a halo, where a task may put what it reads of the neighbours. */
    wm__box core, with_halo;
    uint32_t owner, element_bytes;
    wm__turns turns, halo_turns;  /* Under the queue's lock. */
    atomic_uint_fast64_t readers; /* If a launch has gathered it: the pieces that are still to. */

    /* Under the cache's. */
    wm__block block;
    wm__spill saved; /* Of the core. */
    uint64_t blank_bits, discarded_by;
    bool is_changed, is_moving;
    unsigned users;
    struct wm__chunk *older, *newer; /* If it is on the device. */
} wm__chunk;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    wm__pool device, host;
    wm__pool
        beyond; /* For what the tasks under way need, if the gaps between them are too small. */
    wm__disk disk;
    wm__chunk *oldest, *newest;
    unsigned evictions; /* Under way. */
    uint64_t claimed_bytes;
    bool has_asked_for_room;
} wm__chunk_cache;

static inline uint64_t wm__chunk_bytes(const wm__chunk *chunk) {
    return wm__volume(&chunk->with_halo) * chunk->element_bytes;
}

/* A task claims all that it will hold before it takes any, so none waits for another halfway. */
void wm__claim_room(wm__array_worker *worker, uint64_t bytes);
void wm__release_room(wm__array_worker *worker, uint64_t bytes);
wm_status wm__take_room(wm__array_worker *worker, uint64_t bytes, wm__block *block);

/* Brings it to the device, where it stays until wm__unpin, which follows even a failure. The first
 * caller with a `discarder` that is not 0 spares loading what it held. */
wm_status wm__pin(wm__array_worker *worker, wm__chunk *chunk, bool changes, uint64_t discarder,
                  wm__place *place);
void wm__unpin(wm__array_worker *worker, wm__chunk *chunk);

/* From wherever it is. */
wm_status wm__read_chunk(wm__array_worker *worker, wm__chunk *chunk, const wm__box *box,
                         const wm__place *to);
/* Frees all that it holds, and gives every element these bits. Nothing else may be using it. */
void wm__blank_chunk(wm__chunk_cache *cache, wm__chunk *chunk, uint64_t bits);
/* While no task runs: saves chunks until the cache holds no more of the device than this. */
wm_status wm__shrink_chunk_cache(wm__array_worker *worker, uint64_t bytes);

#endif
