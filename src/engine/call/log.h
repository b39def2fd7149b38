/* The memory into which an attempt's calls write. */
#ifndef WM_ENGINE_CALL_LOG_H
#define WM_ENGINE_CALL_LOG_H

#include "engine/call/attempt.h"

/* In bytes. That of the entries includes what it takes to put them in order. */
typedef struct {
    uint64_t entries, heap;
} wm__log_size;

bool wm__folds(const wm__attempt *attempt);
uint64_t wm__entry_bytes(const wm__attempt *attempt);
uint64_t wm__capacity_per_entry(const wm__attempt *attempt);
/* Of each half of a log, on a stream that lanes share. */
uint64_t wm__usual_capacity(const wm__attempt *attempt);

/* With the lane's stream held. It leaves `counts` to the caller. */
void wm__make_log(const wm__attempt *attempt, wm__lane *lane, wm__attempt_args *args,
                  wm__log_size size, void *(*allocate)(wm__lane *, size_t));
/* With the lane's stream held: takes what the calls have left beside their output. Their counters
 * are dropped unless `keep`. */
void wm__take_notes(wm__lane *lane, const wm__attempt_args *args, const wm__call_status *outcome,
                    bool keep);

#endif
