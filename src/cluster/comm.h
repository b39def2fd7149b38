/* Ranks that do the same work together.
 *
 * They meet only in allgathers, and every payload to an allgather carries a status. So a rank that
 * fails goes straight to an allgather, which is whichever one the others come to next, and all
 * learn of it there. It tells them to hurry, and drops what they still send it. If even that fails,
 * it is cut off. */
#ifndef WM_CLUSTER_COMM_H
#define WM_CLUSTER_COMM_H

#include "base/trace.h"
#include "cluster/transport.h"

typedef struct wm__comm wm__comm;

/* Names a rank that has stalled. If `is_final`, the work fails, but may never end. */
typedef struct {
    void (*sound)(void *context, bool is_final, const char *text);
    void *context;
} wm__stall_alarm;

/* Takes the link, even if it fails. */
wm_status wm__comm_create(wm__link link, wm__stall_alarm alarm, wm__comm **comm);
/* Waits until every rank leaves. Ranks that are still at work fail with `why`. Both accept NULL. */
void wm__comm_leave(wm__comm *comm, const char *why);
void wm__comm_free(wm__comm *comm);

/* A process that is alone has one rank, and is rank 0 of 1. */
wm__rank_info wm__rank_info_of(const wm__comm *comm);
bool wm__shares_process(const wm__comm *comm);
/* All its later work then fails too. */
bool wm__is_cut_off(wm__comm *comm);

/* Whether packets may lie in a GPU's memory. If so, a thread calls `bind` before it uses the link,
 * which may then be at work on such a packet. */
bool wm__comm_reach_gpu(wm__comm *comm, void (*bind)(void *device), void *device);

/* Makes all that this rank sends take so much longer. */
void wm__delay_link(wm__comm *comm, uint64_t nanoseconds);
/* What the workers' tracks share, so that it shows when they stall. NULL for NULL. */
wm__pulse *wm__pulse_of(wm__comm *comm);

/* ---- A piece of work ---- */

typedef struct {
    /* Called once, when the work is to stop because of the latest failure of the calling thread. */
    void (*stop)(void *context, wm_status status);
    void (*tick)(void *context); /* Several times a second. */
    void *context;
    uint64_t timeout_seconds; /* For a rank that stalls; 0 for none. */
} wm__watcher;

/* Pieces of work may lie inside each other, and only the outermost counts. With a watcher, a thread
 * answers the other ranks meanwhile. End the work even after a failure. */
wm_status wm__begin_work(wm__comm *comm, const wm__watcher *watcher);
/* Returns the same status on every rank, whose description names the rank that failed. */
wm_status wm__end_work(wm__comm *comm, wm_status status);

/* ---- Allgathers. One thread of each rank calls these, in the same order. ---- */

typedef struct {
    const char *bytes; /* Aligned to 8. */
    uint64_t size;
} wm__payload;

/* Fails if any rank has. The caller frees `all`. */
wm_status wm__allgather(wm__comm *comm, const void *bytes, size_t size, wm__gathered *all);
wm__payload wm__payload_of(const wm__gathered *all, unsigned rank);
void wm__gathered_free(wm__gathered *all);

/* These three accept NULL. The first is an allgather of nothing. */
wm_status wm__barrier(wm__comm *comm);
/* Gives all ranks the bytes of rank 0. */
wm_status wm__broadcast(wm__comm *comm, void *bytes, size_t size);
/* Replaces each rank's bytes by those of all, in the order of the ranks. */
wm_status wm__join_payloads(wm__comm *comm, wm__buffer *bytes);

/* The same in halves. The second does not wait if wm__has_gathered, which any thread may ask. */
wm_status wm__begin_allgather(wm__comm *comm, const void *bytes, size_t size);
bool wm__has_gathered(wm__comm *comm);
wm_status wm__end_allgather(wm__comm *comm, wm__gathered *all);

/* ---- tickets.c ---- */

/* Begins a series of tickets, numbered from 0, of which each goes to one rank. An allgather must
 * lie between two series. A rank asks for its next ticket as it takes one, so it seldom waits.
 * Accepts NULL. */
wm_status wm__begin_tickets(wm__comm *comm);
/* One thread at a time. */
wm_status wm__take_ticket(wm__comm *comm, uint64_t *ticket);

typedef struct {
    uint64_t phase, done, total;
} wm__progress;

/* Tells rank 0. There, `*others` becomes the sum of the other ranks that are in that phase. */
void wm__share_progress(wm__comm *comm, wm__progress own, wm__progress *others);

#endif
