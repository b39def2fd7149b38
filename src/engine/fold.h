/* The hash table into which a device's lanes fold their logs. A lane first reserves a slot for
 * every entry, so a fold cannot fail or need undoing. A table that may grow no more is retired,
 * and workers turn it into runs a slice at a time. */
#ifndef WM_ENGINE_FOLD_H
#define WM_ENGINE_FOLD_H

#include "engine/attempt.h"

typedef struct wm__fold_table wm__fold_table;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint32_t slot_bytes, most_bits;
    uint64_t lanes;        /* How many can fold at once. */
    uint64_t most_entries; /* For one launch. */
    wm__fold_table *current, *retired;
    uint64_t tables_made, reserved_slots;
    bool replacing;
} wm__fold;

void wm__fold_init(wm__fold *fold, uint32_t value_bytes, uint64_t table_bytes, uint64_t lanes);
void wm__fold_free(wm__fold *fold);

/* Inside the attempt's step. */
void wm__fold_log(const wm__attempt *attempt);

/* Retires the current table, once no lane folds any more. */
void wm__fold_finish(wm__fold *fold);

/* Makes runs of retired tables, until no slice is left to take. */
void wm__drain_tables(wm__worker *worker);

#endif
