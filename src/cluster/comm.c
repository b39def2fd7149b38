#include "cluster/comm_state.h"

#include "base/common.h"
#include "base/trace.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEVER UINT64_MAX

enum { LEAST_REST_US = 5, MOST_REST_US = 1000, TICK_NS = 100000000 };

// What leads each payload. After a failure, the host's name and the description follow it.
typedef struct {
    uint64_t size;
    uint16_t status, is_leaving;
    uint32_t is_cause; // It was not told to stop.
} envelope;

wm__rank_info wm__rank_info_of(const wm__comm *comm) {
    return comm ? comm->link.rank_info : (wm__rank_info){0, 1, 0, 1};
}

bool wm__shares_process(const wm__comm *comm) {
    return comm->link.shares_process;
}

static const envelope *envelope_of(const wm__gathered *all, unsigned rank) {
    return (const envelope *)(all->bytes + all->starts[rank]);
}

// The rank whose failure is to be reported, or `ranks` if none has failed.
static unsigned find_failure(const wm__gathered *all, unsigned ranks) {
    unsigned found = ranks;
    for (unsigned rank = ranks; rank--;) {
        const envelope *head = envelope_of(all, rank);
        if (head->status != WM_OK &&
            (found == ranks || head->is_cause >= envelope_of(all, found)->is_cause))
            found = rank;
    }
    return found;
}

// ---- Receiving ----

static void start_failing(wm__comm *comm, wm_status status) {
    if (!atomic_exchange(&comm->is_failing, true) && comm->watcher.stop)
        comm->watcher.stop(comm->watcher.context, status);
}

static wm_status stopped(void) {
    return wm__fail(WM_ESTOPPED, "another rank has failed");
}

static wm_status receive_all(wm__comm *comm, int tag, bool *is_busy, bool *under_way) {
    for (wm__packet packet;; *is_busy = true) {
        WM__TRY(
            wm__comm_receive(comm, tag, comm->is_draining ? 0 : WM__MIB, NULL, &packet, under_way));
        if (!packet.bytes)
            return WM_OK;
        wm_status status = tag == WM__NOTE_TAG
                               ? wm__read_note(comm, packet.peer, (const wm__note *)packet.bytes)
                               : WM_OK;
        wm__packet_free(packet);
        WM__TRY(status);
    }
}

static wm_status poll_gather(wm__comm *comm, bool *is_told_to_stop) {
    wm_status status = WM_OK;
    wm__lock_link(comm);
    if (comm->is_gathering && !comm->gathered.bytes) {
        status = comm->link.transport->poll_gather(comm->link.handle, &comm->gathered);
        comm->gathers_ended += comm->gathered.bytes != NULL;
        comm->has_gathered_failure =
            comm->gathered.bytes &&
            find_failure(&comm->gathered, comm->link.rank_info.ranks) < comm->link.rank_info.ranks;
    }
    // A note about a later gather must not spoil the end of this one.
    *is_told_to_stop =
        comm->gathered.bytes ? comm->has_gathered_failure : comm->stop_at == comm->gathers_ended;
    return wm__unlock_link(comm, status);
}

static wm_status receive(wm__comm *comm, bool *is_busy) {
    uint64_t sending[WM__TAGS];
    bool is_told_to_stop, under_way;
    WM__TRY(wm__comm_sending(comm, sending));
    WM__TRY(receive_all(comm, WM__NOTE_TAG, is_busy, &comm->has_packets_under_way));
    for (int tag = WM__NOTE_TAG + 1; comm->is_failing && tag < WM__TAGS; tag++) {
        WM__TRY(receive_all(comm, tag, is_busy, &under_way));
        comm->has_packets_under_way |= under_way;
    }
    WM__TRY(poll_gather(comm, &is_told_to_stop));
    if (is_told_to_stop && !comm->is_failing)
        start_failing(comm, stopped());
    return wm__watch_for_stalls(comm);
}

static void note_failure(wm__comm *comm, wm_status status) {
    if (status == WM_OK || comm->is_failing)
        return;
    comm->own_failure = status;
    strcpy(comm->own_error, wm_last_error());
    start_failing(comm, status);
}

