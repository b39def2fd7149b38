/* The notes that ranks send between allgathers. Rank 0 hands out tickets, and hears of progress. */
#include "cluster/comm_state.h"

// With the lock held. A series is known by the allgathers before it.
static uint64_t hand_out(wm__comm *comm, uint64_t series) {
    if (series > comm->tickets.series) {
        comm->tickets.series = series;
        comm->tickets.next = 0;
    }
    return series == comm->tickets.series ? comm->tickets.next++ : UINT64_MAX;
}

wm_status wm__read_note(wm__comm *comm, unsigned from, const wm__note *note) {
    wm__note reply = {WM__TICKET, .gathers = note->gathers};
    pthread_mutex_lock(&comm->lock);
    if (note->kind == WM__STOP && note->gathers >= comm->gathers_ended) {
        comm->stop_at = note->gathers;
    } else if (note->kind == WM__ASK) {
        reply.numbers[0] = hand_out(comm, note->gathers);
    } else if (note->kind == WM__TICKET && note->gathers == comm->tickets.own_series) {
        comm->tickets.own = note->numbers[0];
        comm->tickets.has_own = true;
    } else if (note->kind == WM__PROGRESS) {
        comm->peers[from].progress =
            (wm__progress){note->numbers[0], note->numbers[1], note->numbers[2]};
    } else if (note->kind == WM__BEAT) {
        wm__hear_beat(comm, from, note);
    }
    pthread_mutex_unlock(&comm->lock);
    // A failing rank answers too: the asker may need the ticket to reach the gather that tells it.
    return note->kind == WM__ASK && !comm->is_silent
               ? wm__cut_off(comm, wm__send_note(comm, from, reply))
               : WM_OK;
}

static wm_status ask(wm__comm *comm) {
    return comm->link.rank_info.rank
               ? wm__send_note(comm, 0, (wm__note){WM__ASK, .gathers = comm->tickets.own_series})
               : WM_OK;
}

wm_status wm__begin_tickets(wm__comm *comm) {
    if (!comm)
        return WM_OK;
    pthread_mutex_lock(&comm->lock);
    comm->tickets.own_series = comm->gathers_ended;
    comm->tickets.has_own = false;
    pthread_mutex_unlock(&comm->lock);
    return ask(comm);
}

static bool take_own(wm__comm *comm, uint64_t *ticket) {
    pthread_mutex_lock(&comm->lock);
    bool has = comm->tickets.has_own || !comm->link.rank_info.rank;
    *ticket =
        comm->link.rank_info.rank ? comm->tickets.own : hand_out(comm, comm->tickets.own_series);
    comm->tickets.has_own = false;
    pthread_mutex_unlock(&comm->lock);
    return has;
}

wm_status wm__take_ticket(wm__comm *comm, uint64_t *ticket) {
    for (unsigned turns = 0; !take_own(comm, ticket);)
        WM__TRY(wm__comm_wait(comm, &turns));
    return ask(comm);
}

void wm__share_progress(wm__comm *comm, wm__progress own, wm__progress *others) {
    uint64_t sending[WM__TAGS];
    *others = (wm__progress){own.phase, 0, 0};
    // A note that is lost or left out only delays the bar.
    if (comm->link.rank_info.rank) {
        if (!comm->is_failing && wm__comm_sending(comm, sending) == WM_OK && !sending[WM__NOTE_TAG])
            (void)wm__send_note(
                comm, 0, (wm__note){WM__PROGRESS, .numbers = {own.phase, own.done, own.total}});
        return;
    }
    pthread_mutex_lock(&comm->lock);
    for (unsigned rank = 1; rank < comm->link.rank_info.ranks; rank++) {
        const wm__progress *each = &comm->peers[rank].progress;
        if (each->phase == own.phase) {
            others->done += each->done;
            others->total += each->total;
        }
    }
    pthread_mutex_unlock(&comm->lock);
}
