/* What each thread is doing, and for how long. A thread with no track notes nothing. */
#ifndef WM_BASE_TRACE_H
#define WM_BASE_TRACE_H

#include "base/buffer.h"

#include <stdatomic.h>

typedef enum {
    WM__BETWEEN, /* Waiting for another thread, or work that is too little to name. */
    WM__STARTING,
    WM__READING,
    WM__DECRYPTING,
    WM__DECODING,
    WM__COPYING,
    /* A device's work, from here. */
    WM__MAPPING,
    WM__FOLDING,
    WM__SORTING,
    WM__REDUCING,
    WM__COMPUTING,
    WM__ARRANGING,
    /* The host's again. */
    WM__PIPING,
    WM__SPILLING,
    WM__EXCHANGING,
    WM__ENCODING,
    WM__WRITING,
    /* No thread does these. They are the time that the slowest rank took beyond the others. */
    WM__SKEW,
    WM__STRAGGLING,
    WM__ACTIVITIES
} wm__activity;

typedef struct {
    uint64_t start, end; /* In nanoseconds. */
    uint32_t activity, track;
} wm__event;

/* Beyond this, a track keeps only its totals. */
enum { WM__MOST_EVENTS = 1 << 19 };

/* Several tracks' signs of life. A thread is busy unless it starts, or waits for a program or a
 * rank. */
typedef struct {
    atomic_uint is_asked; /* The watcher sets it, and any progress clears it. */
    atomic_int busy_threads;
} wm__pulse;

/* One thread at a time notes on it. */
typedef struct {
    uint64_t totals[WM__ACTIVITIES];
    bool keeps_events;
    wm__buffer events;
    wm__pulse *pulse;  /* Or NULL. */
    unsigned slowdown; /* Injected: over 1, busy work takes so many times as long. */
    int64_t owed_ns;
} wm__track;

uint64_t wm__now_ns(void);
void wm__sleep(uint64_t nanoseconds);

/* Returns the track that this thread had. Either may be NULL. */
wm__track *wm__use_track(wm__track *track);

/* Returns what this thread was doing. */
wm__activity wm__turn_to(wm__activity activity);

static inline void wm__turn_back(const wm__activity *earlier) {
    wm__turn_to(*earlier);
}

/* Until the end of the block, but for the time in other such blocks. */
#define WM__DOING(activity)                                                                        \
    __attribute__((cleanup(wm__turn_back), unused)) const wm__activity earlier_activity =          \
        wm__turn_to(activity)

#endif
