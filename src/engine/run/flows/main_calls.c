#include "engine/run/flows/main_calls.h"

#include "base/hash.h"
#include "engine/run/flows/flow.h"
#include "engine/run/run.h"

#include <stdio.h>

// A call with copies of all that it points to, since rank 0 does not wait for the others.
typedef struct posted_call {
    struct posted_call *next;
    unsigned readers; // The followers that have yet to pass it.
    wm__main_call call;
    wm__buffer words, bytes;
    wm__strings strings;
} posted_call;

// The calls that rank 0 has made. The last rank to leave frees it.
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    posted_call *first, *last;
    unsigned ranks, ranks_left;
    bool has_ended;
} call_list;

struct wm__main {
    wm_flow *flow;
    call_list *calls; // NULL if the ranks are processes.
};

static void free_call(posted_call *posted) {
    wm__strings_free(&posted->strings);
    wm__buffer_free(&posted->words);
    wm__buffer_free(&posted->bytes);
    free(posted);
}

// ---- Threads ----

static wm_status copy_text(posted_call *posted, const char **text) {
    if (!*text)
        return WM_OK;
    WM__TRY(wm__add_string(&posted->strings, *text));
    *text = (*WM__LAST(posted->strings));
    return WM_OK;
}

static wm_status copy_call(const wm__main_call *call, posted_call *posted) {
    posted->call = *call;
    for (size_t i = 0; i < WM__COUNT(call->texts); i++)
        WM__TRY(copy_text(posted, &posted->call.texts[i]));
    for (size_t i = 0; call->words && (i == 0 || call->words[i - 1]); i++) {
        const char *word = call->words[i];
        WM__TRY(copy_text(posted, &word));
        wm__append(&posted->words, &word, sizeof word);
    }
    wm__append(&posted->bytes, call->bytes, call->size);
    posted->call.words = (const char *const *)posted->words.data;
    posted->call.bytes = posted->bytes.data;
    return wm__allocated(!posted->words.failed && !posted->bytes.failed);
}

static wm_status post(call_list *calls, const wm__main_call *call) {
    posted_call *posted = calloc(1, sizeof *posted);
    WM__TRY(wm__allocated(posted));
    const wm_status status = copy_call(call, posted);
    if (status != WM_OK) {
        free_call(posted);
        return status;
    }
    pthread_mutex_lock(&calls->lock);
    posted->readers = calls->ranks - 1;
    *(calls->first ? &calls->last->next : &calls->first) = posted;
    calls->last = posted;
    pthread_cond_broadcast(&calls->changed);
    pthread_mutex_unlock(&calls->lock);
    return WM_OK;
}

// Waits for the call after `latest`, which is NULL at the start. Gives NULL after the last.
static posted_call *next_call(call_list *calls, posted_call *latest) {
    WM__DOING(WM__EXCHANGING);
    pthread_mutex_lock(&calls->lock);
    posted_call *const *link = latest ? &latest->next : &calls->first;
    while (!*link && !calls->has_ended)
        pthread_cond_wait(&calls->changed, &calls->lock);
    posted_call *next = *link;
    if (latest && next && --latest->readers == 0) {
        calls->first = next;
        free_call(latest);
    }
    pthread_mutex_unlock(&calls->lock);
    return next;
}

// A rank that has failed stops at once, since the others may be waiting to learn of that.
static void follow(wm_flow *flow, call_list *calls) {
    for (posted_call *each = NULL; flow->status == WM_OK && (each = next_call(calls, each));)
        each->call.repeat(flow, &each->call);
    wm__release_all(&flow->twin_data);
}

static void leave(call_list *calls, bool ends) {
    pthread_mutex_lock(&calls->lock);
    calls->has_ended |= ends;
    const bool is_last = --calls->ranks_left == 0;
    pthread_cond_broadcast(&calls->changed);
    pthread_mutex_unlock(&calls->lock);
    if (!is_last)
        return;
    for (posted_call *each; (each = calls->first); free_call(each))
        calls->first = each->next;
    free(calls);
}

static wm_status share_list(wm__comm *comm, call_list **calls) {
    const wm__rank_info rank_info = wm__rank_info_of(comm);
    call_list *own = rank_info.rank ? NULL : malloc(sizeof *own);
    WM__TRY(wm__allocated(own || rank_info.rank));
    if (own)
        *own = (call_list){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                           .ranks = rank_info.ranks, .ranks_left = rank_info.ranks};
    *calls = own;
    const wm_status status = wm__broadcast(comm, calls, sizeof(void *));
    // Once cut off, another rank may have got the address.
    if (status != WM_OK && !wm__is_cut_off(comm))
        free(own);
    return status;
}

// ---- Processes ----

typedef struct {
    char function[32];
    uint64_t hash, is_crowded;
} call_digest;

