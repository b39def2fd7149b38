#include "store/pool.h"

#include "base/common.h"

#include <inttypes.h>
#include <string.h>

enum { ALIGNMENT = 256 };

void wm__pool_init(wm__pool *pool, const wm__backend *backend, void *device, uint64_t budget,
                   bool exact) {
    uint64_t slab_bytes = wm__min(backend->tuning.slab_bytes, budget / 16) / ALIGNMENT * ALIGNMENT;
    *pool = (wm__pool){.backend = backend,
                       .device = device,
                       .budget = budget,
                       .slab_bytes = exact ? 0 : slab_bytes,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void remove_at(wm__buffer *blocks, wm__block *block) {
    memmove(block, block + 1, (size_t)(wm__buffer_end(blocks) - (char *)(block + 1)));
    blocks->size -= sizeof *block;
}

static void release_empty_slabs(wm__pool *pool) {
    for (size_t i = WM__LENGTH(pool->slabs, wm__block); i-- > 0;) {
        wm__block *slab = (wm__block *)pool->slabs.data + i;
        WM__EACH (wm__block, gap, pool->gaps) {
            if (gap->at == slab->at && gap->bytes == slab->bytes) {
                pool->backend->release(pool->device, slab->at, slab->bytes);
                pool->held_bytes -= slab->bytes;
                remove_at(&pool->gaps, gap);
                remove_at(&pool->slabs, slab);
                break;
            }
        }
    }
}

void wm__pool_free(wm__pool *pool) {
    release_empty_slabs(pool);
    wm__buffer_free(&pool->slabs);
    wm__buffer_free(&pool->gaps);
}

static wm_status allocate(wm__pool *pool, size_t bytes, wm__block *block) {
    if (pool->held_bytes + bytes > pool->budget)
        release_empty_slabs(pool);
    if (pool->held_bytes + bytes > pool->budget)
        return wm__fail(WM_ENOMEM,
                        "the job's pairs do not fit in the %" PRIu64 " MiB that it may use (%s), "
                        "and they must; raise that, emit less, or add a .combine",
                        pool->budget / WM__MIB, pool->backend->memory_option);
    void *memory;
    WM__TRY(pool->backend->allocate(pool->device, bytes, &memory));
    pool->held_bytes += bytes;
    *block = (wm__block){memory, bytes, NULL, pool};
    return WM_OK;
}

// Joins the block to the gaps on either side of it. The room for one more has been reserved.
static void add_gap(wm__pool *pool, wm__block block) {
    wm__block *first = (wm__block *)pool->gaps.data, *next = first;
    wm__block *end = (wm__block *)wm__buffer_end(&pool->gaps);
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
        pool->gaps.size += sizeof block;
    }
}

static wm__block *find_tightest_gap(wm__pool *pool, size_t bytes) {
    wm__block *tightest = NULL;
    WM__EACH (wm__block, gap, pool->gaps)
        if (gap->bytes >= bytes && (!tightest || gap->bytes < tightest->bytes))
            tightest = gap;
    return tightest;
}

static wm_status add_slab(wm__pool *pool, size_t least_bytes) {
    // Slabs start small, so that a small job stays small.
    size_t bytes = wm__min(pool->slab_bytes, wm__max(pool->slab_bytes / 8, pool->held_bytes));
    wm__block slab;
    if (!wm__reserve(&pool->slabs, sizeof slab))
        return wm__fail_memory();
    WM__TRY(allocate(pool, wm__max(wm__round_up(bytes, ALIGNMENT), least_bytes), &slab));
    slab.slab = slab.at;
    wm__append(&pool->slabs, &slab, sizeof slab);
    add_gap(pool, slab);
    return WM_OK;
}

static wm_status cut_from_slab(wm__pool *pool, size_t bytes, wm__block *block) {
    // Every gap is followed by a live block or ends a slab, so giving back needs no allocation.
    size_t most_gaps = pool->live_blocks + WM__LENGTH(pool->slabs, wm__block) + 2;
    if (!wm__reserve(&pool->gaps, most_gaps * sizeof *block))
        return wm__fail_memory();
    wm__block *gap;
    while (!(gap = find_tightest_gap(pool, bytes)))
        WM__TRY(add_slab(pool, bytes));
    *block = (wm__block){gap->at, bytes, gap->slab, pool};
    gap->at += bytes, gap->bytes -= bytes;
    if (gap->bytes == 0)
        remove_at(&pool->gaps, gap);
    return WM_OK;
}

wm_status wm__pool_take(wm__pool *pool, size_t bytes, wm__block *block) {
    *block = (wm__block){0};
    bytes = wm__max(bytes, 1);
    pthread_mutex_lock(&pool->lock);
    wm_status status = bytes > pool->slab_bytes
                           ? allocate(pool, bytes, block)
                           : cut_from_slab(pool, wm__round_up(bytes, ALIGNMENT), block);
    pool->live_blocks += status == WM_OK;
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void wm__give_back(wm__block *block) {
    if (!block->at)
        return;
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
