#include "memory/pool.h"

#include "base/common.h"

#include <string.h>

enum { ALIGNMENT = 256 };

void wm__pool_init(wm__pool *pool, const wm__backend *backend, void *device, uint64_t slab_bytes) {
    *pool = (wm__pool){.backend = backend,
                       .device = device,
                       .budget = UINT64_MAX,
                       .slab_bytes = slab_bytes / ALIGNMENT * ALIGNMENT,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void remove_at(wm__blocks *blocks, wm__block *block) {
    memmove(block, block + 1, (size_t)(wm__buffer_end(&blocks->buffer) - (char *)(block + 1)));
    blocks->buffer.size -= sizeof *block;
}

static bool remove_empty_slab(wm__pool *pool, wm__block *removed) {
    WM__FOR (gap, pool->gaps) {
        if (gap->at != gap->slab)
            continue;
        wm__block *slab = pool->slabs.items;
        while (slab->at != gap->at)
            slab++;
        if (slab->bytes == gap->bytes) {
            *removed = *slab;
            pool->held_bytes -= slab->bytes;
            remove_at(&pool->gaps, gap);
            remove_at(&pool->slabs, slab);
            return true;
        }
    }
    return false;
}

static void release_empty_slabs(wm__pool *pool) {
    for (wm__block slab; remove_empty_slab(pool, &slab);)
        pool->backend->release(pool->device, slab.at, slab.bytes);
}

void wm__pool_trim(wm__pool *pool, uint64_t bytes_to_hold) {
    for (wm__block slab;; pool->backend->release(pool->device, slab.at, slab.bytes)) {
        pthread_mutex_lock(&pool->lock);
        bool found = pool->held_bytes > bytes_to_hold && remove_empty_slab(pool, &slab);
        pthread_mutex_unlock(&pool->lock);
        if (!found)
            return;
    }
}

void wm__pool_free(wm__pool *pool) {
    release_empty_slabs(pool);
    wm__buffer_free(&pool->slabs.buffer);
    wm__buffer_free(&pool->gaps.buffer);
}

static wm_status allocate(wm__pool *pool, size_t bytes, wm__block *block) {
    if (pool->held_bytes + bytes > pool->budget)
        release_empty_slabs(pool);
    if (pool->held_bytes + bytes > pool->budget ||
        (pool->margin && pool->backend->free_bytes(pool->device) < pool->margin + bytes))
        return wm__fail(WM_ENOMEM, "out of memory; stop other programs and run again");
    void *memory;
    WM__TRY(pool->backend->allocate(pool->device, bytes, &memory));
    pool->held_bytes += bytes;
    *block = (wm__block){memory, bytes, NULL, pool};
    return WM_OK;
}

// Joins the block to the gaps on either side of it. The room for one more has been reserved.
static void add_gap(wm__pool *pool, wm__block block) {
    wm__block *first = pool->gaps.items, *next = first;
    wm__block *end = WM__END(pool->gaps);
    while (next < end && (uintptr_t)next->at < (uintptr_t)block.at)
        next++;
    if (next < end && next->slab == block.slab && next->at == block.at + block.bytes) {
        block.bytes += next->bytes;
        remove_at(&pool->gaps, next);
        end--;
    }
    if (next > first && next[-1].slab == block.slab && next[-1].at + next[-1].bytes == block.at) {
        next[-1].bytes += block.bytes;
    } else {
        memmove(next + 1, next, (size_t)(end - next) * sizeof *next);
        *next = block;
        pool->gaps.buffer.size += sizeof block;
    }
}

static wm__block *find_tightest_gap(wm__pool *pool, size_t bytes) {
    wm__block *tightest = NULL;
    WM__FOR (gap, pool->gaps)
        if (gap->bytes >= bytes && (!tightest || gap->bytes < tightest->bytes))
            tightest = gap;
    return tightest;
}

// Every gap is followed by a live block or ends a slab, so giving back needs no allocation.
static wm_status make_room_in_lists(wm__pool *pool) {
    size_t most_gaps = pool->live_blocks + WM__SIZE(pool->slabs) + 2;
    pool->gaps.buffer.failed = pool->slabs.buffer.failed = false;
    return wm__allocated(wm__reserve(&pool->gaps.buffer, most_gaps * sizeof(wm__block)) &&
                         wm__reserve(&pool->slabs.buffer, sizeof(wm__block)));
}

static wm_status add_slab(wm__pool *pool, size_t bytes) {
    wm__block slab;
    WM__TRY(allocate(pool, wm__round_up(bytes, ALIGNMENT), &slab));
    slab.slab = slab.at;
    WM__PUSH(pool->slabs, slab);
    add_gap(pool, slab);
    return WM_OK;
}

wm_status wm__pool_reserve(wm__pool *pool, size_t bytes) {
    if (!pool->slab_bytes || find_tightest_gap(pool, bytes))
        return WM_OK;
    release_empty_slabs(pool);
    WM__TRY(make_room_in_lists(pool));
    return add_slab(pool, bytes);
}

static wm_status take(wm__pool *pool, size_t bytes, wm__block *block) {
    size_t aligned = wm__round_up(bytes, ALIGNMENT);
    WM__TRY(make_room_in_lists(pool));
    wm__block *gap;
    while (!(gap = find_tightest_gap(pool, aligned))) {
        if (aligned > pool->slab_bytes) {
            // Merged runs are larger than the slabs that their parts have left empty.
            if (pool->budget != UINT64_MAX)
                release_empty_slabs(pool);
            return allocate(pool, bytes, block);
        }
        // Slabs start small, so that a small job stays small.
        uint64_t usual = wm__min(pool->slab_bytes, wm__max(pool->slab_bytes / 8, pool->held_bytes));
        uint64_t left = pool->budget - wm__min(pool->budget, pool->held_bytes);
        WM__TRY(add_slab(pool, wm__max(wm__min(usual, left) / ALIGNMENT * ALIGNMENT, aligned)));
    }
    *block = (wm__block){gap->at, aligned, gap->slab, pool};
    gap->at += aligned;
    gap->bytes -= aligned;
    if (gap->bytes == 0)
        remove_at(&pool->gaps, gap);
    return WM_OK;
}

wm_status wm__pool_take(wm__pool *pool, size_t bytes, wm__block *block) {
    *block = (wm__block){0};
    pthread_mutex_lock(&pool->lock);
    wm_status status = take(pool, wm__max(bytes, 1), block);
    pool->live_blocks += status == WM_OK;
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void wm__give_back(wm__block *block) {
    if (!block->pool) {
        *block = (wm__block){0};
        return;
    }
    wm__pool *pool = block->pool;
    if (!block->slab)
        pool->backend->release(pool->device, block->at, block->bytes);
    pthread_mutex_lock(&pool->lock);
    if (block->slab)
        add_gap(pool, *block);
    else
        pool->held_bytes -= block->bytes;
    pool->live_blocks--;
    pthread_mutex_unlock(&pool->lock);
    *block = (wm__block){0};
}
