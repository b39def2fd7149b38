#include "engine/fold.h"

#include "engine/run.h"

#include <stdlib.h>

enum { LEAST_BITS = 4, MOST_BITS = 28 };

struct wm__fold_table {
    wm__table table;
    wm__block slots;
    wm__buffer key_blocks;
    uint64_t number, used;
    uint64_t slots_taken, slots_drained;
    wm__fold_table *next_retired;
};

static uint64_t slots_of(uint32_t bits) {
    return (uint64_t)1 << bits;
}

void wm__fold_init(wm__fold *fold, uint32_t value_bytes, uint64_t table_bytes, uint64_t lanes) {
    *fold = (wm__fold){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER,
                       .slot_bytes = (uint32_t)(sizeof(wm__slot) + 8 * wm__words(value_bytes)),
                       .most_bits = LEAST_BITS,
                       .lanes = lanes};
    while (fold->most_bits < MOST_BITS &&
           (slots_of(fold->most_bits + 1) * fold->slot_bytes <= table_bytes ||
            slots_of(fold->most_bits) < 4 * lanes))
        fold->most_bits++;
    // With at most a quarter reserved, the largest table is retired only when it is half full.
    fold->most_entries = slots_of(fold->most_bits) / 4 / lanes;
}

static void free_table(wm__fold_table *table) {
    if (!table)
        return;
    wm__give_back(&table->slots);
    WM__EACH (wm__block, block, table->key_blocks)
        wm__give_back(block);
    wm__buffer_free(&table->key_blocks);
    free(table);
}

void wm__fold_finish(wm__fold *fold) {
    if (fold->current) {
        fold->current->next_retired = fold->retired;
        fold->retired = fold->current;
        fold->current = NULL;
    }
}

void wm__fold_free(wm__fold *fold) {
    wm__fold_finish(fold);
    for (wm__fold_table *table; (table = fold->retired); free_table(table))
        fold->retired = table->next_retired;
}

static bool has_room(uint32_t bits, uint64_t used, uint64_t reserved) {
    return 2 * used <= slots_of(bits) && 8 * (used + reserved) <= 7 * slots_of(bits);
}

// Called with the lock held and no slot reserved.
static void replace_table(wm__lane *lane, wm__fold *fold, uint64_t entries) {
    wm__fold_table *table = fold->current;
    uint32_t bits = table ? table->table.bits + 1 : LEAST_BITS;
    if (table && bits > fold->most_bits)
        wm__fold_finish(fold), table = NULL, bits = fold->most_bits;
    while (bits < fold->most_bits &&
           !has_room(bits, table ? table->used : 0, entries * fold->lanes))
        bits++;
    if (!table && (table = fold->current = calloc(1, sizeof *table)))
        table->number = ++fold->tables_made;
    if (!WM__DO(lane, table ? WM_OK : wm__fail_memory()) || !table)
        return;

    wm__block slots = wm__own_memory(lane, slots_of(bits) * fold->slot_bytes);
    wm__table larger = {slots.at, fold->slot_bytes, bits};
    wm__zero(lane, slots.at, slots_of(bits) * fold->slot_bytes);
    if (table->used)
        WM__LAUNCH(lane, move_slots, slots_of(table->table.bits), {table->table, larger});
    // Other lanes may use the table only when it is whole; a read waits for that.
    wm__read_number(lane, (const uint64_t *)slots.at, 0);
    wm__block unused = wm__ok(lane) ? table->slots : slots;
    if (wm__ok(lane))
        table->slots = slots, table->table = larger;
    wm__give_back(&unused);
}

// Called with the lock held. A lane's long keys go into a block of its own, which the table owns.
static void reserve_key_store(wm__lane *lane, wm__fold_table *table, uint64_t words) {
    if (!words ||
        (lane->key_store.table_number == table->number && lane->key_store.words_left >= words))
        return;
    wm__block block = wm__own_memory(lane, 2 * words * sizeof(uint64_t));
    if (!WM__DO(lane,
                wm__append(&table->key_blocks, &block, sizeof block) ? WM_OK : wm__fail_memory())) {
        wm__give_back(&block);
        return;
    }
    lane->key_store.next = (uint64_t *)block.at;
    lane->key_store.words_left = 2 * words;
    lane->key_store.table_number = table->number;
}

