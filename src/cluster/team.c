#include "cluster/team_state.h"

#include "base/common.h"
#include "base/trace.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEVER UINT64_MAX

enum { LEAST_REST_US = 5, MOST_REST_US = 1000, TICK_NS = 100000000 };

// What leads each gift. After a failure, the host's name and the description follow it.
typedef struct {
    uint64_t size;
    uint16_t status, is_leaving;
    uint32_t is_cause; // It was not told to stop.
} envelope;

wm__seat wm__seat_in(const wm__team *team) {
    return team ? team->link.seat : (wm__seat){0, 1, 0, 1};
}

bool wm__shares_process(const wm__team *team) {
    return team->link.shares_process;
}

static const envelope *envelope_of(const wm__gathering *all, unsigned rank) {
    return (const envelope *)(all->bytes + all->starts[rank]);
}

// The rank whose failure is to be reported, or `ranks` if none has failed.
static unsigned find_failure(const wm__gathering *all, unsigned ranks) {
    unsigned found = ranks;
    for (unsigned rank = ranks; rank--;) {
        const envelope *head = envelope_of(all, rank);
        if (head->status != WM_OK &&
            (found == ranks || head->is_cause >= envelope_of(all, found)->is_cause))
            found = rank;
    }
    return found;
}

// ---- The link, under its lock ----

static wm_status unlock(wm__team *team, wm_status status) {
    pthread_mutex_unlock(&team->lock);
    return status;
}

static void lock(wm__team *team) {
    pthread_mutex_lock(&team->lock);
    if (team->gpu.bind)
        team->gpu.bind(team->gpu.device);
}

bool wm__team_reach_gpu(wm__team *team, void (*bind)(void *device), void *device) {
    pthread_mutex_lock(&team->lock);
    team->gpu.bind = team->link.reaches_gpus ? bind : NULL, team->gpu.device = device;
    pthread_mutex_unlock(&team->lock);
    return team->link.reaches_gpus;
}

#define LOCKED(team, call, ...)                                                                    \
    (lock(team), unlock(team, (team)->link.transport->call((team)->link.handle, __VA_ARGS__)))

wm_status wm__team_send(wm__team *team, int tag, wm__packet packet) {
    return LOCKED(team, send, tag, packet);
}

// Every turn of every wait asks this first.
wm_status wm__team_sending(wm__team *team, uint64_t bytes[WM__TAGS]) {
    lock(team);
    return unlock(team, team->cut_off != WM_OK
                            ? wm__fail(team->cut_off, "%s", team->cut_off_error)
                            : team->link.transport->sending(team->link.handle, bytes));
}

wm_status wm__cut_off(wm__team *team, wm_status status) {
    lock(team);
    if (status != WM_OK && team->cut_off == WM_OK) {
        team->cut_off = status;
        strcpy(team->cut_off_error, wm_last_error());
        team->link.transport->give_up(team->link.handle, status);
    }
    return unlock(team, status);
}

bool wm__is_cut_off(wm__team *team) {
    pthread_mutex_lock(&team->lock);
    return unlock(team, team->cut_off) != WM_OK;
}

wm_status wm__team_receive(wm__team *team, int tag, uint64_t room, const wm__landing *landing,
                           wm__packet *packet, bool *under_way) {
    return LOCKED(team, receive, tag, room, landing, packet, under_way);
}

wm_status wm__send_note(wm__team *team, unsigned rank, wm__note note) {
    wm__note *copy = malloc(sizeof note);
    if (!copy)
        return wm__fail_memory();
    *copy = note;
    return wm__team_send(team, WM__NOTE_TAG, (wm__packet){(char *)copy, sizeof note, rank, NULL});
}

// ---- Receiving ----

static void start_failing(wm__team *team, wm_status status) {
    if (!atomic_exchange(&team->is_failing, true) && team->watcher.stop)
        team->watcher.stop(team->watcher.context, status);
}

static wm_status stopped(void) {
    return wm__fail(WM_ESTOPPED, "another rank has failed");
}

static wm_status receive_all(wm__team *team, int tag, bool *is_busy, bool *under_way) {
    for (wm__packet packet;; *is_busy = true) {
        WM__TRY(
            wm__team_receive(team, tag, team->is_draining ? 0 : WM__MIB, NULL, &packet, under_way));
        if (!packet.bytes)
            return WM_OK;
        wm_status status = tag == WM__NOTE_TAG
                               ? wm__read_note(team, packet.peer, (const wm__note *)packet.bytes)
                               : WM_OK;
        wm__packet_free(packet);
        WM__TRY(status);
    }
}

