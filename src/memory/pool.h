/* One device's memory under one budget. Blocks are cut from large slabs that the pool keeps,
 * because asking a GPU for memory is slow, and giving it back waits for every stream. */
#ifndef WM_MEMORY_POOL_H
#define WM_MEMORY_POOL_H

#include "backend/backend.h"
#include "base/buffer.h"

#include <pthread.h>

typedef struct wm__pool wm__pool;

typedef struct {
    char *at; /* NULL in an empty block. */
    size_t bytes;
    char *slab;     /* NULL if the block was allocated alone. */
    wm__pool *pool; /* NULL if it lies inside another block. */
} wm__block;

typedef WM__ARRAY(wm__block) wm__blocks;

struct wm__pool {
    const wm__backend *backend;
    void *device;
    uint64_t budget;
    uint64_t margin;     /* The pool does not grow once the device has less than this free. */
    uint64_t slab_bytes; /* 0 allocates each block alone, so that sanitizers see its edges. */

    pthread_mutex_t lock;
    wm__blocks gaps;
    wm__blocks slabs; /* By address. */
    uint64_t held_bytes, live_blocks;
};

/* A pool starts with no budget or margin. */
void wm__pool_init(wm__pool *pool, const wm__backend *backend, void *device, uint64_t slab_bytes);
/* Takes this much from the device now, in one piece, before another program does. */
wm_status wm__pool_reserve(wm__pool *pool, size_t bytes);
/* Gives empty slabs back to the device. Several threads can share this work. */
void wm__pool_trim(wm__pool *pool, uint64_t bytes_to_hold);
/* Every block must have been given back. */
void wm__pool_free(wm__pool *pool);

/* From any thread. The memory is aligned to 16 bytes or more, and not cleared. */
wm_status wm__pool_take(wm__pool *pool, size_t bytes, wm__block *block);
/* The device must have finished with it. Leaves the block empty, and accepts an empty one. */
void wm__give_back(wm__block *block);

#endif
