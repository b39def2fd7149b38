#include "engine/call/requests.h"

#include "engine/exec/failure.h"

#include <string.h>

static const void *bring(wm__lane *lane, const wm__buffer *bytes,
                         void *(*allocate)(wm__lane *, size_t)) {
    if (lane->backend->is_host || !bytes->size)
        return bytes->data;
    void *copy = allocate(lane, bytes->size);
    wm__upload(lane, copy, bytes->data, bytes->size);
    return copy;
}

void wm__prepare_requests(const wm__attempt *attempt, wm__lane *lane, wm__attempt_args *args,
                          void *(*allocate)(wm__lane *, size_t)) {
    if (!lane->worker->exec->job->python)
        return;
    args->requests = allocate(lane, args->calls * sizeof *args->requests);
    args->request_sizes = allocate(lane, (args->calls + 1ul) * sizeof *args->request_sizes);
    args->replies = bring(lane, &attempt->replies.buffer, allocate);
    args->reply_bytes = bring(lane, &attempt->reply_bytes, allocate);
    args->nreplies = (uint32_t)WM__SIZE(attempt->replies);
}

static void fetch(wm__lane *lane, const wm__attempt_args *args, uint64_t count, wm__buffer *all) {
    uint64_t bytes = 0;
    if (!count)
        return;
    wm__block joined =
        wm__concatenate(lane, args->requests, args->request_sizes, count, &bytes, wm__own_memory);
    wm__wait(lane);
    char *to = wm__reserve(all, bytes);
    if (WM__DO(lane, wm__allocated(to))) {
        wm__download_to(lane, to, joined.at, bytes);
        wm__resize(all, all->size + bytes);
    }
    wm__give_back(&joined);
}

void wm__fetch_requests(wm__attempt *attempt) {
    const wm__host_calls *host = &attempt->host;
    fetch(attempt->lane, &attempt->args, attempt->outcome.requests, &attempt->requests);
    fetch(host->lane, &host->args, host->outcome.requests, &attempt->requests);
}

static wm_status check_worker(const void *worker) {
    return wm__check_wanted(worker);
}

static int by_call(const void *a, const void *b) {
    return wm__order(((const wm__reply *)a)->call, ((const wm__reply *)b)->call);
}

// The message has each reply after its call and its size.
static wm_status add_replies(wm__attempt *attempt, const wm__buffer *message) {
    const size_t start = attempt->reply_bytes.size;
    uint64_t head[2];
    for (size_t at = 0; at < message->size; at += sizeof head + head[1]) {
        memcpy(head, message->data + at, sizeof head);
        WM__PUSH(attempt->replies, {(uint32_t)head[0], start + at + sizeof head});
    }
    WM__SORT(attempt->replies, by_call);
    wm__append(&attempt->reply_bytes, message->data, message->size);
    WM__TRY(wm__buffer_status(&attempt->replies.buffer));
    return wm__buffer_status(&attempt->reply_bytes);
}

void wm__answer_requests(wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    if (attempt->requests.size) {
        WM__DOING(attempt->entry == WM__MAP ? WM__MAPPING : WM__REDUCING);
        WM__DO(lane,
               wm__python_ask(lane->worker->exec->job->python,
                              (wm__patience){check_worker, lane->worker}, &attempt->requests));
        WM__DO(lane, add_replies(attempt, &attempt->requests));
    }
    wm__buffer_free(&attempt->requests);
}

void wm__drop_replies(wm__attempt *attempt, uint64_t first) {
    if (attempt->replies.buffer.size && WM__LAST(attempt->replies)->call >= first)
        return;
    wm__buffer_free(&attempt->replies.buffer);
    wm__buffer_free(&attempt->reply_bytes);
}