static wm_status poll_gather(wm__team *team, bool *is_told_to_stop) {
    wm_status status = WM_OK;
    lock(team);
    if (team->is_gathering && !team->gathered.bytes) {
        status = team->link.transport->poll_gather(team->link.handle, &team->gathered);
        team->gathers_ended += team->gathered.bytes != NULL;
        team->has_gathered_failure =
            team->gathered.bytes &&
            find_failure(&team->gathered, team->link.seat.ranks) < team->link.seat.ranks;
    }
    // A note about a later gather must not spoil the end of this one.
    *is_told_to_stop =
        team->gathered.bytes ? team->has_gathered_failure : team->stop_at == team->gathers_ended;
    return unlock(team, status);
}

static wm_status receive(wm__team *team, bool *is_busy) {
    uint64_t sending[WM__TAGS];
    bool is_told_to_stop, under_way;
    WM__TRY(wm__team_sending(team, sending));
    WM__TRY(receive_all(team, WM__NOTE_TAG, is_busy, &team->has_packets_under_way));
    for (int tag = WM__NOTE_TAG + 1; team->is_failing && tag < WM__TAGS; tag++) {
        WM__TRY(receive_all(team, tag, is_busy, &under_way));
        team->has_packets_under_way |= under_way;
    }
    WM__TRY(poll_gather(team, &is_told_to_stop));
    if (is_told_to_stop && !team->is_failing)
        start_failing(team, stopped());
    return WM_OK;
}

static void note_failure(wm__team *team, wm_status status) {
    if (status == WM_OK || team->is_failing)
        return;
    team->own_failure = status;
    strcpy(team->own_error, wm_last_error());
    start_failing(team, status);
}

// Receives what has come, unless another thread is at it, and then rests. It fails only if the link
// does. `*turns` counts those in which nothing moved.
static wm_status pump(wm__team *team, unsigned *turns) {
    WM__DOING(WM__EXCHANGING);
    wm_status status = WM_OK;
    bool is_busy = false;
    if (pthread_mutex_trylock(&team->pump_lock) == 0) {
        note_failure(team, status = receive(team, &is_busy));
        if (team->exchange && !team->is_failing)
            note_failure(team, wm__exchange_pump(team->exchange, &is_busy));
        pthread_mutex_unlock(&team->pump_lock);
    }
    *turns = is_busy ? 0 : *turns + (*turns < UINT_MAX);
    if (*turns > 1)
        team->link.transport->rest(
            team->link.handle, (unsigned)wm__min((uint64_t)LEAST_REST_US * *turns, MOST_REST_US));
    return status;
}

wm_status wm__team_wait(wm__team *team, unsigned *turns) {
    WM__TRY(pump(team, turns));
    return team->is_failing ? stopped() : WM_OK;
}

// ---- Gathers ----

static wm_status begin_gather(wm__team *team, envelope head, const void *bytes) {
    wm__buffer *gift = &team->gift;
    wm__buffer_free(gift);
    wm__append(gift, &head, sizeof head);
    wm__append(gift, bytes, head.size);
    wm__append(gift, &(uint64_t){0}, -gift->size % 8);
    WM__TRY(wm__buffer_status(gift));
    lock(team);
    wm_status status =
        team->link.transport->begin_gather(team->link.handle, gift->data, gift->size);
    team->is_gathering = status == WM_OK;
    return unlock(team, status);
}

wm__gift wm__gift_of(const wm__gathering *all, unsigned rank) {
    const envelope *head = envelope_of(all, rank);
    return (wm__gift){(const char *)(head + 1), head->size};
}

void wm__gathering_free(wm__gathering *all) {
    free(all->bytes), free(all->starts);
    *all = (wm__gathering){0};
}

static wm_status finish_gather(wm__team *team, wm__gathering *all) {
    for (unsigned turns = 0;;) {
        pthread_mutex_lock(&team->lock);
        *all = team->gathered, team->gathered = (wm__gathering){0};
        team->is_gathering = !all->bytes;
        pthread_mutex_unlock(&team->lock);
        if (all->bytes)
            return WM_OK;
        WM__TRY(pump(team, &turns));
    }
}

