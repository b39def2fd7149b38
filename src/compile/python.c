#include "compile/python.h"

#include "base/common.h"
#include "base/files.h"
#include "base/libraries.h"
#include "base/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 50, ENDING_MS = 1000 };

// A message is its size, a letter for its kind, and its bytes.
typedef struct {
    uint64_t size;
    char kind, padding[7];
} message_head;

typedef struct {
    const wm__python *python;
    int socket;
    wm__patience patience;
} channel;

static wm_status refuse_ending(const channel *peer) {
    return wm__fail(WM_EJOB,
                    "a Python process of %s has ended without a reply; see what it printed, or "
                    "whether it ran out of memory",
                    peer->python->name);
}

static wm_status transfer(const channel *peer, char *bytes, size_t size, bool sends) {
    while (size) {
        struct pollfd watched = {peer->socket, sends ? POLLOUT : POLLIN, 0};
        const ssize_t moved = sends ? send(peer->socket, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT)
                                    : recv(peer->socket, bytes, size, MSG_DONTWAIT);
        if (moved > 0) {
            bytes += moved;
            size -= (size_t)moved;
            continue;
        }
        if (!moved || (errno != EAGAIN && errno != EINTR))
            return refuse_ending(peer);
        if (poll(&watched, 1, POLL_MS) < 0 && errno != EINTR)
            return wm__fail_errno("wait for", "Python");
        WM__TRY(peer->patience.check ? peer->patience.check(peer->patience.context) : WM_OK);
    }
    return WM_OK;
}

static wm_status send_message(const channel *peer, const wm__buffer *bytes) {
    message_head head = {.size = bytes->size};
    WM__TRY(transfer(peer, (char *)&head, sizeof head, true));
    return transfer(peer, bytes->data, bytes->size, true);
}

// The kinds C, J and A are failures: to compile, of the job, and of an argument.
static wm_status receive_message(const channel *peer, char *kind, wm__buffer *bytes) {
    message_head head;
    WM__TRY(transfer(peer, (char *)&head, sizeof head, false));
    wm__buffer_free(bytes);
    WM__TRY(wm__allocated(wm__reserve(bytes, head.size)));
    WM__TRY(transfer(peer, bytes->data, head.size, false));
    wm__resize(bytes, head.size);
    *kind = head.kind;
    return !strchr("CJA", *kind) ? WM_OK
                                 : wm__fail(*kind == 'C'   ? WM_ECOMPILE
                                            : *kind == 'J' ? WM_EJOB
                                                           : WM_EARGUMENT,
                                            "%s", bytes->data);
}

// ---- The server ----

// Sets then iterate alike on every rank and in every run, which a job's identity needs.
static wm_status make_environment(wm__buffer *environment) {
    const char *seed = "PYTHONHASHSEED=0", *end = NULL;
    for (char **entry = environ; *entry; entry++)
        if (!wm__starts_with(*entry, "PYTHONHASHSEED="))
            wm__append(environment, entry, sizeof *entry);
    wm__append(environment, &seed, sizeof seed);
    wm__append(environment, &end, sizeof end);
    return wm__buffer_status(environment);
}

static wm_status spawn_server(wm__python *python, const wm__cache *cache, const char *program) {
    char package[PATH_MAX];
    const char *library;
    int ends[2];
    WM__TRY(wm__format_path(package, "%s/python", cache->sources));
    WM__TRY(wm__own_library(&library));
    // The working folder's modules must not take the place of Python's own.
    const char *start =
        "import sys\n"
        "if sys.version_info < (3, 10):\n"
        "    sys.exit('a job needs Python 3.10 or later; name one in WARPMILL_PYTHON')\n"
        "sys.path[:] = [sys.argv[1]] + [path for path in sys.path if path]\n"
        "from warpmill._jobs.server import main\n"
        "main(*sys.argv[2:])";
    const char *argv[] = {program, "-c", start, package, python->name, library, NULL};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return wm__fail_errno("make a socket for", program);
    python->control = ends[0];
    wm__buffer environment = {0};
    wm_status status = make_environment(&environment);
    // What the job prints must not mix with its output.
    const int streams[] = {ends[1], STDERR_FILENO, STDERR_FILENO};
    if (status == WM_OK &&
        (errno = wm__spawn(argv, (char **)environment.data, streams, NULL, &python->server)))
        status = wm__fail(WM_ECOMPILE,
                          "cannot run %s: %s; install Python 3.10 or later, or name one in "
                          "WARPMILL_PYTHON",
                          program, strerror(errno));
    wm__buffer_free(&environment);
    close(ends[1]);
    return status;
}

