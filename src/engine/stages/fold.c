#include "engine/stages/fold.h"

#include "engine/exec/exec.h"

enum { LEAST_BITS = 4, MOST_BITS = 28 };

static uint64_t slots_of(uint32_t bits) {
    return (uint64_t)1 << bits;
}

void wm__fold_init(wm__fold *fold, wm__sorted_runs *runs, uint64_t table_bytes, uint64_t lanes) {
    *fold = (wm__fold){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER,
                       .slot_bytes = wm__slot_bytes(runs->exec),
                       .runs = runs,
                       .least_bits = LEAST_BITS,
                       .lanes = lanes,
                       .most_key_words = table_bytes / 2 / sizeof(uint64_t),
                       .generation = 1};
    while (slots_of(fold->least_bits) < 4 * lanes)
        fold->least_bits++;
    for (fold->most_bits = fold->least_bits;
         fold->most_bits < MOST_BITS &&
         slots_of(fold->most_bits + 1) * fold->slot_bytes <= table_bytes;)
        fold->most_bits++;
}

static void forget_keys(wm__fold *fold) {
    wm__give_back_since(&fold->key_blocks, 0);
    fold->generation++;
    fold->used = fold->key_words = 0;
}

void wm__fold_free(wm__fold *fold) {
    forget_keys(fold);
    wm__buffer_free(&fold->key_blocks.buffer);
    wm__give_back(&fold->slots);
}

// ---- Draining. These are called with the lock held. ----

static void start_draining(wm__fold *fold, bool finishing) {
    fold->draining = true;
    fold->finishing = finishing;
    fold->slots_taken = fold->slots_drained = 0;
}

static void drain_slice(wm__lane *lane, const wm__fold *fold, uint64_t first, uint64_t count) {
    const wm__table *table = &fold->table;
    size_t mark = wm__mark(&lane->stream_blocks);
    wm__drain_slots_args args = {.slots = table->slots + first * table->slot_bytes,
                                 .slot_bytes = table->slot_bytes,
                                 .value_bytes = lane->worker->exec->info.value_bytes,
                                 .counts = WM__STREAM_ARRAY(lane, uint64_t, count + 1)};
    WM__LAUNCH(lane, measure_slots, count, args);
    uint64_t packed_count = wm__scan_total(lane, args.counts, count),
             pairs = packed_count >> WM__SLOT_COUNT_SHIFT;
    wm__batch batch = {0};
    if (pairs) {
        args.pairs = wm__stream_memory(lane, wm__counted_bytes(packed_count));
        args.items = WM__STREAM_ARRAY(lane, wm__item, pairs);
        WM__LAUNCH(lane, drain_slots, count, args);
        wm__sort(lane, args.items, pairs);
        batch = wm__pack(lane, args.items, pairs, true);
    }
    wm__wait(lane);
    wm__give_back_since(&lane->stream_blocks, mark);
    wm__keep_sorted_run(fold->runs, lane, &batch);
}

static void finish_draining(wm__lane *lane, wm__fold *fold) {
    forget_keys(fold);
    if (fold->finishing) {
        wm__give_back(&fold->slots);
    } else {
        wm__zero(lane, fold->slots.at, slots_of(fold->table.bits) * fold->slot_bytes);
        wm__wait(lane);
    }
    // After a failure the slots may still point to the keys.
    if (!wm__ok(lane))
        wm__give_back(&fold->slots);
    fold->draining = false;
    pthread_cond_broadcast(&fold->changed);
}

// With the stream held. False if there is no slice left to take.
static bool drain_some(wm__lane *lane, wm__fold *fold) {
    uint64_t first = fold->slots_taken, slots = slots_of(fold->table.bits);
    if (!fold->draining || first == slots)
        return false;
    uint64_t slot_weight = fold->slot_bytes + 48 + 16 * fold->key_words / slots;
    // No table grows meanwhile, so the lanes share the room that is kept for that.
    uint64_t capacity = lane->executor->tuning.capacity +
                        slots_of(fold->most_bits) * fold->slot_bytes / 2 / fold->lanes;
    uint64_t count = wm__min(wm__min(slots - first, lane->executor->tuning.drain_slots),
                             wm__max(capacity / slot_weight, 16));
    fold->slots_taken += count;
    pthread_mutex_unlock(&fold->lock);
    drain_slice(lane, fold, first, count);
    pthread_mutex_lock(&fold->lock);
    if ((fold->slots_drained += count) == slots)
        finish_draining(lane, fold);
    return true;
}

void wm__fold_finish(wm__fold *fold) {
    if (fold->used)
        start_draining(fold, true);
    else
        wm__give_back(&fold->slots);
}

void wm__drain_tables(wm__worker *worker, void *folds) {
    for (int role = 0; role < WM__ROLES; role++) {
        wm__fold *fold = (wm__fold *)folds + role;
        pthread_mutex_lock(&fold->lock);
        while (worker->status == WM_OK && fold->draining &&
               fold->slots_taken < slots_of(fold->table.bits)) {
            pthread_mutex_unlock(&fold->lock);
            wm__lane *lane = wm__lane_of(worker, role);
            wm__acquire_stream(lane);
            pthread_mutex_lock(&fold->lock);
            drain_some(lane, fold);
            pthread_mutex_unlock(&fold->lock);
            wm__release_stream(lane);
            pthread_mutex_lock(&fold->lock);
        }
        pthread_mutex_unlock(&fold->lock);
    }
}