// Receives what has come, unless another thread is at it, and then rests. It fails only if the link
// does. `*turns` counts those in which nothing moved.
static wm_status pump(wm__comm *comm, unsigned *turns) {
    WM__DOING(WM__EXCHANGING);
    wm_status status = WM_OK;
    bool is_busy = false;
    if (pthread_mutex_trylock(&comm->pump_lock) == 0) {
        note_failure(comm, status = receive(comm, &is_busy));
        if (comm->exchange && !comm->is_failing)
            note_failure(comm, wm__exchange_pump(comm->exchange, &is_busy));
        pthread_mutex_unlock(&comm->pump_lock);
    }
    *turns = is_busy ? 0 : *turns + (*turns < UINT_MAX);
    if (*turns > 1)
        comm->link.transport->rest(
            comm->link.handle, (unsigned)wm__min((uint64_t)LEAST_REST_US * *turns, MOST_REST_US));
    return status;
}

wm_status wm__comm_wait(wm__comm *comm, unsigned *turns) {
    WM__TRY(pump(comm, turns));
    return comm->is_failing ? stopped() : WM_OK;
}

// ---- Allgathers ----

static wm_status begin_gather(wm__comm *comm, envelope head, const void *bytes) {
    wm__buffer *payload = &comm->payload;
    wm__buffer_free(payload);
    wm__append(payload, &head, sizeof head);
    wm__append(payload, bytes, head.size);
    wm__append(payload, &(uint64_t){0}, -payload->size % 8);
    WM__TRY(wm__buffer_status(payload));
    if (comm->delay.nanoseconds) {
        WM__DOING(WM__EXCHANGING);
        wm__sleep(comm->delay.nanoseconds);
    }
    wm__lock_link(comm);
    wm_status status =
        comm->link.transport->begin_gather(comm->link.handle, payload->data, payload->size);
    comm->is_gathering = status == WM_OK;
    return wm__unlock_link(comm, status);
}

wm__payload wm__payload_of(const wm__gathered *all, unsigned rank) {
    const envelope *head = envelope_of(all, rank);
    return (wm__payload){(const char *)(head + 1), head->size};
}

void wm__gathered_free(wm__gathered *all) {
    free(all->bytes);
    free(all->starts);
    *all = (wm__gathered){0};
}

static wm_status finish_gather(wm__comm *comm, wm__gathered *all) {
    for (unsigned turns = 0;;) {
        pthread_mutex_lock(&comm->lock);
        *all = comm->gathered;
        comm->gathered = (wm__gathered){0};
        comm->is_gathering = !all->bytes;
        pthread_mutex_unlock(&comm->lock);
        if (all->bytes)
            return WM_OK;
        WM__TRY(pump(comm, &turns));
    }
}

bool wm__has_gathered(wm__comm *comm) {
    pthread_mutex_lock(&comm->lock);
    bool has = comm->gathered.bytes && !comm->has_gathered_failure;
    pthread_mutex_unlock(&comm->lock);
    return has;
}

static void set_draining(wm__comm *comm, bool is_draining) {
    pthread_mutex_lock(&comm->pump_lock);
    comm->is_draining = comm->has_packets_under_way = is_draining;
    pthread_mutex_unlock(&comm->pump_lock);
}

static bool has_packets_under_way(wm__comm *comm) {
    pthread_mutex_lock(&comm->pump_lock);
    bool has = comm->has_packets_under_way;
    pthread_mutex_unlock(&comm->pump_lock);
    return has;
}

// On all ranks: leaves no packet between them. Once each one's sends have been taken, none is left
// to begin receiving.
static wm_status drain(wm__comm *comm) {
    uint64_t sending[WM__TAGS];
    wm__gathered all;
    unsigned turns = 0;
    comm->is_failing = comm->is_silent = true;
    // This waits for a thread that may still be passing packets on.
    set_draining(comm, false);
    do {
        WM__TRY(pump(comm, &turns));
        WM__TRY(wm__comm_sending(comm, sending));
    } while (memcmp(sending, (uint64_t[WM__TAGS]){0}, sizeof sending) != 0);
    WM__TRY(begin_gather(comm, (envelope){0}, ""));
    WM__TRY(finish_gather(comm, &all));
    wm__gathered_free(&all);
    wm_status status = WM_OK;
    for (set_draining(comm, true); status == WM_OK && has_packets_under_way(comm);)
        status = pump(comm, &turns);
    set_draining(comm, false);
    comm->exchanges = 0;
    return status;
}

