/* What the files that make up a communicator share. */
#ifndef WM_CLUSTER_COMM_STATE_H
#define WM_CLUSTER_COMM_STATE_H

#include "base/threads.h"
#include "cluster/comm.h"

#include <stdatomic.h>

/* The other tags are the exchange's. */
enum { WM__NOTE_TAG = 0 };

enum { WM__STOP, WM__ASK, WM__TICKET, WM__PROGRESS, WM__BEAT };
enum { WM__HOST_BYTES = 72 };

typedef struct {
    uint64_t kind;
    uint64_t gathers; /* How many had ended when its subject began. */
    union {
        uint64_t numbers[3];
        char host[WM__HOST_BYTES];
    };
} wm__note;

/* What this rank has heard of another. */
typedef struct {
    wm__progress progress;
    bool is_heard; /* A beat has come during this work. */
    uint64_t silent_ns;
    char host[WM__HOST_BYTES];
} wm__peer;

struct wm__comm {
    wm__link link;

    pthread_mutex_t lock; /* For the link, and the members up to the next lock. */
    struct {
        void (*bind)(void *device);
        void *device;
    } gpu;
    wm_status cut_off; /* Why the link is no longer used. */
    char cut_off_error[WM__ERROR_BYTES];
    uint64_t gathers_ended, stop_at;
    bool is_gathering, has_gathered_failure;
    wm__buffer payload;
    wm__gathered gathered;
    struct {
        uint64_t series, next; /* Those that rank 0 hands out. */
        uint64_t own_series, own;
        bool has_own;
    } tickets;
    wm__peer *peers; /* For each rank on rank 0, and for rank 0 elsewhere. */
    struct {
        atomic_uint_fast64_t nanoseconds;
        struct wm__held_packet *first, *last;
        uint64_t bytes[WM__TAGS];
    } delay;

    pthread_mutex_t pump_lock; /* Held by the one thread that receives. */
    struct wm__exchange *exchange;
    uint64_t exchanges;
    bool is_draining, has_packets_under_way;
    wm__watcher watcher;
    struct {
        wm__stall_alarm alarm;
        wm__pulse pulse;
        atomic_bool is_on;
        uint64_t timeout_ns, beat_at, first_gather;
    } stalls;

    atomic_bool is_failing, is_over;
    atomic_bool is_silent; /* All know of a failure, and nothing more may be sent. */
    wm_status own_failure; /* Of a thread that was receiving. */
    char own_error[WM__ERROR_BYTES];
    wm_status verdict; /* A failure that every rank knows of. */
    char verdict_error[WM__ERROR_BYTES];
    bool are_all_leaving;
    unsigned depth;
    wm__thread pump;
};

/* One turn of waiting for other ranks. `*turns` starts at 0. Fails once the work is failing. */
wm_status wm__comm_wait(wm__comm *comm, unsigned *turns);

/* ---- link.c ---- */

/* For a call of the transport: it also binds the thread to the GPU. */
void wm__lock_link(wm__comm *comm);
/* Returns `status`. */
wm_status wm__unlock_link(wm__comm *comm, wm_status status);

/* Any thread may call these without the lock. */
wm_status wm__comm_send(wm__comm *comm, int tag, wm__packet packet);
wm_status wm__comm_sending(wm__comm *comm, uint64_t bytes[WM__TAGS]);
wm_status wm__comm_receive(wm__comm *comm, int tag, uint64_t room,
                           const wm__receive_allocator *receive_allocator, wm__packet *packet,
                           bool *under_way);
wm_status wm__send_note(wm__comm *comm, unsigned rank, wm__note note);
/* For the latest failure, if that could leave another rank waiting. Returns `status`. */
wm_status wm__cut_off(wm__comm *comm, wm_status status);

/* ---- tickets.c ---- */

wm_status wm__read_note(wm__comm *comm, unsigned from, const wm__note *note);

/* ---- stalls.c ---- */

/* Before the pump's thread starts. */
void wm__begin_watching(wm__comm *comm, uint64_t timeout_seconds);
/* With the link's lock held. */
void wm__hear_beat(wm__comm *comm, unsigned from, const wm__note *note);
/* With the pump's lock held. A stall that lasts cuts this rank off. */
wm_status wm__watch_for_stalls(wm__comm *comm);

/* ---- delay.c, with the link's lock held ---- */

/* Takes the packet, even if it fails. */
wm_status wm__hold_packet(wm__comm *comm, int tag, wm__packet packet);
wm_status wm__send_due_packets(wm__comm *comm);
void wm__drop_held_packets(wm__comm *comm);

/* ---- exchange.c ---- */

/* With the pump's lock held. `*is_busy` is set if packets are moving. */
wm_status wm__exchange_pump(struct wm__exchange *exchange, bool *is_busy);

#endif