uint64_t wm__hash_call(const wm__main_call *call) {
    uint64_t hash = wm__hash(call->numbers, sizeof call->numbers, (uint64_t)call->shape.dimensions);
    for (int d = 0; d < call->shape.dimensions && d < (int)WM__COUNT(call->shape.size); d++)
        wm__mix_number(&hash, (uint64_t)call->shape.size[d]);
    for (size_t i = 0; i < WM__COUNT(call->texts); i++)
        wm__mix_text(&hash, call->texts[i] ? call->texts[i] : "");
    for (const char *const *word = call->words; word && *word; word++)
        wm__mix_text(&hash, *word);
    wm__mix(&hash, call->bytes, call->size);
    return hash;
}

static wm_status refuse_difference(const wm_flow *flow, unsigned rank, const call_digest *first,
                                   const call_digest *other) {
    const bool is_same = strcmp(first->function, other->function) == 0;
    return wm__fail(WM_EJOB,
                    "the ranks of %s differ: rank %u comes to %s %s%s; main.c runs on every rank, "
                    "so it must not depend on the time, the node or a seed that varies",
                    flow->run->exec.job->name, rank, other->function,
                    is_same ? "with other arguments than rank 0" : "where rank 0 comes to ",
                    is_same ? "" : first->function);
}

static wm_status compare(wm_flow *flow, const wm__main_call *call, bool *is_crowded) {
    wm__comm *comm = flow->run->exec.comm;
    call_digest own = {.hash = wm__hash_call(call), .is_crowded = *is_crowded};
    wm__gathered all;
    snprintf(own.function, sizeof own.function, "%s", call->function);
    WM__TRY(wm__allgather(comm, &own, sizeof own, &all));
    const call_digest *first = (const call_digest *)wm__payload_of(&all, 0).bytes;
    wm_status status = WM_OK;
    for (unsigned rank = 0; status == WM_OK && rank < wm__rank_info_of(comm).ranks; rank++) {
        const call_digest *other = (const call_digest *)wm__payload_of(&all, rank).bytes;
        if (other->hash != first->hash || strcmp(other->function, first->function) != 0)
            status = refuse_difference(flow, rank, first, other);
        *is_crowded |= other->is_crowded != 0;
    }
    wm__gathered_free(&all);
    return status;
}

// ---- Both ----

// The engine forgets main.c during a call, so that the library's own calls pass.
wm__call_scope wm__begin_main_call(wm_engine *engine, const wm__main_call *call, bool is_crowded) {
    wm__call_scope scope = {call, .main = engine ? engine->main : NULL};
    if (!scope.main)
        return scope;
    engine->main = NULL;
    wm_flow *flow = scope.main->flow;
    scope.is_crowded = is_crowded && !scope.main->calls;
    if (flow->status == WM_OK)
        wm__keep_in_flow(flow, scope.main->calls ? post(scope.main->calls, call)
                                                 : compare(flow, call, &scope.is_crowded));
    scope.status = flow->status;
    return scope;
}

void wm__end_main_call(const wm__call_scope *scope) {
    if (scope->main)
        scope->main->flow->run->exec.job->engine->main = scope->main;
}

void wm__run_main(wm_flow *flow) {
    wm_run *run = flow->run;
    const wm__rank_info rank_info = wm__rank_info_of(run->exec.comm);
    wm__main state = {flow, NULL};
    if (rank_info.ranks > 1 && wm__shares_process(run->exec.comm) &&
        !wm__keep_in_flow(flow, share_list(run->exec.comm, &state.calls)))
        return;
    if (state.calls && rank_info.rank) {
        follow(flow, state.calls);
    } else {
        run->exec.job->engine->main = rank_info.ranks > 1 ? &state : NULL;
        run->exec.job->main(flow);
        run->exec.job->engine->main = NULL;
    }
    if (state.calls)
        leave(state.calls, !rank_info.rank);
    else if (rank_info.ranks > 1 && flow->status == WM_OK)
        wm__keep_in_flow(flow,
                         compare(flow, &(wm__main_call){.function = "its end"}, &(bool){false}));
}

wm_data *wm__twin_data(wm_flow *flow, uint64_t number, bool forgets) {
    WM__FOR (each, flow->twin_data) {
        wm_data *twin = *each;
        if (!twin || twin->number_in_main != number)
            continue;
        *each = forgets ? NULL : twin;
        return twin;
    }
    return NULL;
}

void wm__keep_twin_data(wm_flow *flow, wm_data *data) {
    if (data)
        wm__keep_in_flow(flow, wm__hold_data(&flow->twin_data, data));
    wm_data_destroy(data);
}

void *wm__allocate_result(wm_flow *flow, uint64_t size, uint64_t count) {
    void *space = calloc(wm__max(count, 1), wm__max(size, 1));
    wm__keep_in_flow(flow, wm__allocated(space));
    return space;
}
