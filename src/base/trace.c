#include "base/trace.h"

#include <time.h>

// Shorter events count only in the totals, and shorter gaps are closed.
enum { LEAST_NS = 10000 };

static _Thread_local struct {
    wm__track *track;
    wm__activity activity;
    uint64_t since;
} own;

uint64_t wm__now_ns(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

wm__track *wm__use_track(wm__track *track) {
    wm__track *earlier = own.track;
    own.track = track;
    return earlier;
}

// Without memory, the event is left out.
static void keep(wm__buffer *events, wm__event event) {
    wm__event *last = events->size ? (wm__event *)wm__buffer_end(events) - 1 : NULL;
    if (last && last->activity == event.activity && event.start - last->end < LEAST_NS)
        last->end = event.end;
    else if (event.end - event.start >= LEAST_NS &&
             WM__LENGTH(*events, wm__event) < WM__MOST_EVENTS)
        wm__append(events, &event, sizeof event);
}

wm__activity wm__turn_to(wm__activity activity) {
    const wm__activity earlier = own.activity;
    if (!own.track || activity == earlier)
        return earlier;
    const uint64_t now = wm__now_ns();
    if (earlier != WM__BETWEEN) {
        own.track->totals[earlier] += now - own.since;
        if (own.track->keeps_events)
            keep(&own.track->events, (wm__event){own.since, now, earlier, 0});
    }
    own.activity = activity;
    own.since = now;
    return earlier;
}
