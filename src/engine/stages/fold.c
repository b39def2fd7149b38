#include "engine/stages/fold.h"

#include "engine/batch/sort.h"
#include "engine/exec/exec.h"

#include <string.h>

enum { LEAST_BITS = 4, MOST_BITS = 28, LEAST_PRIVATE_BITS = 8 };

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
    wm__buffer_free(&fold->drained.buffer);
}

// ---- Draining. These are called with the lock held. ----

static void start_draining(wm__fold *fold, bool finishing) {
    fold->draining = true;
    fold->finishing = finishing;
    fold->slots_taken = fold->slots_drained = 0;
}

// Without the lock.
static wm__batch drain_slice(wm__lane *lane, const wm__fold *fold, uint64_t first, uint64_t count) {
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
        const bool has_long_keys =
            wm__counted_bytes(packed_count) / pairs >= WM__LONG_KEY_BYTES / 4;
        args.shift =
            has_long_keys && !lane->backend->is_host ? WM__WARP_SHIFT : wm__key_shift(lane);
        WM__LAUNCH(lane, drain_slots, count << args.shift, args);
        wm__sort(lane, args.items, pairs);
        batch = wm__pack(lane, args.items, pairs, WM__AS_SORTED_RUN);
    }
    wm__wait(lane);
    wm__give_back_since(&lane->stream_blocks, mark);
    return batch;
}

static uint64_t bytes_held_by(const wm__batch *run) {
    return run->pairs.block.bytes + run->offsets.block.bytes;
}

// Moving a run to the host takes several times as long as making it, and only the few lanes that
// hold a stream can drain. So they leave it for any worker that holds none.
static void leave_drained(wm__lane *lane, wm__fold *fold, wm__batch *run) {
    if (fold->drained_bytes + bytes_held_by(run) <= fold->most_drained_bytes &&
        WM__PUSH(fold->drained, *run)) {
        fold->drained_bytes += bytes_held_by(run);
        return;
    }
    pthread_mutex_unlock(&fold->lock);
    wm__keep_sorted_run(fold->runs, lane, run);
    pthread_mutex_lock(&fold->lock);
}

// Without the lock. It frees the runs after a failure, so a lane that has drained always calls it.
static void release_and_keep_drained(wm__lane *lane, wm__fold *fold) {
    wm__release_stream(lane);
    pthread_mutex_lock(&fold->lock);
    while (fold->drained.buffer.size) {
        wm__batch run = WM__POP(fold->drained);
        const uint64_t bytes = bytes_held_by(&run);
        pthread_mutex_unlock(&fold->lock);
        wm__keep_sorted_run(fold->runs, lane, &run);
        pthread_mutex_lock(&fold->lock);
        fold->drained_bytes -= bytes;
    }
    pthread_mutex_unlock(&fold->lock);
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
    wm__batch run = drain_slice(lane, fold, first, count);
    pthread_mutex_lock(&fold->lock);
    if ((fold->slots_drained += count) == slots)
        finish_draining(lane, fold);
    leave_drained(lane, fold, &run);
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
            release_and_keep_drained(lane, fold);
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

// Returns the number of entries that have gone past the private table.
static uint64_t fold_entries(wm__lane *lane, wm__fold *fold, const char *entries, uint64_t total,
                             uint64_t key_words) {
    wm__fold_status *on_device = WM__STREAM_ARRAY(lane, wm__fold_status, 1), outcome;
    uint64_t sent = 0;
    pthread_mutex_lock(&fold->lock);
    for (uint64_t first = 0, count;
         first < total && (count = reserve(lane, fold, total - first, key_words)); first += count) {
        wm__fold_args args = {
            entries + first * fold->slot_bytes,
            fold->table,
            lane->key_store.next,
            on_device,
            {lane->private_table.slots.at, fold->slot_bytes, lane->private_table.bits},
            slots_of(lane->private_table.bits) / 2 - lane->private_table.used};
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
        lane->private_table.used += outcome.new_private_slots;
        sent += outcome.sent;
        pthread_mutex_lock(&fold->lock);
        fold->used += outcome.new_slots;
        if ((fold->reserved_slots -= count) == 0)
            pthread_cond_broadcast(&fold->changed);
    }
    pthread_mutex_unlock(&fold->lock);
    return sent;
}

// ---- Private tables ----

// With the stream held. Its used slots are moved together, and then are a log like any other.
static void drop_private_table(wm__lane *lane, wm__fold *fold) {
    wm__block slots = lane->private_table.slots;
    uint64_t used = 0;
    for (uint64_t i = 0; wm__ok(lane) && used < lane->private_table.used; i++) {
        const wm__slot *slot = wm__slot_at(slots.at, fold->slot_bytes, i);
        if (slot->state != WM__SLOT_EMPTY)
            memmove(slots.at + used++ * fold->slot_bytes, slot, fold->slot_bytes);
    }
    lane->private_table.slots = (wm__block){0};
    lane->private_table.used = lane->private_table.entries = 0;
    fold_entries(lane, fold, slots.at, used, 0);
    wm__give_back(&slots);
}

// Only once the lane has folded enough to pay for the table.
static void make_private_table(wm__lane *lane, const wm__fold *fold) {
    const uint32_t bits = (uint32_t)wm__max(lane->private_table.bits, LEAST_PRIVATE_BITS);
    const uint64_t bytes = slots_of(bits) * fold->slot_bytes;
    if (bytes > fold->private_bytes || lane->private_table.entries < slots_of(bits) ||
        wm__pool_take(&lane->executor->device->work, bytes, &lane->private_table.slots) != WM_OK)
        return;
    wm__zero(lane, lane->private_table.slots.at, bytes);
    lane->private_table.bits = bits;
    lane->private_table.entries = 0;
}

// For a table that is full, and has let `sent` of the latest `entries` pass.
static void review_private_table(wm__lane *lane, wm__fold *fold, uint64_t sent, uint64_t entries) {
    const uint32_t bits = lane->private_table.bits;
    const bool may_grow = slots_of(bits + 1) * fold->slot_bytes <= fold->private_bytes;
    if (may_grow ? 32 * sent < entries : 4 * sent < 3 * entries)
        return;
    drop_private_table(lane, fold);
    // A size over the limit keeps the lane from making another.
    lane->private_table.bits++;
    lane->private_table.entries = slots_of(bits + 1);
}

void wm__fold_log(wm__fold *fold, const wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    const uint64_t entries = attempt->outcome.entries;
    if (!lane->private_table.slots.at)
        make_private_table(lane, fold);
    const uint64_t sent = fold_entries(lane, fold, attempt->args.entries, entries,
                                       wm__output_words(&attempt->outcome));
    lane->private_table.entries += entries;
    if (lane->private_table.slots.at &&
        lane->private_table.used == slots_of(lane->private_table.bits) / 2)
        review_private_table(lane, fold, sent, entries);
    release_and_keep_drained(lane, fold);
}

void wm__fold_private_table(wm__fold *fold, wm__lane *lane) {
    if (lane->private_table.slots.at) {
        wm__acquire_stream(lane);
        drop_private_table(lane, fold);
        release_and_keep_drained(lane, fold);
    }
    lane->private_table.bits = 0;
    lane->private_table.entries = 0;
}
