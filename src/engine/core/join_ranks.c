/* An engine as one of several ranks. */
#include "base/common.h"
#include "engine/core/engine.h"

#include <stdlib.h>

enum { MOST_RANKS = 32768, MOST_THREAD_RANKS = 256 };

static wm_status check_alone(const wm_engine *engine) {
    return engine->started || engine->team
               ? wm__fail(WM_EARGUMENT, "join an engine to others once, before its first use")
               : WM_OK;
}

// Takes the link, which is empty for a process that is alone.
static wm_status join(wm_engine *engine, wm__link link) {
    if (link.seat.ranks > MOST_RANKS)
        return link.transport->close(link.handle),
               wm__fail(WM_EARGUMENT, "a job has up to %d ranks; start fewer", MOST_RANKS);
    return link.transport ? wm__team_create(link, &engine->team) : WM_OK;
}

wm_status wm_engine_join_mpi(wm_engine *engine, const int *communicator) {
    wm__link link;
    WM__TRY(check_alone(engine));
    WM__TRY(communicator ? wm__join_communicator(*communicator, &link) : wm__join_launch(&link));
    return join(engine, link);
}

wm_status wm_engine_join_threads(wm_engine *const *engines, size_t count) {
    wm__link links[MOST_THREAD_RANKS];
    if (count < 1 || count > MOST_THREAD_RANKS)
        return wm__fail(WM_EARGUMENT, "a process has 1 to %d ranks, not %zu", MOST_THREAD_RANKS,
                        count);
    for (size_t rank = 0; rank < count; rank++)
        WM__TRY(check_alone(engines[rank]));
    WM__TRY(wm__link_threads(links, (unsigned)count));
    wm_status status = WM_OK;
    for (size_t rank = 0; rank < count; rank++)
        if (join(engines[rank], links[rank]) != WM_OK)
            status = WM_ENOMEM;
    for (size_t rank = 0; status != WM_OK && rank < count; rank++)
        wm__team_free(engines[rank]->team), engines[rank]->team = NULL;
    return status;
}

unsigned wm_engine_rank(const wm_engine *engine, unsigned *ranks) {
    const wm__seat seat =
        wm__seat_in(engine->team && wm__is_cut_off(engine->team) ? NULL : engine->team);
    if (ranks)
        *ranks = seat.ranks;
    return seat.rank;
}

void wm_engine_leave(wm_engine *engine) {
    // The queue keeps any failure.
    (void)wm__take_engine_back(engine);
    wm__team_leave(engine->team, *wm_last_error() ? wm_last_error() : "it has left the job");
    wm__team_free(engine->team);
    engine->team = NULL;
}
