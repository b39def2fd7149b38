/* Ranks that do the same work together.
 *
 * They meet only in gathers, and every gift to a gather carries a status. So a rank that fails goes
 * straight to a gather, which is whichever one the others come to next, and all learn of it there.
 * It tells them to hurry, and drops what they still send it. If even that fails, it is cut off. */
#ifndef WM_CLUSTER_TEAM_H
#define WM_CLUSTER_TEAM_H

#include "base/buffer.h"
#include "cluster/transport.h"

typedef struct wm__team wm__team;

/* Takes the link, even if it fails. */
wm_status wm__team_create(wm__link link, wm__team **team);
/* Waits until every rank leaves. Ranks that are still at work fail with `why`. Both accept NULL. */
void wm__team_leave(wm__team *team, const char *why);
void wm__team_free(wm__team *team);

/* A process that is alone has no team, and is rank 0 of 1. */
wm__seat wm__seat_in(const wm__team *team);
bool wm__shares_process(const wm__team *team);
/* All its later work then fails too. */
bool wm__is_cut_off(wm__team *team);

/* Whether packets may lie in a GPU's memory. If so, a thread calls `bind` before it uses the link,
 * which may then be at work on such a packet. */
bool wm__team_reach_gpu(wm__team *team, void (*bind)(void *device), void *device);

/* ---- A piece of work ---- */

typedef struct {
    /* Called once, when the work is to stop because of the latest failure of the calling thread. */
    void (*stop)(void *context, wm_status status);
    void (*tick)(void *context); /* Several times a second. */
    void *context;
} wm__watcher;

/* Pieces of work may lie inside each other, and only the outermost counts. With a watcher, a thread
 * answers the other ranks meanwhile. End the work even after a failure. */
wm_status wm__begin_work(wm__team *team, const wm__watcher *watcher);
/* Returns the same status on every rank, whose description names the rank that failed. */
wm_status wm__end_work(wm__team *team, wm_status status);

/* ---- Gathers. One thread of each rank calls these, in the same order. ---- */

typedef struct {
    const char *bytes; /* Aligned to 8. */
    uint64_t size;
} wm__gift;

/* Fails if any rank has. The caller frees `all`. */
wm_status wm__team_gather(wm__team *team, const void *bytes, size_t size, wm__gathering *all);
wm__gift wm__gift_of(const wm__gathering *all, unsigned rank);
void wm__gathering_free(wm__gathering *all);
/* A gather of nothing. Accepts NULL. */
wm_status wm__team_meet(wm__team *team);

/* The same in halves. The second does not wait if wm__has_gathered, which any thread may ask. */
wm_status wm__begin_gather(wm__team *team, const void *bytes, size_t size);
bool wm__has_gathered(wm__team *team);
wm_status wm__end_gather(wm__team *team, wm__gathering *all);

/* ---- tickets.c ---- */

/* Begins a series of tickets, numbered from 0, of which each goes to one rank. A gather must lie
 * between two series. A rank asks for its next ticket as it takes one, so it seldom waits.
 * Accepts NULL. */
wm_status wm__begin_tickets(wm__team *team);
/* One thread at a time. */
wm_status wm__take_ticket(wm__team *team, uint64_t *ticket);

typedef struct {
    uint64_t phase, done, total;
} wm__progress;

/* Tells rank 0. There, `*others` becomes the sum of the other ranks that are in that phase. */
void wm__share_progress(wm__team *team, wm__progress own, wm__progress *others);

#endif
