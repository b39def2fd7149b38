#include "base/trace.h"

#include <errno.h>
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

void wm__sleep(uint64_t nanoseconds) {
    struct timespec left = {(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
    while (clock_nanosleep(CLOCK_MONOTONIC, 0, &left, &left) == EINTR) {
    }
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

static bool is_busy(wm__activity activity) {
    return activity > WM__STARTING && activity != WM__PIPING && activity != WM__EXCHANGING;
}

// A sleep ends late, so short ones are saved up, and what one overruns is taken off the next.
static void slow_down(wm__track *track) {
    enum { LEAST_SLEEP_NS = 1000000 };
    const uint64_t now = wm__now_ns();
    track->owed_ns += (int64_t)((now - own.since) * (track->slowdown - 1));
    if (track->owed_ns < LEAST_SLEEP_NS)
        return;
    wm__sleep((uint64_t)track->owed_ns);
    track->owed_ns -= (int64_t)(wm__now_ns() - now);
}

wm__activity wm__turn_to(wm__activity activity) {
    const wm__activity earlier = own.activity;
    if (!own.track || activity == earlier)
        return earlier;
    if (own.track->slowdown > 1 && is_busy(earlier))
        slow_down(own.track);
    if (own.track->pulse) {
        own.track->pulse->is_asked = false;
        own.track->pulse->busy_threads += is_busy(activity) - is_busy(earlier);
    }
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
