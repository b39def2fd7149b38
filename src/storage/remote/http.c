#include "storage/remote/http.h"

#include "base/common.h"
#include "base/crypto.h"
#include "base/trace.h"
#include "storage/remote/curl.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { USUAL_ATTEMPTS = 12, FEW_ATTEMPTS = 3, USUAL_STALL_SECONDS = 30, HASTY_STALL_SECONDS = 5 };
enum { FIRST_WAIT_MS = 100, MOST_WAIT_MS = 15000, STOP_CHECK_MS = 20 };
enum { MOST_ANSWER_BYTES = 256 << 20, MOST_SAID_BYTES = 600, RECEIVE_BYTES = 256 << 10 };
enum { SEND_BYTES = 1 << 20 };

static wm_status read_setting(const char *name, unsigned usual, unsigned *number) {
    const char *text = wm__variable(name);
    char *end = NULL;
    unsigned long value = text ? strtoul(text, &end, 10) : usual;
    if (text && (*end || value < 1 || value > 10000))
        return wm__fail(WM_EARGUMENT, "%s takes a whole number from 1 to 10000, not \"%.100s\"",
                        name, text);
    *number = (unsigned)value;
    return WM_OK;
}

wm_status wm__stall_seconds(unsigned *seconds) {
    return read_setting("WARPMILL_STALL_SECONDS", USUAL_STALL_SECONDS, seconds);
}

