#include "array/chunks.h"

#include "array/queue.h"

static wm__store_of_chunks *lock(const wm__hand *hand) {
    pthread_mutex_lock(&hand->queue->store.lock);
    return &hand->queue->store;
}

static void unlock_changed(wm__store_of_chunks *store) {
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
}

static void wait_until_still(wm__store_of_chunks *store, const wm__chunk *chunk) {
    while (chunk->is_moving)
        pthread_cond_wait(&store->changed, &store->lock);
}

static void unlist(wm__store_of_chunks *store, wm__chunk *chunk) {
    *(chunk->older ? &chunk->older->newer : &store->oldest) = chunk->newer;
    *(chunk->newer ? &chunk->newer->older : &store->newest) = chunk->older;
}

static void list_as_newest(wm__store_of_chunks *store, wm__chunk *chunk) {
    chunk->older = store->newest, chunk->newer = NULL;
    *(store->newest ? &store->newest->newer : &store->oldest) = chunk;
    store->newest = chunk;
}

static wm__place place_of(const wm__chunk *chunk) {
    return (wm__place){chunk->block.at, chunk->with_margin, true};
}

// ---- Making room ----

static wm_status write_to_disk(wm__hand *hand, wm__chunk *chunk) {
    const wm__place from = place_of(chunk);
    wm__spill_writer writer;
    wm__spill_begin(&writer, &chunk->saved);
    WM__TRY(wm__open_tray(hand));
    WM__EACH_SLICE (slice, &chunk->core, hand->queue->tray_bytes / chunk->element_bytes) {
        WM__TRY(wm__copy_box(hand, &from, &slice, chunk->element_bytes,
                             &(wm__place){hand->tray, slice, false}));
        WM__TRY(wm__spill_write(&writer, hand->tray, wm__volume(&slice) * chunk->element_bytes));
    }
    return wm__spill_end(&writer);
}

static wm_status save(wm__hand *hand, wm__chunk *chunk) {
    wm_queue *queue = hand->queue;
    const uint64_t bytes = wm__volume(&chunk->core) * chunk->element_bytes;
    const wm__place from = place_of(chunk);
    wm__spill_free(&chunk->saved);
    if (wm__pool_take(&queue->store.host, bytes, &chunk->saved.block) == WM_OK)
        return wm__copy_box(hand, &from, &chunk->core, chunk->element_bytes,
                            &(wm__place){chunk->saved.block.at, chunk->core, false});
    queue->counts[WM__BYTES_TO_DISK] += bytes;
    WM__TRY(wm__disk_reserve(&queue->store.disk, &hand->writer, bytes, false, &chunk->saved));
    return write_to_disk(hand, chunk);
}

// `*has_freed` stays false only if every chunk on the device is in use.
static wm_status evict(wm__hand *hand, bool *has_freed) {
    wm__store_of_chunks *store = lock(hand);
    wm__chunk *chunk = store->oldest;
    while (chunk && chunk->users)
        chunk = chunk->newer;
    *has_freed = chunk || store->evictions;
    if (!chunk) {
        if (store->evictions)
            pthread_cond_wait(&store->changed, &store->lock);
        return pthread_mutex_unlock(&store->lock), WM_OK;
    }
    unlist(store, chunk);
    chunk->is_moving = true, store->evictions++;
    pthread_mutex_unlock(&store->lock);
    wm_status status = chunk->is_changed ? save(hand, chunk) : WM_OK;
    if (status == WM_OK)
        wm__give_back(&chunk->block);
    lock(hand);
    if (status == WM_OK)
        chunk->is_changed = false;
    else
        list_as_newest(store, chunk);
    chunk->is_moving = false, store->evictions--;
    return unlock_changed(store), status;
}

// What jobs keep for their next run is left to them until it is needed.
static bool ask_jobs_for_room(wm__hand *hand) {
    wm__store_of_chunks *store = lock(hand);
    const bool is_first = !store->has_asked_for_room;
    if (is_first)
        wm__fit_store(hand->queue, true);
    store->has_asked_for_room = true;
    return pthread_mutex_unlock(&store->lock), is_first;
}

wm_status wm__take_room(wm__hand *hand, uint64_t bytes, wm__block *block) {
    wm__store_of_chunks *store = &hand->queue->store;
    for (bool has_freed = true; has_freed;) {
        wm_status status = wm__pool_take(&store->device, bytes, block);
        if (status != WM_ENOMEM)
            return status;
        WM__TRY(ask_jobs_for_room(hand) ? WM_OK : evict(hand, &has_freed));
    }
    return wm__pool_take(&store->beyond, bytes, block);
}