// ---- Reserving. These too are called with the lock held. ----

static bool has_room(uint32_t bits, uint64_t used, uint64_t reserved) {
    return 2 * used <= slots_of(bits) && 8 * (used + reserved) <= 7 * slots_of(bits);
}

// If the device has no memory for a larger table, the limit comes down instead.
static void grow(wm__lane *lane, wm__fold *fold, uint64_t entries) {
    uint32_t bits = fold->slots.at ? fold->table.bits + 1 : fold->least_bits;
    while (bits < fold->most_bits && !has_room(bits, fold->used, entries * fold->lanes))
        bits++;
    wm__block slots;
    wm__device *device = lane->executor->device;
    uint64_t bytes = slots_of(bits) * fold->slot_bytes;
    // Asking a GPU for a small table would take longer than a small job does.
    wm__pool *pool = bytes <= device->work.slab_bytes / 64 ? &device->work : &device->tables;
    wm_status status = wm__pool_take(pool, bytes, &slots);
    if (status == WM_ENOMEM && bits > fold->least_bits) {
        fold->most_bits = bits - 1;
        return;
    }
    wm__table larger = {slots.at, fold->slot_bytes, bits};
    WM__DO(lane, status);
    wm__zero(lane, slots.at, slots_of(bits) * fold->slot_bytes);
    if (fold->used)
        WM__LAUNCH(lane, move_slots, slots_of(fold->table.bits), {fold->table, larger});
    wm__wait(lane);
    wm__block unused = wm__ok(lane) ? fold->slots : slots;
    if (wm__ok(lane)) {
        fold->slots = slots;
        fold->table = larger;
    }
    wm__give_back(&unused);
}

static void make_room(wm__lane *lane, wm__fold *fold, uint64_t entries) {
    fold->waiting = true;
    while (fold->reserved_slots)
        pthread_cond_wait(&fold->changed, &fold->lock);
    if (!fold->slots.at ||
        (fold->table.bits < fold->most_bits && fold->key_words <= fold->most_key_words))
        grow(lane, fold, entries);
    else
        start_draining(fold, false);
    fold->waiting = false;
    pthread_cond_broadcast(&fold->changed);
}

// A lane's long keys go into a block of its own, which the table owns.
static void reserve_key_store(wm__lane *lane, wm__fold *fold, uint64_t words) {
    if (!words ||
        (lane->key_store.generation == fold->generation && lane->key_store.words_left >= words))
        return;
    bool is_usual = words * sizeof(uint64_t) <= lane->executor->tuning.fold_capacity;
    words += words / 4;
    lane->key_store.next = wm__listed_memory(lane, &fold->key_blocks, words * sizeof(uint64_t));
    lane->key_store.words_left = words;
    lane->key_store.generation = fold->generation;
    // Each worker's own share of the budget covers one block of the usual size.
    if (!is_usual || WM__SIZE(fold->key_blocks) > lane->worker->exec->nworkers)
        fold->key_words += words;
}

// Returns how many slots were reserved, which is 0 after a failure. The table stays as it is until
// they are released.
static uint64_t reserve(wm__lane *lane, wm__fold *fold, uint64_t wanted, uint64_t key_words) {
    while (wm__ok(lane)) {
        // With at most a quarter reserved, the largest table is drained only when it is half full.
        uint64_t count = wm__min(wanted, slots_of(fold->most_bits) / 4 / fold->lanes);
        if (fold->waiting || fold->draining) {
            if (!drain_some(lane, fold))
                pthread_cond_wait(&fold->changed, &fold->lock);
        } else if (!fold->slots.at || fold->key_words > fold->most_key_words ||
                   !has_room(fold->table.bits, fold->used, fold->reserved_slots + count)) {
            make_room(lane, fold, count);
        } else {
            reserve_key_store(lane, fold, key_words);
            count = wm__ok(lane) ? count : 0;
            fold->reserved_slots += count;
            return count;
        }
    }
    return 0;
}

void wm__fold_log(wm__fold *fold, const wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;

    uint64_t key_words = attempt->outcome.heap_words;
    wm__fold_status *on_device = WM__STREAM_ARRAY(lane, wm__fold_status, 1), outcome;
    pthread_mutex_lock(&fold->lock);
    for (uint64_t first = 0, count;
         first < attempt->outcome.entries &&
         (count = reserve(lane, fold, attempt->outcome.entries - first, key_words));
         first += count) {
        wm__fold_args args = {attempt->args.entries + first * fold->slot_bytes, fold->table,
                              lane->key_store.next, on_device};
        pthread_mutex_unlock(&fold->lock);
        wm__zero(lane, on_device, sizeof outcome);
        wm__call_job(lane, WM__FOLD, count, &args);
        wm__read(lane, &outcome, on_device, sizeof outcome);
        wm__add_carries(&lane->worker->exec->sums, &outcome.carries);
        if (outcome.key_words) {
            lane->key_store.next += outcome.key_words;
            lane->key_store.words_left -= outcome.key_words;
            key_words -= outcome.key_words;
        }
        pthread_mutex_lock(&fold->lock);
        fold->used += outcome.new_slots;
        if ((fold->reserved_slots -= count) == 0)
            pthread_cond_broadcast(&fold->changed);
    }
    pthread_mutex_unlock(&fold->lock);
}
