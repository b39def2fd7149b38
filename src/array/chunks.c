#include "array/chunks.h"

#include "array/queue.h"

static wm__chunk_cache *lock(const wm__array_worker *worker) {
    pthread_mutex_lock(&worker->queue->cache.lock);
    return &worker->queue->cache;
}

static void unlock_changed(wm__chunk_cache *cache) {
    pthread_cond_broadcast(&cache->changed);
    pthread_mutex_unlock(&cache->lock);
}

static void wait_until_still(wm__chunk_cache *cache, const wm__chunk *chunk) {
    while (chunk->is_moving)
        pthread_cond_wait(&cache->changed, &cache->lock);
}

static void unlist(wm__chunk_cache *cache, wm__chunk *chunk) {
    *(chunk->older ? &chunk->older->newer : &cache->oldest) = chunk->newer;
    *(chunk->newer ? &chunk->newer->older : &cache->newest) = chunk->older;
}

static void list_as_newest(wm__chunk_cache *cache, wm__chunk *chunk) {
    chunk->older = cache->newest;
    chunk->newer = NULL;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = chunk;
    cache->newest = chunk;
}

static wm__place place_of(const wm__chunk *chunk) {
    return (wm__place){chunk->block.at, chunk->with_halo, true};
}

// ---- Making room ----

static wm_status write_to_disk(wm__array_worker *worker, wm__chunk *chunk) {
    const wm__place from = place_of(chunk);
    wm__spill_writer writer;
    wm__spill_begin(&writer, &chunk->saved);
    WM__TRY(wm__open_staging_buffer(worker));
    WM__EACH_SLICE (slice, &chunk->core, worker->queue->staging_bytes / chunk->element_bytes) {
        WM__TRY(wm__copy_box(worker, &from, &slice, chunk->element_bytes,
                             &(wm__place){worker->staging_buffer, slice, false}));
        WM__TRY(wm__spill_write(&writer, worker->staging_buffer,
                                wm__volume(&slice) * chunk->element_bytes));
    }
    return wm__spill_end(&writer);
}

static wm_status save(wm__array_worker *worker, wm__chunk *chunk) {
    wm_queue *queue = worker->queue;
    const uint64_t bytes = wm__volume(&chunk->core) * chunk->element_bytes;
    const wm__place from = place_of(chunk);
    wm__spill_free(&chunk->saved);
    if (wm__pool_take(&queue->cache.host, bytes, &chunk->saved.block) == WM_OK)
        return wm__copy_box(worker, &from, &chunk->core, chunk->element_bytes,
                            &(wm__place){chunk->saved.block.at, chunk->core, false});
    queue->counts[WM__BYTES_TO_DISK] += bytes;
    WM__TRY(wm__disk_reserve(&queue->cache.disk, &worker->writer, bytes, false, &chunk->saved));
    return write_to_disk(worker, chunk);
}

// `*has_freed` stays false only if every chunk on the device is in use.
static wm_status evict(wm__array_worker *worker, bool *has_freed) {
    wm__chunk_cache *cache = lock(worker);
    wm__chunk *chunk = cache->oldest;
    while (chunk && chunk->users)
        chunk = chunk->newer;
    *has_freed = chunk || cache->evictions;
    if (!chunk) {
        if (cache->evictions)
            pthread_cond_wait(&cache->changed, &cache->lock);
        pthread_mutex_unlock(&cache->lock);
        return WM_OK;
    }
    unlist(cache, chunk);
    chunk->is_moving = true;
    cache->evictions++;
    pthread_mutex_unlock(&cache->lock);
    wm_status status = chunk->is_changed ? save(worker, chunk) : WM_OK;
    if (status == WM_OK)
        wm__give_back(&chunk->block);
    lock(worker);
    if (status == WM_OK)
        chunk->is_changed = false;
    else
        list_as_newest(cache, chunk);
    chunk->is_moving = false;
    cache->evictions--;
    unlock_changed(cache);
    return status;
}

// What jobs keep for their next run is left to them until it is needed.
static bool ask_jobs_for_room(wm__array_worker *worker) {
    wm__chunk_cache *cache = lock(worker);
    const bool is_first = !cache->has_asked_for_room;
    if (is_first)
        wm__fit_chunk_cache(worker->queue, true);
    cache->has_asked_for_room = true;
    pthread_mutex_unlock(&cache->lock);
    return is_first;
}

wm_status wm__take_room(wm__array_worker *worker, uint64_t bytes, wm__block *block) {
    wm__chunk_cache *cache = &worker->queue->cache;
    for (bool has_freed = true; has_freed;) {
        wm_status status = wm__pool_take(&cache->device, bytes, block);
        if (status != WM_ENOMEM)
            return status;
        WM__TRY(ask_jobs_for_room(worker) ? WM_OK : evict(worker, &has_freed));
    }
    return wm__pool_take(&cache->beyond, bytes, block);
}