bool wm__is_printable(const char *text) {
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

void wm__append_escaped(wm__buffer *url, const char *text, const char *kept) {
    for (; *text; text++)
        if ((isascii(*text) && isalnum((unsigned char)*text)) || strchr("-._~", *text) ||
            strchr(kept, *text))
            wm__append(url, text, 1);
        else
            wm__appendf(url, "%%%02X", (unsigned char)*text);
}

// ---- Failures ----

wm_status wm__fail_call(const wm__call *call, wm_status status, const char *format, ...) {
    char cause[WM__ERROR_BYTES / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return wm__fail(status, "cannot %s %s: %s", call->action, call->shown, cause);
}

static size_t secret_at(const char *text, const char *const *secrets) {
    for (; *secrets; secrets++)
        if (**secrets && wm__starts_with(text, *secrets))
            return strlen(*secrets);
    return 0;
}

wm_status wm__refuse_answer(wm__call *call, const char *said, const char *const *secrets,
                            const char *remedy) {
    char text[MOST_SAID_BYTES + 1];
    size_t size = 0;
    // Java's messages go on with a stack trace.
    for (size_t hidden; *said && *said != '\n' && size < MOST_SAID_BYTES; said += hidden + !hidden)
        text[size++] = (char)((hidden = secret_at(said, secrets)) ? '*'
                              : iscntrl((unsigned char)*said)     ? ' '
                                                                  : *said);
    text[size] = '\0';
    call->is_passing |= call->code == 408 || call->code == 429 || call->code == 500 ||
                        (call->code >= 502 && call->code <= 504);
    return wm__fail_call(call, WM_EIO, "the server answered %ld%s%s%s; %s", call->code,
                         size ? " (" : "", text, size ? ")" : "",
                         call->is_passing ? "try again later" : remedy);
}

wm_status wm__refuse_nonsense(wm__call *call, const char *expected) {
    // A body that ends with its connection can be cut without a trace.
    call->is_passing = call->attempts < FEW_ATTEMPTS;
    return wm__fail_call(call, WM_EIO, "the server's answer is not %s; check its address",
                         expected);
}

static wm_status refuse_transfer(wm__call *call, CURLcode result, const char *detail) {
    const char *remedy = "check the address and the network";
    switch (result) {
    case CURLE_ABORTED_BY_CALLBACK:
        return wm__fail(WM_ESTOPPED, "the run was stopped");
    case CURLE_WRITE_ERROR:
    case CURLE_OUT_OF_MEMORY:
        return wm__fail_call(call, WM_EIO,
                             "the server's answer is over 256 MiB, or memory has run "
                             "out; for a listing, use smaller folders");
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        remedy = "if you trust who signed its certificate, name their file in SSL_CERT_FILE, or "
                 "for S3 in AWS_CA_BUNDLE";
        break;
    case CURLE_AUTH_ERROR:
        remedy = "get a Kerberos ticket with kinit";
        break;
    default:
        call->is_passing = result != CURLE_URL_MALFORMAT && result != CURLE_UNSUPPORTED_PROTOCOL;
    }
    return wm__fail_call(call, WM_EIO, "%s; %s", *detail ? detail : wm__curl.easy_strerror(result),
                         remedy);
}

// ---- One request ----

typedef struct {
    wm__call *call;
    CURL *handle;
    time_t began;
    bool has_declined, has_stalled;
    uint64_t stall_ns, moved_at, moved_bytes;
    uint64_t given;          // Of the call's source.
    wm_status source_status; // This thread's latest failure describes it.
    char detail[CURL_ERROR_SIZE];
} transfer;

static size_t take_header(char *line, size_t one, size_t size, void *context) {
    transfer *self = context;
    wm__buffer *headers = &self->call->answer_headers;
    self->moved_at = wm__now_ns();
    if (size > 5 && memcmp(line, "HTTP/", 5) == 0)
        wm__resize(headers, 0);
    return wm__append(headers, line, size) && headers->size < WM__MIB ? one * size : 0;
}

static size_t take_body(char *bytes, size_t one, size_t size, void *context) {
    transfer *self = context;
    wm__call *call = self->call;
    if (wm__curl.easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &call->code) != CURLE_OK)
        return 0;
    if (!wm__is_success(call) || (!call->to && !call->take))
        return call->answer.size < MOST_ANSWER_BYTES && wm__append(&call->answer, bytes, size)
                   ? size
                   : 0;
    self->has_declined =
        call->take ? !call->take(call, bytes, size) : call->got + size > call->room;
    if (call->to && !self->has_declined)
        memcpy(call->to + call->got, bytes, size);
    call->got += size;
    return self->has_declined ? 0 : one * size;
}

static bool is_stopped(const wm__call *call) {
    return call->client.stop && *call->client.stop;
}

static size_t give_body(char *to, size_t one, size_t room, void *context) {
    transfer *self = context;
    wm__body *source = self->call->source;
    const size_t size = wm__min(one * room, source->size - self->given);
    self->source_status = source->read(source, self->given, to, size);
    self->given += size;
    return self->source_status == WM_OK ? size : CURL_READFUNC_ABORT;
}

static int seek_body(void *context, curl_off_t offset, int origin) {
    ((transfer *)context)->given = (uint64_t)offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

// libcurl's own limit is on the mean speed, but S3 may send one blank every few seconds for
// minutes. A quick request may finish after a stop, since it can find an earlier fault than the one
// that stopped the run.
static int check_progress(void *context, curl_off_t down_total, curl_off_t down,
                          curl_off_t up_total, curl_off_t up) {
    transfer *self = context;
    const uint64_t now = wm__now_ns(), bytes = (uint64_t)(down + up);
    (void)down_total;
    (void)up_total;
    self->moved_at = bytes != self->moved_bytes ? now : self->moved_at;
    self->moved_bytes = bytes;
    self->has_stalled = now - self->moved_at > self->stall_ns;
    return self->has_stalled || (is_stopped(self->call) && time(NULL) > self->began + 1);
}

static wm_status configure(transfer *self, const struct curl_slist *headers) {
    const wm__call *call = self->call;
    const char *bundle = call->ca_bundle ? call->ca_bundle : wm__variable("SSL_CERT_FILE");
    unsigned stall;
    WM__TRY(wm__stall_seconds(&stall));
    const long seconds = call->client.is_hasty ? (long)wm__min(stall, HASTY_STALL_SECONDS) : stall;
    self->stall_ns = (uint64_t)seconds * 1000000000;
    self->moved_at = wm__now_ns();
    bool is_set = true;
#define SET(option, value)                                                                         \
    (is_set &= wm__curl.easy_setopt(self->handle, CURLOPT_##option, value) == CURLE_OK)
    SET(URL, call->url.data);
    SET(PATH_AS_IS, 1L);
    SET(HTTPHEADER, headers);
    SET(USERAGENT, "warpmill");
    SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(SSL_VERIFYPEER, 1L);
    SET(SSL_VERIFYHOST, 2L);

    SET(SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    SET(NOSIGNAL, 1L);
    SET(ERRORBUFFER, self->detail);
    SET(BUFFERSIZE, (long)RECEIVE_BYTES);
    SET(CONNECTTIMEOUT, seconds);
    SET(HEADERFUNCTION, take_header);
    SET(HEADERDATA, self);
    SET(WRITEFUNCTION, take_body);
    SET(WRITEDATA, self);
    SET(XFERINFOFUNCTION, check_progress);
    SET(XFERINFODATA, self);
    SET(NOPROGRESS, 0L);
    SET(CUSTOMREQUEST, call->method);
    if (call->source) {
        SET(UPLOAD, 1L);
        SET(INFILESIZE_LARGE, (curl_off_t)call->source->size);
        SET(UPLOAD_BUFFERSIZE, (long)SEND_BYTES);
        SET(READFUNCTION, give_body);
        SET(READDATA, self);
        SET(SEEKFUNCTION, seek_body);
        SET(SEEKDATA, self);
    } else if (*call->method == 'P') {
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)call->body_bytes);
        SET(POSTFIELDS, call->body_bytes ? call->body : "");
    }
    // libcurl repeats a request by itself if a connection that it had kept breaks.
    SET(FRESH_CONNECT, (long)call->is_unrepeatable);
    SET(FORBID_REUSE, (long)call->is_unrepeatable);
    if (bundle)
        SET(CAINFO, bundle);
    if (call->negotiates) {
        SET(HTTPAUTH, CURLAUTH_NEGOTIATE);
        SET(USERPWD, ":");
    }
    return is_set ? WM_OK
                  : wm__fail_call(call, WM_EIO, "this libcurl lacks %s; install a full one",
                                  call->negotiates ? "Kerberos" : "an option");
}

static wm_status perform(transfer *self) {
    wm__call *call = self->call;
    const char *location = NULL;
    const size_t count = WM__SIZE(call->headers);
    struct curl_slist headers[count];
    for (size_t i = 0; i < count; i++)
        headers[i] =
            (struct curl_slist){call->headers.items[i], i + 1 < count ? &headers[i + 1] : NULL};
    WM__TRY(configure(self, headers));
    CURLcode result = wm__curl.easy_perform(self->handle);
    if (wm__curl.easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &call->code) == CURLE_OK &&
        call->code)
        call->client.access->has_reached_server = true;
    WM__TRY(self->source_status);
    if (self->has_stalled) {
        result = CURLE_OPERATION_TIMEDOUT;
        snprintf(self->detail, sizeof self->detail, "nothing has moved for %u s",
                 (unsigned)(self->stall_ns / 1000000000));
    }
    if (result != CURLE_OK && !self->has_declined)
        return refuse_transfer(call, result, self->detail);
    if (wm__curl.easy_getinfo(self->handle, CURLINFO_REDIRECT_URL, &location) == CURLE_OK &&
        location)
        wm__appendf(&call->location, "%s", location);
    return wm__buffer_status(&call->location);
}

// A handle keeps its connections open.
static CURL *take_handle(wm__access *access) {
    wm__buffer *idle = &access->idle_connections;
    pthread_mutex_lock(&access->lock);
    CURL *handle = idle->size ? ((CURL **)wm__buffer_end(idle))[-1] : NULL;
    if (handle)
        wm__resize(idle, idle->size - sizeof handle);
    pthread_mutex_unlock(&access->lock);
    return handle ? handle : wm__curl.easy_init();
}

static void give_handle_back(wm__access *access, CURL *handle) {
    wm__curl.easy_reset(handle);
    pthread_mutex_lock(&access->lock);
    if (!wm__append(&access->idle_connections, &handle, sizeof handle))
        wm__curl.easy_cleanup(handle);
    pthread_mutex_unlock(&access->lock);
}

void wm__close_connections(wm__access *access) {
    WM__EACH (CURL *, handle, access->idle_connections)
        wm__curl.easy_cleanup(*handle);
    wm__buffer_free(&access->idle_connections);
}

wm_status wm__add_header(wm__call *call, const char *format, ...) {
    char *line;
    va_list args;
    va_start(args, format);
    bool is_made = vasprintf(&line, format, args) >= 0;
    va_end(args);
    WM__TRY(wm__allocated(is_made));
    wm_status status = wm__is_printable(line)
                           ? wm__add_string(&call->headers, line)
                           : wm__fail_call(call, WM_EIO,
                                           "the value for %.*s is not plain text; "
                                           "check where it comes from",
                                           (int)strcspn(line, ":"), line);
    free(line);
    return status;
}

static void forget_request(wm__call *call) {
    wm__buffer_wipe(&call->url);
    wm__strings_free(&call->headers);
}

wm_status wm__send(wm__call *call) {
    WM__TRY(wm__load_curl());
    WM__TRY(wm__buffer_status(&call->url));
    WM__TRY(wm__add_header(call, "Expect:"));
    WM__TRY(wm__add_header(call, "Content-Type:%s",
                           *call->method == 'P' ? " application/octet-stream" : ""));
    transfer self = {call, take_handle(call->client.access), time(NULL), .has_declined = false};
    WM__TRY(wm__allocated(self.handle));
    call->code = 0;
    call->got = 0;
    wm__resize(&call->answer, 0);
    wm__resize(&call->answer_headers, 0);
    wm__resize(&call->location, 0);
    wm_status status = perform(&self);
    give_handle_back(call->client.access, self.handle);
    forget_request(call);
    return status;
}

void wm__find_header(const wm__call *call, const char *name, char *value, size_t size) {
    const size_t name_bytes = strlen(name);
    *value = '\0';
    for (const char *at = wm__buffer_text(&call->answer_headers); (at = strchr(at, '\n'));) {
        if (strncasecmp(++at, name, name_bytes) != 0 || at[name_bytes] != ':')
            continue;
        at += name_bytes + 1;
        at += strspn(at, " \t");
        if (snprintf(value, size, "%.*s", (int)strcspn(at, "\r\n"), at) >= (int)size ||
            !wm__is_printable(value))
            *value = '\0';
    }
}

bool wm__is_redirect(const wm__call *call) {
    return call->code / 100 == 3 && call->location.size;
}

wm_status wm__follow(wm__call *call, bool was_secure) {
    const char *url = call->location.data;
    if (strncasecmp(url, "https://", strlen("https://")) != 0 &&
        (was_secure || strncasecmp(url, "http://", strlen("http://")) != 0))
        return wm__fail_call(call, WM_EIO,
                             "the server redirects to an address without TLS, which is not "
                             "followed; have it serve HTTPS there");
    return wm__allocated(wm__appendf(&call->url, "%s", url));
}

// ---- Trying again ----

// Between a half and the whole of a time that doubles, so that those who failed together part.
static wm_status back_off(const wm__call *call) {
    uint32_t random;
    WM__TRY(wm__random(&random, sizeof random));
    uint64_t most =
        wm__min((uint64_t)FIRST_WAIT_MS << wm__min(call->attempts - 1, 16), MOST_WAIT_MS);
    for (uint64_t waited = 0; waited < most / 2 + random % (most / 2); waited += STOP_CHECK_MS) {
        if (is_stopped(call))
            return wm__fail(WM_ESTOPPED, "the run was stopped");
        usleep(STOP_CHECK_MS * 1000);
    }
    return WM_OK;
}

wm_status wm__persist(wm__call *call, wm_status (*attempt)(wm__call *call)) {
    unsigned most;
    WM__TRY(read_setting("WARPMILL_ATTEMPTS", USUAL_ATTEMPTS, &most));
    for (call->attempts = 1;; call->attempts++) {
        call->is_passing = false;
        wm_status status = attempt(call);
        forget_request(call);
        if (status == WM_OK || !call->is_passing)
            return status;
        // A server that has never answered is more likely mistyped than busy.
        bool is_patient = call->client.access->has_reached_server && !call->client.is_hasty;
        if (call->attempts >= (is_patient ? most : wm__min(most, FEW_ATTEMPTS)))
            return wm__fail(status, "%s (tried %u times)", wm_last_error(), call->attempts);
        WM__TRY(back_off(call));
    }
}

wm_status wm__end_call(wm__call *call, wm_status status) {
    wm__buffer_free(&call->answer);
    wm__buffer_free(&call->answer_headers);
    wm__buffer_wipe(&call->location);
    return status;
}
