/* An engine as one of several ranks. */
#include "base/common.h"
#include "engine/core/engine.h"

#include <stdlib.h>

enum { MOST_RANKS = 32768, MOST_THREAD_RANKS = 256 };

static wm_status check_alone(const wm_engine *engine) {
    return engine->started || engine->comm
               ? wm__fail(WM_EARGUMENT, "join an engine to others once, before its first use")
               : WM_OK;
}

// Takes the link, which is empty for a process that is alone.
static wm_status join(wm_engine *engine, wm__link link) {
    if (link.rank_info.ranks > MOST_RANKS) {
        link.transport->close(link.handle);
        return wm__fail(WM_EARGUMENT, "a job has up to %d ranks; start fewer", MOST_RANKS);
    }
    return link.transport ? wm__comm_create(link, &engine->comm) : WM_OK;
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
    for (size_t rank = 0; status != WM_OK && rank < count; rank++) {
        wm__comm_free(engines[rank]->comm);
        engines[rank]->comm = NULL;
    }
    return status;
}

unsigned wm_engine_rank(const wm_engine *engine, unsigned *ranks) {
    const wm__rank_info rank_info =
        wm__rank_info_of(engine->comm && wm__is_cut_off(engine->comm) ? NULL : engine->comm);
    if (ranks)
        *ranks = rank_info.ranks;
    return rank_info.rank;
}

void wm_engine_leave(wm_engine *engine) {
    // The queue keeps any failure.
    (void)wm__take_engine_back(engine);
    wm__comm_leave(engine->comm, *wm_last_error() ? wm_last_error() : "it has left the job");
    wm__comm_free(engine->comm);
    engine->comm = NULL;
}
