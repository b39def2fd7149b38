/* Calls map or reduce for a stretch of records or groups. What the calls produce goes into a log of
 * fixed room. If that fills, the attempt leaves no trace, and is made again with more room or
 * fewer calls. */
#ifndef WM_ENGINE_ATTEMPT_H
#define WM_ENGINE_ATTEMPT_H

#include "engine/lane.h"

typedef struct {
    wm__lane *lane;
    wm__entry entry;
    wm__attempt_args args; /* The caller fills in map's or reduce's part. */
    uint64_t end;          /* The number of records or groups. */
    uint64_t work_bytes;   /* Their size, from which the room is guessed. */
    bool has_failed;
    uint32_t failed_call;
    wm__report report;
} wm__attempt;

/* Enters a step and makes the next calls: `args.calls` of them, from `args.first`. The caller uses
 * the log and then leaves the step. False, outside any step, at the end or after a failure. */
bool wm__next_attempt(wm__attempt *attempt);

/* The log of an attempt that does not fold, ready to be put in order. */
wm__log wm__scan_log(const wm__attempt *attempt);

#endif
