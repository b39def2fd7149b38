/* An engine as one of several ranks. */
#include "base/common.h"
#include "base/files.h"
#include "base/hash.h"
#include "engine/core/engine.h"

#include <stdlib.h>

enum { MOST_RANKS = 32768, MOST_THREAD_RANKS = 256 };

static wm_status check_alone(const wm_engine *engine) {
    return engine->started || engine->comm
               ? wm__fail(WM_EARGUMENT, "join an engine to others once, before its first use")
               : WM_OK;
}

static void tell_of_stall(void *engine, bool is_final, const char *text) {
    wm__engine_say(engine, is_final ? WM_FATAL : WM_WARNING, "%s", text);
}

// Takes the link, which is empty for a process that is alone.
static wm_status join(wm_engine *engine, wm__link link) {
    if (link.rank_info.ranks > MOST_RANKS) {
        link.transport->close(link.handle);
        return wm__fail(WM_EARGUMENT, "a job has up to %d ranks; start fewer", MOST_RANKS);
    }
    return link.transport
               ? wm__comm_create(link, (wm__stall_alarm){tell_of_stall, engine}, &engine->comm)
               : WM_OK;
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

static wm_status load_policy(wm_engine *engine, const char *file) {
    wm__job_place place = {0};
    char library[PATH_MAX];
    wm__buffer text = {0};
    wm_status status = wm__read_file(file, &text);
    engine->policy_hash = wm__hash(text.data, text.size, 0);
    wm__buffer_free(&text);
    if (status != WM_OK)
        return wm__fail(WM_EARGUMENT, "%s; --policy takes a C file", wm_last_error());
    WM__TRY(wm__format_path(place.path, "%s", file));
    WM__TRY(wm__cache_open(&engine->cache));
    WM__TRY(wm__compile_host_c(&engine->cache, &place, engine->settings.debug, library));
    return wm__load_policy(library, file, &engine->policy);
}

wm_status wm__set_up_rank(wm_engine *engine) {
    const wm__engine_settings *settings = &engine->settings;
    engine->policy = wm__usual_policy;
    if (settings->is_two_level)
        wm__change_policy(&engine->policy, &wm__two_level_policy);
    if (settings->policy.size)
        WM__TRY(load_policy(engine, settings->policy.data));
    if (engine->comm)
        wm__delay_link(engine->comm, settings->link_delay_ms * 1000000);
    return WM_OK;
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
