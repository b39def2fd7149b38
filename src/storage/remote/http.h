/* HTTP requests through libcurl, and trying them again. Certificates are always verified, and no
 * redirect is followed unless the caller does it. */
#ifndef WM_STORAGE_REMOTE_HTTP_H
#define WM_STORAGE_REMOTE_HTTP_H

#include "storage/access.h"

typedef struct {
    wm__access *access;
    const atomic_bool *stop; /* Or NULL. */
    bool is_hasty;           /* For tidying up after a failure: it soon gives up. */
} wm__client;

static inline wm__client wm__reading_client(wm__access *access) {
    return (wm__client){access, access->stop, false};
}

/* A body that need not lie in memory. It may be read again from its start. */
typedef struct wm__body {
    wm_status (*read)(struct wm__body *body, uint64_t offset, char *to, size_t size);
    uint64_t size;
} wm__body;

/* A store's own call starts with this. */
typedef struct wm__call {
    wm__client client;
    const char *action, *shown; /* For "cannot ACTION SHOWN". */
    const char *method;
    const char *body;
    size_t body_bytes;
    wm__body *source;     /* In place of `body`. */
    bool is_unrepeatable; /* A second attempt must know that it is one. */
    /* With one of these, the body of a success does not go to `answer`. */
    char *to;
    size_t room;
    bool (*take)(struct wm__call *call, const char *bytes, size_t size);

    /* Each attempt sets these. They may hold secrets. */
    wm__buffer url;
    wm__strings headers; /* Strings. */
    const char *ca_bundle;
    bool negotiates;

    long code;
    wm__buffer answer, answer_headers, location;
    size_t got;      /* Of a success's body. Over `room` if it did not fit. */
    bool is_passing; /* The attempt's failure may not happen again. */
    unsigned attempts;
} wm__call;

wm_status wm__add_header(wm__call *call, const char *format, ...);
/* Makes one request, and empties `url` and `headers`. Any code counts as success. */
wm_status wm__send(wm__call *call);
/* Makes attempts until one succeeds or fails for good, with waits between them. */
wm_status wm__persist(wm__call *call, wm_status (*attempt)(wm__call *call));
/* Frees it, and returns the status. */
wm_status wm__end_call(wm__call *call, wm_status status);
/* How long a server may be silent before it counts as gone. */
wm_status wm__stall_seconds(unsigned *seconds);
void wm__close_connections(wm__access *access);

/* Of the answer. Empty if it is missing, too long or not printable. */
void wm__find_header(const wm__call *call, const char *name, char *value, size_t size);
static inline bool wm__is_success(const wm__call *call) {
    return call->code / 100 == 2;
}
bool wm__is_redirect(const wm__call *call);
/* Makes the answer's location the next URL, unless that drops from HTTPS to HTTP. */
wm_status wm__follow(wm__call *call, bool was_secure);

wm_status wm__fail_call(const wm__call *call, wm_status status, const char *format, ...);
/* For an answer that is no success. `said` is the server's text, and may be empty. Any of the
 * secrets, which end with NULL, are taken out of it. */
wm_status wm__refuse_answer(wm__call *call, const char *said, const char *const *secrets,
                            const char *remedy);
/* For a success whose body is not what was asked for. */
wm_status wm__refuse_nonsense(wm__call *call, const char *expected);

bool wm__is_printable(const char *text);
/* Escapes all but letters, digits, -._~ and the bytes in `kept`. */
void wm__append_escaped(wm__buffer *url, const char *text, const char *kept);

#endif
