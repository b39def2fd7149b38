/* job.h's counters, and the table of names that holds them. */
#ifndef WM_JOB_TASK_COUNTERS_H
#define WM_JOB_TASK_COUNTERS_H

#include "task.h"

// Whether the slot is, or has now become, this name's. Names are told apart by a 64-bit hash, so no
// thread waits for another to write one.
static inline bool wm__claim_name(wm__counter_name *slot, wm_bytes name, uint64_t hash) {
    if (slot->hash == 0 && wm__swap_if<false>(&slot->hash, (uint64_t)0, hash)) {
        slot->bytes = (uint32_t)name.size;
        wm__libc::memmove(slot->text, name.data, name.size);
    }
    return slot->hash == hash || *(volatile uint64_t *)&slot->hash == hash;
}

WM__OUT_OF_LINE static void wm__count(wm_task caller, wm_bytes name, int64_t amount) {
    const wm_task *task = &caller;
    wm__counters *counters = task->args->counters;
    if (name.size > WM__COUNTER_NAME_BYTES)
        wm__fail_about(*task, "the counter \"", name, "\" has a name of over 96 bytes; shorten it");
    uint64_t hash = wm_hash(name, 0) | 1;
    if (!task->args->outcome->counted)
        task->args->outcome->counted = 1;
#pragma unroll 1
    for (uint32_t probe = 0; probe < WM__COUNTER_SLOTS; probe++) {
        uint32_t slot = (uint32_t)((hash >> 32) + probe) % WM__COUNTER_SLOTS;
        if (wm__claim_name(&counters->names[slot], name, hash)) {
            wm__atomic_add<false>(&counters->amounts[wm__block_index() % WM__COUNTER_STRIPES][slot],
                                  amount);
            return;
        }
    }
    // Fewer calls at a time fit their names, and then the engine sees that there are too many.
    if (task->args->calls > 1)
        wm__out_of_room(task, WM__HEAP_FULL);
    wm__fail_with(task, "the job has over 120 counters; emit pairs to count more things");
}

static inline void wm_count(wm_task *task, wm_bytes name, int64_t amount) {
    wm__count(*task, name, amount);
}

#endif
