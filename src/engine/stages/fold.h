/* The hash table into which a device's lanes fold their logs. A lane first reserves a slot for
 * every entry, so a fold cannot fail or need undoing. When the table may grow no more, the lanes
 * turn it into runs, a slice each, and it starts again empty.
 *
 * A lane on the CPU first folds short keys into a private table, which needs no atomics and lasts
 * from one log to the next. It gives that up while most keys miss it. */
#ifndef WM_ENGINE_STAGES_FOLD_H
#define WM_ENGINE_STAGES_FOLD_H

#include "engine/batch/sorted_runs.h"
#include "engine/call/attempt.h"

typedef struct {
    wm__sorted_runs *runs; /* Get what is drained. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint32_t slot_bytes, least_bits, most_bits;
    uint64_t lanes; /* How many can fold at once. */
    uint64_t most_key_words;
    uint64_t private_bytes; /* For each lane's private table. */
    uint64_t most_drained_bytes;

    wm__table table;
    wm__block slots;
    wm__blocks key_blocks;
    uint64_t generation, used, key_words, reserved_slots;
    bool waiting, draining, finishing;
    uint64_t slots_taken, slots_drained;
    wm__batches drained;    /* Runs on the device that are yet to be kept. */
    uint64_t drained_bytes; /* Of those, and of the ones that are being kept. */
} wm__fold;

void wm__fold_init(wm__fold *fold, wm__sorted_runs *runs, uint64_t table_bytes, uint64_t lanes);
void wm__fold_free(wm__fold *fold);

/* Releases the attempt's stream. */
void wm__fold_log(wm__fold *fold, const wm__attempt *attempt);

/* After a worker's last log, even after a failure. */
void wm__fold_private_table(wm__fold *fold, wm__lane *lane);

/* Once no lane folds any more: call the first, and then have workers call the second, whose
 * context is the array of folds. */
void wm__fold_finish(wm__fold *fold);
void wm__drain_tables(wm__worker *worker, void *folds);

#endif