wm_status wm__shrink_store(wm__hand *hand, uint64_t bytes) {
    wm__pool *pool = &hand->queue->store.device;
    for (bool has_freed = true; wm__pool_trim(pool, bytes), pool->held_bytes > bytes && has_freed;)
        WM__TRY(evict(hand, &has_freed));
    return WM_OK;
}

void wm__claim_room(wm__hand *hand, uint64_t bytes) {
    wm__store_of_chunks *store = lock(hand);
    while (bytes && store->claimed_bytes &&
           store->claimed_bytes + bytes > store->device.budget / 4 * 3)
        pthread_cond_wait(&store->changed, &store->lock);
    store->claimed_bytes += bytes;
    pthread_mutex_unlock(&store->lock);
}

void wm__release_room(wm__hand *hand, uint64_t bytes) {
    wm__store_of_chunks *store = lock(hand);
    store->claimed_bytes -= bytes;
    unlock_changed(store);
}

// ---- Using a chunk ----

static wm_status read_saved(wm__hand *hand, const wm__chunk *chunk, const wm__box *box,
                            const wm__place *to) {
    return chunk->saved.block.at || chunk->saved.file
               ? wm__read_saved(hand, &chunk->saved, &chunk->core, box, chunk->element_bytes, to)
               : wm__fill_box(hand, chunk->blank_bits, box, chunk->element_bytes, to);
}

static wm_status bring(wm__hand *hand, wm__chunk *chunk, bool loads) {
    WM__TRY(wm__take_room(hand, wm__chunk_bytes(chunk), &chunk->block));
    const wm__place to = place_of(chunk);
    const bool is_saved = chunk->saved.block.at || chunk->saved.file;
    wm_status status =
        loads ? read_saved(hand, chunk, is_saved ? &chunk->core : &chunk->with_margin, &to) : WM_OK;
    if (status != WM_OK)
        wm__give_back(&chunk->block);
    return status;
}

// Returns with the lock held.
static wm__store_of_chunks *begin_use(const wm__hand *hand, wm__chunk *chunk) {
    wm__store_of_chunks *store = lock(hand);
    wait_until_still(store, chunk);
    chunk->users++;
    if (chunk->block.at)
        unlist(store, chunk), list_as_newest(store, chunk);
    return store;
}

wm_status wm__pin(wm__hand *hand, wm__chunk *chunk, bool changes, uint64_t discarder,
                  wm__place *place) {
    wm__store_of_chunks *store = begin_use(hand, chunk);
    const bool discards = discarder && chunk->discarded_by != discarder;
    wm_status status = WM_OK;
    chunk->discarded_by = discards ? discarder : chunk->discarded_by;
    if (!chunk->block.at) {
        chunk->is_moving = true;
        pthread_mutex_unlock(&store->lock);
        status = bring(hand, chunk, !discards);
        lock(hand);
        chunk->is_moving = false;
        if (status == WM_OK)
            list_as_newest(store, chunk);
        pthread_cond_broadcast(&store->changed);
    }
    chunk->is_changed |= changes && status == WM_OK;
    *place = place_of(chunk);
    return pthread_mutex_unlock(&store->lock), status;
}

// A saved copy that is out of date may be being read until the last user has gone.
void wm__unpin(wm__hand *hand, wm__chunk *chunk) {
    wm__store_of_chunks *store = lock(hand);
    if (--chunk->users == 0 && chunk->is_changed)
        wm__spill_free(&chunk->saved);
    pthread_mutex_unlock(&store->lock);
}

wm_status wm__read_chunk(wm__hand *hand, wm__chunk *chunk, const wm__box *box,
                         const wm__place *to) {
    wm__store_of_chunks *store = begin_use(hand, chunk);
    const wm__place from = place_of(chunk);
    pthread_mutex_unlock(&store->lock);
    wm_status status = from.at ? wm__copy_box(hand, &from, box, chunk->element_bytes, to)
                               : read_saved(hand, chunk, box, to);
    return wm__unpin(hand, chunk), status;
}

void wm__blank_chunk(wm__store_of_chunks *store, wm__chunk *chunk, uint64_t bits) {
    pthread_mutex_lock(&store->lock);
    wait_until_still(store, chunk);
    if (chunk->block.at)
        unlist(store, chunk);
    wm__give_back(&chunk->block);
    wm__spill_free(&chunk->saved);
    chunk->is_changed = false, chunk->blank_bits = bits;
    pthread_mutex_unlock(&store->lock);
}