bool wm__has_gathered(wm__team *team) {
    pthread_mutex_lock(&team->lock);
    bool has = team->gathered.bytes && !team->has_gathered_failure;
    pthread_mutex_unlock(&team->lock);
    return has;
}

static void set_draining(wm__team *team, bool is_draining) {
    pthread_mutex_lock(&team->pump_lock);
    team->is_draining = team->has_packets_under_way = is_draining;
    pthread_mutex_unlock(&team->pump_lock);
}

static bool has_packets_under_way(wm__team *team) {
    pthread_mutex_lock(&team->pump_lock);
    bool has = team->has_packets_under_way;
    pthread_mutex_unlock(&team->pump_lock);
    return has;
}

// On all ranks: leaves no packet between them. Once each one's sends have been taken, none is left
// to begin receiving.
static wm_status drain(wm__team *team) {
    uint64_t sending[WM__TAGS];
    wm__gathering all;
    unsigned turns = 0;
    team->is_failing = team->is_silent = true;
    // This waits for a thread that may still be passing packets on.
    set_draining(team, false);
    do {
        WM__TRY(pump(team, &turns));
        WM__TRY(wm__team_sending(team, sending));
    } while (memcmp(sending, (uint64_t[WM__TAGS]){0}, sizeof sending) != 0);
    WM__TRY(begin_gather(team, (envelope){0}, ""));
    WM__TRY(finish_gather(team, &all));
    wm__gathering_free(&all);
    wm_status status = WM_OK;
    for (set_draining(team, true); status == WM_OK && has_packets_under_way(team);)
        status = pump(team, &turns);
    set_draining(team, false);
    team->exchanges = 0;
    return status;
}

// What every rank says alike is no rank's fault.
static wm_status describe_failure(const wm__gathering *all, unsigned ranks, unsigned failed) {
    const char *host = wm__gift_of(all, failed).bytes, *text = host + strlen(host) + 1;
    wm_status status = envelope_of(all, failed)->status;
    for (unsigned rank = 0; rank < ranks; rank++) {
        const char *other = wm__gift_of(all, rank).bytes;
        if (envelope_of(all, rank)->status != status ||
            strcmp(other + strlen(other) + 1, text) != 0)
            return wm__fail(status, "rank %u on %s: %s", failed, host, text);
    }
    return wm__fail(status, "%s", text);
}

static wm_status tell_verdict(const wm__team *team) {
    return wm__fail(team->verdict, "%s", team->verdict_error);
}

wm_status wm__end_gather(wm__team *team, wm__gathering *all) {
    const unsigned ranks = team->link.seat.ranks;
    WM__TRY(finish_gather(team, all));
    unsigned failed = find_failure(all, ranks);
    if (failed == ranks)
        return WM_OK;
    team->verdict = describe_failure(all, ranks, failed);
    strcpy(team->verdict_error, wm_last_error());
    team->are_all_leaving = true;
    for (unsigned rank = 0; rank < ranks; rank++)
        team->are_all_leaving &= envelope_of(all, rank)->is_leaving;
    wm__gathering_free(all);
    const bool has_drained = drain(team) == WM_OK;
    return has_drained ? tell_verdict(team) : wm__cut_off(team, tell_verdict(team));
}

// What this rank has received may be incomplete once it is failing, so it gives nothing more.
wm_status wm__begin_gather(wm__team *team, const void *bytes, size_t size) {
    if (team->verdict != WM_OK)
        return tell_verdict(team);
    return team->is_failing ? stopped() : begin_gather(team, (envelope){.size = size}, bytes);
}

wm_status wm__team_gather(wm__team *team, const void *bytes, size_t size, wm__gathering *all) {
    *all = (wm__gathering){0};
    WM__TRY(wm__begin_gather(team, bytes, size));
    return wm__end_gather(team, all);
}

wm_status wm__team_meet(wm__team *team) {
    wm__gathering all;
    if (!team)
        return WM_OK;
    wm_status status = wm__team_gather(team, "", 0, &all);
    wm__gathering_free(&all);
    return status;
}

// ---- Failing together ----

static wm_status tell_to_stop(wm__team *team) {
    pthread_mutex_lock(&team->lock);
    wm__note note = {WM__STOP, team->gathers_ended, {0}};
    pthread_mutex_unlock(&team->lock);
    for (unsigned rank = 0; rank < team->link.seat.ranks; rank++)
        WM__TRY(rank == team->link.seat.rank ? WM_OK : wm__send_note(team, rank, note));
    return WM_OK;
}

