/* The calls of a job in Python that its compiled code gives up: see job/python/call.h. */
#ifndef WM_ENGINE_CALL_REQUESTS_H
#define WM_ENGINE_CALL_REQUESTS_H

#include "engine/call/attempt.h"

/* With the stream held. Gives a log room for requests, and the replies so far. */
void wm__prepare_requests(const wm__attempt *attempt, wm__lane *lane, wm__attempt_args *args,
                          void *(*allocate)(wm__lane *, size_t));
/* With the streams held. Fetches those of the attempt, the host's too. */
void wm__fetch_requests(wm__attempt *attempt);
/* With the stream released. Has CPython reply to them, if there are any. */
void wm__answer_requests(wm__attempt *attempt);
/* Frees the replies, if all are for calls before `first`. */
void wm__drop_replies(wm__attempt *attempt, uint64_t first);

#endif