// The table stays as it is until the slots are released. NULL after a failure.
static wm__fold_table *reserve(wm__lane *lane, wm__fold *fold, uint64_t entries,
                               uint64_t key_words) {
    pthread_mutex_lock(&fold->lock);
    while (fold->replacing)
        pthread_cond_wait(&fold->changed, &fold->lock);
    wm__fold_table *table;
    while (wm__ok(lane) &&
           !((table = fold->current) && table->slots.at &&
             has_room(table->table.bits, table->used, fold->reserved_slots + entries))) {
        fold->replacing = true;
        while (fold->reserved_slots)
            pthread_cond_wait(&fold->changed, &fold->lock);
        replace_table(lane, fold, entries);
        fold->replacing = false;
        pthread_cond_broadcast(&fold->changed);
    }
    if (wm__ok(lane))
        reserve_key_store(lane, fold->current, key_words);
    table = wm__ok(lane) ? fold->current : NULL;
    fold->reserved_slots += table ? entries : 0;
    pthread_mutex_unlock(&fold->lock);
    return table;
}

void wm__fold_log(const wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    wm__fold *fold = &lane->side->fold;
    // A log that had to grow for one long record does not make the table grow with it.
    uint64_t most =
        wm__min(fold->most_entries, lane->side->tuning.fold_room / fold->slot_bytes + 1);
    uint64_t key_words = attempt->report.heap_words;
    for (uint64_t first = 0, count; first < attempt->report.entries; first += count) {
        count = wm__min(attempt->report.entries - first, most);
        wm__fold_report *on_device = wm__step_zeros(lane, sizeof *on_device), report;
        wm__fold_table *table = reserve(lane, fold, count, key_words);
        if (!table)
            return;
        wm__fold_args args = {attempt->args.entries + first * fold->slot_bytes, table->table,
                              lane->key_store.next, on_device};
        wm__call_job(lane, WM__FOLD, count, &args);
        wm__read(lane, &report, on_device, sizeof report);
        if (report.key_words) {
            lane->key_store.next += report.key_words;
            lane->key_store.words_left -= report.key_words, key_words -= report.key_words;
        }

        pthread_mutex_lock(&fold->lock);
        table->used += report.new_slots;
        if ((fold->reserved_slots -= count) == 0)
            pthread_cond_broadcast(&fold->changed);
        pthread_mutex_unlock(&fold->lock);
    }
}

static void drain_slice(wm__lane *lane, const wm__table *table, uint64_t first, uint64_t count) {
    wm__enter(lane);
    wm__drain_slots_args args = {.slots = table->slots + first * table->slot_bytes,
                                 .slot_bytes = table->slot_bytes,
                                 .value_bytes = lane->worker->run->info.value_bytes,
                                 .tallies = WM__STEP_ARRAY(lane, uint64_t, count + 1)};
    WM__LAUNCH(lane, measure_slots, count, args);
    uint64_t tally = wm__scan_total(lane, args.tallies, count),
             pairs = tally >> WM__SLOT_TALLY_SHIFT;
    wm__batch batch = {0};
    if (pairs) {
        args.pairs = wm__step_memory(lane, wm__tallied_bytes(tally));
        args.items = WM__STEP_ARRAY(lane, wm__item, pairs);
        WM__LAUNCH(lane, drain_slots, count, args);
        wm__sort(lane, args.items, pairs);
        batch = wm__pack(lane, args.items, pairs);
    }
    wm__leave(lane);
    wm__keep_run(lane, &batch);
}

// Called with the lock held.
static wm__fold_table *find_undrained(const wm__fold *fold) {
    wm__fold_table *table = fold->retired;
    while (table && (!table->used || table->slots_taken == slots_of(table->table.bits)))
        table = table->next_retired;
    return table;
}

static void remove_drained(wm__fold *fold, wm__fold_table *table) {
    wm__fold_table **link = &fold->retired;
    while (*link != table)
        link = &(*link)->next_retired;
    *link = table->next_retired;
    free_table(table);
}

static void drain_side(wm__worker *worker, int side) {
    wm__fold *fold = &worker->run->sides[side].fold;
    pthread_mutex_lock(&fold->lock);
    for (wm__fold_table *table; worker->status == WM_OK && (table = find_undrained(fold));) {
        uint64_t first = table->slots_taken, slots = slots_of(table->table.bits);
        uint64_t count = wm__min(slots - first, worker->run->sides[side].tuning.drain_slots);
        table->slots_taken += count;
        pthread_mutex_unlock(&fold->lock);
        drain_slice(wm__lane_of(worker, side), &table->table, first, count);
        pthread_mutex_lock(&fold->lock);
        if ((table->slots_drained += count) == slots)
            remove_drained(fold, table);
    }
    pthread_mutex_unlock(&fold->lock);
}

void wm__drain_tables(wm__worker *worker) {
    for (int side = 0; side < WM__SIDES; side++)
        drain_side(worker, side);
}
