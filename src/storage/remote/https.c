/* Files on a web server. No credentials are sent, so any redirect within HTTPS is followed. */
#include "storage/remote/store.h"

#include "base/files.h"
#include "base/threads.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_REDIRECTS = 10 };

typedef struct {
    wm__call call;
    const wm__input *input;
    uint64_t offset;
    wm__remote_file *entry; // If it is a probe.
    char byte;
} web_call;

struct wm__web_stream {
    web_call web;
    int fd;
    atomic_bool stop;
    wm__thread thread;
};

// A link is sent as it was typed, but for what no URL may hold.
static wm_status get(web_call *web) {
    wm__call *call = &web->call;
    wm__append_escaped(&call->url, web->input->link, "!#$%&'()*+,/:;=?@[]");
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        WM__TRY(web->entry ? wm__ask_for_probe(call, &web->byte)
                : call->to ? wm__ask_for_range(call, web->input, web->offset)
                           : WM_OK);
        WM__TRY(wm__send(call));
        if (!wm__is_redirect(call))
            return WM_OK;
        WM__TRY(wm__follow(call, true));
    }
    return wm__fail_call(call, WM_EIO, "it redirects over %d times; check the URL", MOST_REDIRECTS);
}

static wm_status refuse(wm__call *call) {
    return wm__refuse_answer(call, "", (const char *[]){NULL},
                             "check the URL, and that it has not expired");
}

static web_call call_for(wm__client client, const wm__input *input) {
    return (web_call){{client, "read", input->path, .method = "GET"}, input, .entry = NULL};
}

static wm_status try_to_find(wm__call *call) {
    web_call *web = (web_call *)call;
    WM__TRY(get(web));
    if (call->code == 404 || call->code == 410) {
        web->entry->kind = WM__NOTHING;
        return WM_OK;
    }
    return wm__take_probe(call, web->entry) ? WM_OK : refuse(call);
}

static wm_status find(wm__client client, const char *url, wm__remote_file *entry) {
    char shown[PATH_MAX];
    WM__TRY(wm__format_path(shown, "%.*s", wm__shown_bytes(url), url));
    const wm__input input = {shown, .link = url};
    web_call web = call_for(client, &input);
    web.entry = entry;
    return wm__end_call(&web.call, wm__persist(&web.call, try_to_find));
}

static wm_status try_to_read(wm__call *call) {
    web_call *web = (web_call *)call;
    WM__TRY(get(web));
    return wm__is_success(call) || wm__shows_change(call)
               ? wm__check_range(call, web->input, web->offset)
               : refuse(call);
}

static wm_status read_range(const wm__input *input, uint64_t offset, char *to, size_t size) {
    web_call web = call_for(wm__reading_client(input->access), input);
    web.call.to = to;
    web.call.room = size;
    web.offset = offset;
    return wm__end_call(&web.call, wm__persist(&web.call, try_to_read));
}

const wm__object_store wm__https = {.find = find, .read = read_range};

// ---- A whole file, as a stream ----

static bool pass_on(wm__call *call, const char *bytes, size_t size) {
    wm__web_stream *download = (wm__web_stream *)call;
    for (size_t done = 0; done < size && !download->stop;) {
        ssize_t sent = send(download->fd, bytes + done, size - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EINTR)
            download->stop = true;
    }
    return !download->stop;
}

// What has been passed on cannot be taken back, and nothing says that it would come the same again.
static wm_status try_to_download(wm__call *call) {
    wm_status status = get((web_call *)call);
    call->is_passing &= !call->got;
    WM__TRY(status);
    if (((wm__web_stream *)call)->stop)
        return wm__fail(WM_ESTOPPED, "the run was stopped");
    return call->code == 200 ? WM_OK : refuse(call);
}

static wm_status download_all(void *context) {
    wm__web_stream *download = context;
    wm__call *call = &download->web.call;
    wm_status status = wm__end_call(call, wm__persist(call, try_to_download));
    close(download->fd);
    return status;
}

// Unlike a pipe, a socket can lose its reader without a signal.
wm_status wm__begin_download(const wm__input *input, wm__web_stream **download, int *fd) {
    int ends[2];
    wm__web_stream *made = *download = calloc(1, sizeof *made);
    WM__TRY(wm__allocated(made));
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return wm__fail_errno("read", input->path);
    *fd = ends[0];
    made->fd = ends[1];
    made->web = call_for((wm__client){input->access, &made->stop, false}, input);
    made->web.call.take = pass_on;
    wm_status status = wm__thread_start(&made->thread, download_all, made);
    if (status != WM_OK)
        close(made->fd);
    return status;
}

wm_status wm__end_download(wm__web_stream *download) {
    return wm__thread_join(&download->thread, WM_OK);
}

void wm__download_free(wm__web_stream *download) {
    if (!download)
        return;
    download->stop = true;
    wm__thread_join(&download->thread, WM_ESTOPPED);
    free(download);
}