// What every rank says alike is no rank's fault.
static wm_status describe_failure(const wm__gathered *all, unsigned ranks, unsigned failed) {
    const char *host = wm__payload_of(all, failed).bytes, *text = host + strlen(host) + 1;
    wm_status status = envelope_of(all, failed)->status;
    for (unsigned rank = 0; rank < ranks; rank++) {
        const char *other = wm__payload_of(all, rank).bytes;
        if (envelope_of(all, rank)->status != status ||
            strcmp(other + strlen(other) + 1, text) != 0)
            return wm__fail(status, "rank %u on %s: %s", failed, host, text);
    }
    return wm__fail(status, "%s", text);
}

static wm_status tell_verdict(const wm__comm *comm) {
    return wm__fail(comm->verdict, "%s", comm->verdict_error);
}

wm_status wm__end_allgather(wm__comm *comm, wm__gathered *all) {
    const unsigned ranks = comm->link.rank_info.ranks;
    WM__TRY(finish_gather(comm, all));
    unsigned failed = find_failure(all, ranks);
    if (failed == ranks)
        return WM_OK;
    comm->verdict = describe_failure(all, ranks, failed);
    strcpy(comm->verdict_error, wm_last_error());
    comm->are_all_leaving = true;
    for (unsigned rank = 0; rank < ranks; rank++)
        comm->are_all_leaving &= envelope_of(all, rank)->is_leaving;
    wm__gathered_free(all);
    const bool has_drained = drain(comm) == WM_OK;
    return has_drained ? tell_verdict(comm) : wm__cut_off(comm, tell_verdict(comm));
}

// What this rank has received may be incomplete once it is failing, so it gives nothing more.
wm_status wm__begin_allgather(wm__comm *comm, const void *bytes, size_t size) {
    if (comm->verdict != WM_OK)
        return tell_verdict(comm);
    return comm->is_failing ? stopped() : begin_gather(comm, (envelope){.size = size}, bytes);
}

wm_status wm__allgather(wm__comm *comm, const void *bytes, size_t size, wm__gathered *all) {
    *all = (wm__gathered){0};
    WM__TRY(wm__begin_allgather(comm, bytes, size));
    return wm__end_allgather(comm, all);
}

wm_status wm__barrier(wm__comm *comm) {
    wm__gathered all;
    if (!comm)
        return WM_OK;
    wm_status status = wm__allgather(comm, "", 0, &all);
    wm__gathered_free(&all);
    return status;
}

wm_status wm__broadcast(wm__comm *comm, void *bytes, size_t size) {
    wm__gathered all;
    if (!comm)
        return WM_OK;
    WM__TRY(wm__allgather(comm, bytes, comm->link.rank_info.rank ? 0 : size, &all));
    const wm__payload first = wm__payload_of(&all, 0);
    memcpy(bytes, first.bytes, wm__min(size, first.size));
    wm__gathered_free(&all);
    return WM_OK;
}

wm_status wm__join_payloads(wm__comm *comm, wm__buffer *bytes) {
    wm__gathered all;
    WM__TRY(wm__buffer_status(bytes));
    if (!comm)
        return WM_OK;
    WM__TRY(wm__allgather(comm, bytes->data, bytes->size, &all));
    wm__buffer_free(bytes);
    for (unsigned rank = 0; rank < comm->link.rank_info.ranks; rank++)
        wm__append(bytes, wm__payload_of(&all, rank).bytes, wm__payload_of(&all, rank).size);
    wm__gathered_free(&all);
    return wm__buffer_status(bytes);
}

// ---- Failing together ----

static wm_status tell_to_stop(wm__comm *comm) {
    pthread_mutex_lock(&comm->lock);
    wm__note note = {WM__STOP, .gathers = comm->gathers_ended};
    pthread_mutex_unlock(&comm->lock);
    for (unsigned rank = 0; rank < comm->link.rank_info.ranks; rank++)
        WM__TRY(rank == comm->link.rank_info.rank ? WM_OK : wm__send_note(comm, rank, note));
    return WM_OK;
}

static wm_status gather_failure(wm__comm *comm, envelope head, const char *error) {
    char text[HOST_NAME_MAX + 1 + WM__ERROR_BYTES] = "";
    wm__gathered all = {0};
    if (gethostname(text, HOST_NAME_MAX) != 0)
        strcpy(text, "an unknown host");
    size_t start = strlen(text) + 1;
    head.size = start + (size_t)snprintf(text + start, WM__ERROR_BYTES, "%s", error) + 1;
    comm->is_failing = true;
    // An allgather that is under way comes first, and may show an earlier failure.
    if (comm->is_gathering)
        WM__TRY(wm__end_allgather(comm, &all));
    wm__gathered_free(&all);
    WM__TRY(head.is_cause && !head.is_leaving ? tell_to_stop(comm) : WM_OK);
    WM__TRY(begin_gather(comm, head, text));
    return wm__end_allgather(comm, &all);
}

