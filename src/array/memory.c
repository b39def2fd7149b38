/* Shares the engine's budgets between a queue and jobs, which never run at the same time. */
#include "array/queue.h"

#include <string.h>

// A GPU's workers mostly wait: some for uploads, some for kernels, and some for downloads.
enum { GPU_WORKERS = 8, PIECES_PER_CORE = 2 };

static void fit_pool(wm__pool *pool, wm__device *device, uint64_t most, bool presses) {
    const uint64_t left =
        device->budget - wm__min(device->budget, wm__device_held(device, presses));
    pthread_mutex_lock(&pool->lock);
    pool->budget = wm__min(most, wm__max(left, most / 4));
    pthread_mutex_unlock(&pool->lock);
}

// The rest of the host's budget is for messages, the exchange and the staging buffers.
static uint64_t host_share(const wm_queue *queue) {
    return queue->engine->cpu.budget / 4 * 3;
}

void wm__fit_chunk_cache(wm_queue *queue, bool presses) {
    const uint64_t test_tier = queue->exec->settings.test.tier;
    const bool saves_on_host =
        wm__is_on_gpu(queue) ? test_tier != WM__ON_DISK : test_tier == WM__ON_HOST;
    fit_pool(&queue->cache.device, queue->device, queue->budget / (1 + queue->leaves_room),
             presses);
    fit_pool(&queue->cache.host, &queue->engine->cpu, saves_on_host ? host_share(queue) : 0,
             presses);
}

void wm__lend(wm_queue *queue, bool holds) {
    wm__device *devices[] = {&queue->engine->cpu, queue->device};
    const wm__pool *pools[] = {&queue->cache.host, &queue->cache.device};
    for (size_t i = 0; queue->device && i < WM__COUNT(devices); i++) {
        devices[i]->lent_bytes -= queue->lent_bytes[i];
        devices[i]->lent_bytes += queue->lent_bytes[i] = holds ? pools[i]->held_bytes : 0;
    }
}

static wm_status agree(wm_queue *queue) {
    wm__gathered all;
    queue->agreed.budget = queue->budget;
    queue->agreed.side_by_side = wm__is_on_gpu(queue) ? 1 : queue->nworkers * PIECES_PER_CORE;
    if (!queue->exec->comm)
        return WM_OK;
    WM__TRY(wm__allgather(queue->exec->comm, &queue->agreed, sizeof queue->agreed, &all));
    for (unsigned rank = 0; rank < queue->rank_info.ranks; rank++) {
        const uint64_t *given = (const uint64_t *)wm__payload_of(&all, rank).bytes;
        queue->agreed.budget = wm__min(queue->agreed.budget, given[0]);
        queue->agreed.side_by_side = wm__min(queue->agreed.side_by_side, given[1]);
    }
    wm__gathered_free(&all);
    return WM_OK;
}

wm_status wm__open_chunk_cache(wm_queue *queue) {
    wm_engine *engine = queue->engine;
    wm__chunk_cache *cache = &queue->cache;
    wm__device *device = queue->device = engine->chosen;
    const uint64_t threads = engine->settings.threads,
                   test_bytes = queue->exec->settings.test.tuning.capacity;
    const uint64_t usual = wm__is_on_gpu(queue) ? GPU_WORKERS : engine->cores;
    queue->nworkers = (unsigned)wm__min(threads == WM__UNSET ? usual : threads, WM__MOST_WORKERS);
    queue->budget = test_bytes             ? test_bytes
                    : wm__is_on_gpu(queue) ? device->budget
                                           : host_share(queue);
    queue->staging_bytes = wm__min(
        wm__round_up(wm__min(engine->cpu.budget / 16 / queue->nworkers, queue->budget / 16) + 1,
                     WM__KIB),
        4 * WM__MIB);
    // A chunk must fit a slab, or each would be allocated alone.
    const uint64_t slab_bytes =
        device->work.slab_bytes ? wm__min(queue->budget / 4, 8 * WM__GIB) : 0;
    wm__pool_init(&cache->device, device->backend, device->handle, slab_bytes);
    wm__pool_init(&cache->host, device->backend->pinned, device->handle, slab_bytes);
    wm__pool_init(&cache->beyond, device->backend, device->handle, 0);
    wm__pool_init(&queue->inbox.pool, engine->cpu.backend, engine->cpu.handle,
                  engine->cpu.work.slab_bytes);
    cache->device.margin = wm__is_on_gpu(queue) ? device->kept.margin : 0;
    queue->inbox.pool.budget = test_bytes ? test_bytes / 8 : engine->cpu.budget / 8;
    cache->disk.is_secret = queue->exec->disk.is_secret;
    WM__TRY(wm__add_strings(&cache->disk.folders, &queue->exec->disk.folders));
    return agree(queue);
}

void wm__close_chunk_cache(wm_queue *queue) {
    wm__lend(queue, false);
    wm__empty_inbox(&queue->inbox, 0);
    if (queue->device) {
        wm__pool_free(&queue->cache.device);
        wm__pool_free(&queue->cache.host);
        wm__pool_free(&queue->cache.beyond);
        wm__pool_free(&queue->inbox.pool);
    }
    wm__disk_free(&queue->cache.disk);
}