static wm_status take_part(wm__translation *whole, char kind, wm__buffer *bytes) {
    wm__buffer *buffer = kind == 'c'   ? &whole->code
                         : kind == 'k' ? &whole->constants
                         : kind == 'i' ? &whole->identity
                         : kind == 'h' ? &whole->host_only
                                       : NULL;
    if (!buffer)
        return wm__add_string(kind == 'm'   ? &whole->macros
                              : kind == 'n' ? &whole->notices
                              : kind == 'p' ? &whole->parameters
                                            : &whole->sides,
                              bytes->data);
    *buffer = *bytes;
    *bytes = (wm__buffer){0};
    return WM_OK;
}

wm_status wm__python_open(const wm__cache *cache, const char *program, const char *path,
                          const wm__buffer *settings, wm__patience patience, wm__python **python) {
    *python = malloc(sizeof **python);
    WM__TRY(wm__allocated(*python));
    **python = (wm__python){path, .control = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    program = program ? program : wm__variable("WARPMILL_PYTHON");
    WM__TRY(spawn_server(*python, cache, program ? program : "python3"));
    const channel server = {*python, (*python)->control, patience};
    wm__buffer bytes = {0};
    wm_status status = send_message(&server, settings);
    // The code comes last.
    for (char kind = 0; status == WM_OK && kind != 'c';)
        if ((status = receive_message(&server, &kind, &bytes)) == WM_OK)
            status = take_part(&(*python)->translation, kind, &bytes);
    wm__buffer_free(&bytes);
    return status;
}

// A server that has translated the job ends its workers and then itself, once its socket is closed.
static void end_server(const wm__python *python) {
    struct pollfd watched = {python->control, POLLIN, 0};
    if (python->translation.code.size && shutdown(python->control, SHUT_WR) == 0)
        (void)poll(&watched, 1, ENDING_MS); // It is killed either way.
    kill(python->server, SIGKILL);
    while (waitpid(python->server, NULL, 0) < 0 && errno == EINTR)
        continue;
}

void wm__python_close(wm__python *python) {
    if (!python)
        return;
    wm__translation *made = &python->translation;
    WM__FOR (socket, python->idle)
        close(*socket);
    if (python->server)
        end_server(python);
    if (python->control >= 0)
        close(python->control);
    wm__buffer *buffers[] = {&made->code, &made->constants, &made->identity, &made->host_only,
                             &python->idle.buffer};
    wm__strings *lists[] = {&made->macros, &made->notices, &made->parameters, &made->sides};
    for (size_t i = 0; i < WM__COUNT(buffers); i++)
        wm__buffer_free(buffers[i]);
    for (size_t i = 0; i < WM__COUNT(lists); i++)
        wm__strings_free(lists[i]);
    free(python);
}

// ---- Workers ----

// The server forks one for each socket that it is sent.
static wm_status start_worker(channel *worker) {
    int ends[2];
    union {
        struct cmsghdr head;
        char room[CMSG_SPACE(sizeof *ends)];
    } rights = {.room = {0}};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return wm__fail_errno("make a socket for", "a Python worker");
    worker->socket = ends[0];
    rights.head.cmsg_len = CMSG_LEN(sizeof *ends);
    rights.head.cmsg_level = SOL_SOCKET;
    rights.head.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&rights.head), &ends[1], sizeof *ends);
    const struct msghdr message = {.msg_iov = &(struct iovec){(char[]){'w'}, 1},
                                   .msg_iovlen = 1,
                                   .msg_control = &rights,
                                   .msg_controllen = sizeof rights};
    const bool is_sent = sendmsg(worker->python->control, &message, MSG_NOSIGNAL) == 1;
    close(ends[1]);
    return is_sent ? WM_OK : refuse_ending(worker);
}

wm_status wm__python_ask(wm__python *python, wm__patience patience, wm__buffer *message) {
    pthread_mutex_lock(&python->lock);
    channel worker = {python, python->idle.buffer.size ? WM__POP(python->idle) : -1, patience};
    pthread_mutex_unlock(&python->lock);
    wm_status status = worker.socket < 0 ? start_worker(&worker) : WM_OK;
    if (status == WM_OK)
        status = send_message(&worker, message);
    if (status == WM_OK)
        status = receive_message(&worker, &(char){0}, message);
    pthread_mutex_lock(&python->lock);
    const bool is_kept = status == WM_OK && WM__PUSH(python->idle, worker.socket);
    pthread_mutex_unlock(&python->lock);
    if (!is_kept && worker.socket >= 0)
        close(worker.socket);
    return status;
}