wm_status wm__shrink_chunk_cache(wm__array_worker *worker, uint64_t bytes) {
    wm__pool *pool = &worker->queue->cache.device;
    for (bool has_freed = true; wm__pool_trim(pool, bytes), pool->held_bytes > bytes && has_freed;)
        WM__TRY(evict(worker, &has_freed));
    return WM_OK;
}

void wm__claim_room(wm__array_worker *worker, uint64_t bytes) {
    wm__chunk_cache *cache = lock(worker);
    while (bytes && cache->claimed_bytes &&
           cache->claimed_bytes + bytes > cache->device.budget / 4 * 3)
        pthread_cond_wait(&cache->changed, &cache->lock);
    cache->claimed_bytes += bytes;
    pthread_mutex_unlock(&cache->lock);
}

void wm__release_room(wm__array_worker *worker, uint64_t bytes) {
    wm__chunk_cache *cache = lock(worker);
    cache->claimed_bytes -= bytes;
    unlock_changed(cache);
}

// ---- Using a chunk ----

static wm_status read_saved(wm__array_worker *worker, const wm__chunk *chunk, const wm__box *box,
                            const wm__place *to) {
    return chunk->saved.block.at || chunk->saved.file
               ? wm__read_saved(worker, &chunk->saved, &chunk->core, box, chunk->element_bytes, to)
               : wm__fill_box(worker, chunk->blank_bits, box, chunk->element_bytes, to);
}

static wm_status bring(wm__array_worker *worker, wm__chunk *chunk, bool loads) {
    WM__TRY(wm__take_room(worker, wm__chunk_bytes(chunk), &chunk->block));
    const wm__place to = place_of(chunk);
    const bool is_saved = chunk->saved.block.at || chunk->saved.file;
    wm_status status =
        loads ? read_saved(worker, chunk, is_saved ? &chunk->core : &chunk->with_halo, &to) : WM_OK;
    if (status != WM_OK)
        wm__give_back(&chunk->block);
    return status;
}

// Returns with the lock held.
static wm__chunk_cache *begin_use(const wm__array_worker *worker, wm__chunk *chunk) {
    wm__chunk_cache *cache = lock(worker);
    wait_until_still(cache, chunk);
    chunk->users++;
    if (chunk->block.at) {
        unlist(cache, chunk);
        list_as_newest(cache, chunk);
    }
    return cache;
}

wm_status wm__pin(wm__array_worker *worker, wm__chunk *chunk, bool changes, uint64_t discarder,
                  wm__place *place) {
    wm__chunk_cache *cache = begin_use(worker, chunk);
    const bool discards = discarder && chunk->discarded_by != discarder;
    wm_status status = WM_OK;
    chunk->discarded_by = discards ? discarder : chunk->discarded_by;
    if (!chunk->block.at) {
        chunk->is_moving = true;
        pthread_mutex_unlock(&cache->lock);
        status = bring(worker, chunk, !discards);
        lock(worker);
        chunk->is_moving = false;
        if (status == WM_OK)
            list_as_newest(cache, chunk);
        pthread_cond_broadcast(&cache->changed);
    }
    chunk->is_changed |= changes && status == WM_OK;
    *place = place_of(chunk);
    pthread_mutex_unlock(&cache->lock);
    return status;
}

// A saved copy that is out of date may be being read until the last user has gone.
void wm__unpin(wm__array_worker *worker, wm__chunk *chunk) {
    wm__chunk_cache *cache = lock(worker);
    if (--chunk->users == 0 && chunk->is_changed)
        wm__spill_free(&chunk->saved);
    pthread_mutex_unlock(&cache->lock);
}

wm_status wm__read_chunk(wm__array_worker *worker, wm__chunk *chunk, const wm__box *box,
                         const wm__place *to) {
    wm__chunk_cache *cache = begin_use(worker, chunk);
    const wm__place from = place_of(chunk);
    pthread_mutex_unlock(&cache->lock);
    wm_status status = from.at ? wm__copy_box(worker, &from, box, chunk->element_bytes, to)
                               : read_saved(worker, chunk, box, to);
    wm__unpin(worker, chunk);
    return status;
}

void wm__blank_chunk(wm__chunk_cache *cache, wm__chunk *chunk, uint64_t bits) {
    pthread_mutex_lock(&cache->lock);
    wait_until_still(cache, chunk);
    if (chunk->block.at)
        unlist(cache, chunk);
    wm__give_back(&chunk->block);
    wm__spill_free(&chunk->saved);
    chunk->is_changed = false;
    chunk->blank_bits = bits;
    pthread_mutex_unlock(&cache->lock);
}

void wm__release_array(wm_array *array) {
    if (--array->references)
        return;
    for (wm__chunk *chunk = array->chunks; chunk && chunk->element_bytes; chunk++)
        wm__blank_chunk(&array->queue->cache, chunk, 0);
    for (int axis = 0; axis < WM__AXES; axis++)
        free(array->edges[axis]);
    free(array->chunks);
    free(array);
}
