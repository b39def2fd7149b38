/* Calls map or reduce for many records or groups. What the calls produce goes into a log of fixed
 * capacity. If that fills, the attempt leaves no trace, and is made again with fewer calls. A
 * single call that does not fit streams on the CPU: its log is emptied each time it fills. */
#ifndef WM_ENGINE_CALL_ATTEMPT_H
#define WM_ENGINE_CALL_ATTEMPT_H

#include "engine/call/arguments.h"
#include "engine/exec/lane.h"

typedef struct wm__attempt wm__attempt;

/* The calls of an attempt that the host makes, into a log of its own. */
typedef struct {
    wm__lane *lane; /* NULL if there are none. */
    wm__attempt_args args;
    wm__call_status outcome;
    WM__ARRAY(wm__call_count) counts;
    uint64_t bytes;       /* Of their records or groups. */
    uint64_t overflowing; /* One more than a call that has filled the log alone; or 0. */

    bool is_fed; /* For `bring`: what all calls need is on the host. */
} wm__host_calls;

struct wm__attempt {
    wm__lane *lane;
    wm__entry entry;
    wm__attempt_args args; /* The caller fills in map's or reduce's part. */
    uint64_t end;          /* The number of records or groups. */
    uint64_t work_bytes;   /* Of the records or groups. From this the capacity is guessed. */
    /* Uses the log of `args.calls` calls from `args.first`, and releases the stream. */
    void (*consume)(wm__attempt *attempt);
    /* With the stream released: fills in map's or reduce's part of `host.args` for a long call. */
    void (*bring)(wm__attempt *attempt, const wm__long_call *call);
    void *context;
    wm__call_inputs *inputs;
    WM__ARRAY(wm__long_call) long_calls; /* The longest first. See long_calls.h. */
    wm__host_calls host;
    wm__call_status outcome;
    wm__buffer requests, reply_bytes; /* See requests.h. */
    WM__ARRAY(wm__reply) replies;
    uint32_t wanted; /* One more than a column that the calls have stopped for; or 0. */
    bool has_streamed, is_rehearsal;
    bool is_aside; /* Its calls run on a stream of the lane's own, with a larger log. */
};

/* An upper bound on the words of a log's heap that are not scratch memory. */
static inline uint64_t wm__output_words(const wm__call_status *outcome) {
    return outcome->heap_words - outcome->scratch_words;
}

/* The size of an entry in the log of a map that folds, and in the fold's table. */
static inline uint32_t wm__slot_bytes(const wm__exec *exec) {
    return (uint32_t)(sizeof(wm__slot) + 8 * wm__words(exec->info.value_bytes));
}

/* Frees the list of long calls. */
void wm__attempt_free(wm__attempt *attempt);

/* Makes the calls from `args.first` on. True if it stopped at one that only the CPU fallback can
 * make. It also stops at one that wants a column. */
bool wm__make_calls(wm__attempt *attempt);

/* The log of an attempt that does not fold, ready to be put in order. */
wm__log wm__scan_log(const wm__attempt *attempt);

#endif