static wm_status gather_failure(wm__team *team, envelope head, const char *error) {
    char text[HOST_NAME_MAX + 1 + WM__ERROR_BYTES] = "";
    wm__gathering all = {0};
    if (gethostname(text, HOST_NAME_MAX) != 0)
        strcpy(text, "an unknown host");
    size_t start = strlen(text) + 1;
    head.size = start + (size_t)snprintf(text + start, WM__ERROR_BYTES, "%s", error) + 1;
    team->is_failing = true;
    // A gather that is under way comes first, and may show an earlier failure.
    if (team->is_gathering)
        WM__TRY(wm__end_gather(team, &all));
    wm__gathering_free(&all);
    WM__TRY(head.is_cause && !head.is_leaving ? tell_to_stop(team) : WM_OK);
    WM__TRY(begin_gather(team, head, text));
    return wm__end_gather(team, &all);
}

static wm_status fail_together(wm__team *team, envelope head, const char *error) {
    wm_status status = wm__team_sending(team, (uint64_t[WM__TAGS]){0});
    if (status == WM_OK)
        status = gather_failure(team, head, error);
    if (team->verdict != WM_OK)
        return status;
    // The link has failed, which matters less than a failure of this rank's own.
    return wm__cut_off(team, head.is_cause && !head.is_leaving ? wm__fail(head.status, "%s", error)
                                                               : status);
}

static wm_status keep_pumping(void *context) {
    wm__team *team = context;
    uint64_t tick_at = wm__now_ns() + TICK_NS;
    for (unsigned turns = 0; !team->is_over && pump(team, &turns) == WM_OK;)
        if (wm__now_ns() >= tick_at)
            team->watcher.tick(team->watcher.context), tick_at = wm__now_ns() + TICK_NS;
    return WM_OK;
}

wm_status wm__begin_work(wm__team *team, const wm__watcher *watcher) {
    if (!team || team->depth++)
        return WM_OK;
    team->is_failing = team->is_silent = team->is_over = false;
    team->own_failure = team->verdict = WM_OK;
    if (!watcher)
        return WM_OK;
    team->watcher = *watcher;
    return wm__thread_start(&team->pump, keep_pumping, team);
}

wm_status wm__end_work(wm__team *team, wm_status status) {
    char error[WM__ERROR_BYTES];
    if (!team || --team->depth)
        return status;
    team->is_over = true;
    wm__thread_join(&team->pump, WM_OK);
    team->watcher = (wm__watcher){0};
    if (team->verdict != WM_OK)
        return tell_verdict(team);
    if (status == WM_OK && !team->is_failing && (status = wm__team_meet(team)) == WM_OK)
        return WM_OK;
    if (team->verdict != WM_OK)
        return status;
    bool is_told = team->is_failing && (status == WM_ESTOPPED || status == WM_OK);
    strcpy(error, team->own_failure ? team->own_error
                  : is_told         ? "it was stopped"
                                    : wm_last_error());
    status = team->own_failure ? team->own_failure : is_told ? WM_ESTOPPED : status;
    return fail_together(
        team, (envelope){0, (uint16_t)status, false, team->own_failure || !is_told}, error);
}

wm_status wm__team_create(wm__link link, wm__team **team) {
    wm__progress *progress = calloc(link.seat.ranks, sizeof *progress);
    if (!progress || !(*team = malloc(sizeof **team))) {
        free(progress);
        link.transport->give_up(link.handle, wm__fail_memory());
        link.transport->close(link.handle);
        return WM_ENOMEM;
    }
    **team = (wm__team){link, .lock = PTHREAD_MUTEX_INITIALIZER, .stop_at = NEVER,
                        .progress = progress, .pump_lock = PTHREAD_MUTEX_INITIALIZER};
    return WM_OK;
}

void wm__team_leave(wm__team *team, const char *why) {
    char error[WM__ERROR_BYTES];
    if (!team)
        return;
    snprintf(error, sizeof error, "%s", why);
    do {
        team->verdict = WM_OK;
        fail_together(team, (envelope){0, WM_ESTOPPED, true, true}, error);
    } while (!wm__is_cut_off(team) && !team->are_all_leaving);
}

void wm__team_free(wm__team *team) {
    if (!team)
        return;
    team->link.transport->close(team->link.handle);
    wm__buffer_free(&team->gift);
    free(team->progress);
    free(team);
}