static wm_status fail_together(wm__comm *comm, envelope head, const char *error) {
    wm_status status = wm__comm_sending(comm, (uint64_t[WM__TAGS]){0});
    if (status == WM_OK)
        status = gather_failure(comm, head, error);
    if (comm->verdict != WM_OK)
        return status;
    // The link has failed, which matters less than a failure of this rank's own.
    return wm__cut_off(comm, head.is_cause && !head.is_leaving ? wm__fail(head.status, "%s", error)
                                                               : status);
}

static wm_status keep_pumping(void *context) {
    wm__comm *comm = context;
    uint64_t tick_at = wm__now_ns() + TICK_NS;
    for (unsigned turns = 0; !comm->is_over && pump(comm, &turns) == WM_OK;) {
        if (wm__now_ns() >= tick_at) {
            comm->watcher.tick(comm->watcher.context);
            tick_at = wm__now_ns() + TICK_NS;
        }
    }
    return WM_OK;
}

wm_status wm__begin_work(wm__comm *comm, const wm__watcher *watcher) {
    if (!comm || comm->depth++)
        return WM_OK;
    comm->is_failing = comm->is_silent = comm->is_over = false;
    comm->own_failure = comm->verdict = WM_OK;
    if (!watcher)
        return WM_OK;
    comm->watcher = *watcher;
    wm__begin_watching(comm, watcher->timeout_seconds);
    return wm__thread_start(&comm->pump, keep_pumping, comm);
}

static wm_status end_together(wm__comm *comm, wm_status status) {
    char error[WM__ERROR_BYTES];
    if (comm->verdict != WM_OK)
        return tell_verdict(comm);
    if (status == WM_OK && !comm->is_failing && (status = wm__barrier(comm)) == WM_OK)
        return WM_OK;
    if (comm->verdict != WM_OK)
        return status;
    bool is_told = comm->is_failing && (status == WM_ESTOPPED || status == WM_OK);
    strcpy(error, comm->own_failure ? comm->own_error
                  : is_told         ? "it was stopped"
                                    : wm_last_error());
    status = comm->own_failure ? comm->own_failure : is_told ? WM_ESTOPPED : status;
    return fail_together(
        comm, (envelope){0, (uint16_t)status, false, comm->own_failure || !is_told}, error);
}

wm_status wm__end_work(wm__comm *comm, wm_status status) {
    if (!comm || --comm->depth)
        return status;
    comm->is_over = true;
    wm__thread_join(&comm->pump, WM_OK);
    comm->watcher = (wm__watcher){0};
    status = end_together(comm, status);
    comm->stalls.is_on = false;
    return status;
}

wm_status wm__comm_create(wm__link link, wm__stall_alarm alarm, wm__comm **comm) {
    wm__peer *peers = calloc(link.rank_info.rank ? 1 : link.rank_info.ranks, sizeof *peers);
    if (!peers || !(*comm = malloc(sizeof **comm))) {
        free(peers);
        link.transport->give_up(link.handle, wm__fail_memory());
        link.transport->close(link.handle);
        return WM_ENOMEM;
    }
    **comm =
        (wm__comm){link,           .lock = PTHREAD_MUTEX_INITIALIZER,      .stop_at = NEVER,
                   .peers = peers, .pump_lock = PTHREAD_MUTEX_INITIALIZER, .stalls.alarm = alarm};
    return WM_OK;
}

void wm__comm_leave(wm__comm *comm, const char *why) {
    char error[WM__ERROR_BYTES];
    if (!comm)
        return;
    snprintf(error, sizeof error, "%s", why);
    do {
        comm->verdict = WM_OK;
        fail_together(comm, (envelope){0, WM_ESTOPPED, true, true}, error);
    } while (!wm__is_cut_off(comm) && !comm->are_all_leaving);
}

void wm__comm_free(wm__comm *comm) {
    if (!comm)
        return;
    wm__drop_held_packets(comm);
    comm->link.transport->close(comm->link.handle);
    wm__buffer_free(&comm->payload);
    free(comm->peers);
    free(comm);
}
