/* Calls map or reduce for a stretch of records or groups. What the calls produce goes into a log of
 * fixed capacity. If that fills, the attempt leaves no trace, and is made again with fewer calls. A
 * single call that does not fit streams on the CPU: its log is emptied each time it fills. */
#ifndef WM_ENGINE_CALL_ATTEMPT_H
#define WM_ENGINE_CALL_ATTEMPT_H

#include "engine/call/arguments.h"
#include "engine/exec/lane.h"

typedef struct wm__attempt wm__attempt;

struct wm__attempt {
    wm__lane *lane;
    wm__entry entry;
    wm__attempt_args args; /* The caller fills in map's or reduce's part. */
    uint64_t end;          /* The number of records or groups. */
    uint64_t work_bytes;   /* Of the records or groups. From this the capacity is guessed. */

    /* Uses the log of `args.calls` calls from `args.first`, and releases the stream. */
    void (*consume)(wm__attempt *attempt);
    void *context;
    wm__call_inputs *inputs;
    wm__call_status outcome;
    bool has_streamed;
};

/* The size of an entry in the log of a map that folds, and in the fold's table. */
static inline uint32_t wm__slot_bytes(const wm__exec *exec) {
    return (uint32_t)(sizeof(wm__slot) + 8 * wm__words(exec->info.value_bytes));
}

/* Makes the calls from `args.first` on. True if it stopped at one that only the CPU fallback can
 * make. */
bool wm__make_calls(wm__attempt *attempt);

/* The log of an attempt that does not fold, ready to be put in order. */
wm__log wm__scan_log(const wm__attempt *attempt);

#endif
