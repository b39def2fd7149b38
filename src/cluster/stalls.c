/* Finds a rank that has stalled: its process has stopped, its node is gone, or its workers are busy
 * with something that does not end. Each rank that is well says so, once in a while. Rank 0 listens
 * to the others, and rank 1 to rank 0. */
#include "base/common.h"
#include "cluster/comm_state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SECOND ((uint64_t)1000000000)
#define MOST_QUIET_NS (30 * SECOND)

enum { LEAST_BEATS_PER_TIMEOUT = 8 };

wm__pulse *wm__pulse_of(wm__comm *comm) {
    return comm ? &comm->stalls.pulse : NULL;
}

static unsigned count_watched(const wm__comm *comm) {
    const wm__rank_info rank_info = comm->link.rank_info;
    return rank_info.rank == 0 ? rank_info.ranks : rank_info.rank == 1;
}

void wm__begin_watching(wm__comm *comm, uint64_t timeout_seconds) {
    pthread_mutex_lock(&comm->lock);
    comm->stalls.first_gather = comm->gathers_ended;
    for (unsigned rank = 0; rank < count_watched(comm); rank++)
        comm->peers[rank].is_heard = false;
    pthread_mutex_unlock(&comm->lock);
    comm->stalls.timeout_ns = timeout_seconds * SECOND;
    comm->stalls.beat_at = 0;
    comm->stalls.is_on = comm->link.rank_info.ranks > 1;
}

// A rank that has not begun this work may be at the program's own, for any time.
void wm__hear_beat(wm__comm *comm, unsigned from, const wm__note *note) {
    wm__peer *peer = &comm->peers[from];
    if (note->gathers < comm->stalls.first_gather)
        return;
    peer->is_heard = true;
    peer->silent_ns = 0;
    memcpy(peer->host, note->host, sizeof peer->host);
}

static wm_status send_beat(wm__comm *comm) {
    wm__note note = {.kind = WM__BEAT};
    if (gethostname(note.host, sizeof note.host - 1) != 0)
        strcpy(note.host, "an unknown host");
    pthread_mutex_lock(&comm->lock);
    note.gathers = comm->gathers_ended;
    pthread_mutex_unlock(&comm->lock);
    return wm__send_note(comm, comm->link.rank_info.rank ? 0 : 1, note);
}

static bool is_well(wm__comm *comm) {
    const bool has_answered = !atomic_exchange(&comm->stalls.pulse.is_asked, true);
    return has_answered || comm->stalls.pulse.busy_threads <= 0;
}

static wm_status judge(wm__comm *comm, unsigned rank, uint64_t passed_ns) {
    const uint64_t timeout = comm->stalls.timeout_ns;
    const uint64_t quiet = timeout ? wm__min(timeout / 2, MOST_QUIET_NS) : MOST_QUIET_NS;
    const wm__stall_alarm alarm = comm->stalls.alarm;
    char text[WM__ERROR_BYTES];
    pthread_mutex_lock(&comm->lock);
    comm->peers[rank].silent_ns += passed_ns;
    const wm__peer peer = comm->peers[rank];
    pthread_mutex_unlock(&comm->lock);
    const bool is_final = timeout && peer.silent_ns > timeout;
    if (!peer.is_heard || peer.silent_ns < quiet ||
        (!is_final && peer.silent_ns - passed_ns >= quiet))
        return WM_OK;
    snprintf(text, sizeof text, "rank %u on %s has made no progress for %" PRIu64 " s; %s", rank,
             peer.host, peer.silent_ns / SECOND,
             is_final  ? "check that node, or raise --timeout if one call takes so long"
             : timeout ? "the run ends if that lasts until --timeout"
                       : "the others wait for it");
    alarm.sound(alarm.context, is_final, text);
    return is_final ? wm__cut_off(comm, wm__fail(WM_EIO, "%s", text)) : WM_OK;
}

// Time is counted in beats, so a job that is suspended as a whole blames nobody when it goes on.
wm_status wm__watch_for_stalls(wm__comm *comm) {
    const uint64_t timeout = comm->stalls.timeout_ns, now = wm__now_ns();
    const uint64_t period = timeout ? wm__min(timeout / LEAST_BEATS_PER_TIMEOUT, SECOND) : SECOND;
    if (!comm->stalls.is_on || comm->is_silent || now < comm->stalls.beat_at)
        return WM_OK;
    comm->stalls.beat_at = now + period;
    if (is_well(comm))
        WM__TRY(send_beat(comm));
    for (unsigned rank = 0; rank < count_watched(comm); rank++)
        WM__TRY(judge(comm, rank, period));
    return WM_OK;
}
