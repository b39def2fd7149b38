#include "hadoop/child.h"

#include "base/process.h"
#include "base/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INPUT, OUTPUT, ERRORS };
enum {
    PIPE_BYTES = 256 << 10,
    LONGEST_WAIT_MS = 100,
    // Hadoop's buffer. It sees no broken pipe in a program that leaves no more than this.
    MOST_UNREAD_BYTES = 128 << 10,
};

typedef struct {
    wm__child *child;
    pid_t pid;
    int ours[WM__STREAMS];
    // With this end of the input open here too, no write to it can raise SIGPIPE.
    int their_input;
    wm__slice unsent;
    int unread_bytes; // In the pipe, when last looked at.
    bool made_progress, has_exited;
} pump;

static void close_stream(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void wm__kill_children(wm__children *children) {
    pthread_mutex_lock(&children->lock);
    children->is_closed = true;
    for (size_t i = 0; i < WM__COUNT(children->groups); i++)
        if (children->groups[i])
            kill(-children->groups[i], SIGKILL);
    pthread_mutex_unlock(&children->lock);
}

static wm_status make_pipes(pump *state, int theirs[WM__STREAMS]) {
    for (int i = 0; i < WM__STREAMS; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return wm__fail_errno("make a pipe for", state->child->command->text);
        state->ours[i] = ends[i == INPUT];
        theirs[i] = ends[i != INPUT];
        // A smaller pipe is only slower.
        if (i != ERRORS)
            fcntl(state->ours[i], F_SETPIPE_SZ, PIPE_BYTES);
        if (fcntl(state->ours[i], F_SETFL, O_NONBLOCK) != 0)
            return wm__fail_errno("make a pipe for", state->child->command->text);
    }
    return WM_OK;
}

static wm_status start(wm__children *children, unsigned worker, pump *state) {
    const wm__child *child = state->child;
    const char *const *argv = (const char *const *)child->command->words.items;
    int theirs[WM__STREAMS] = {-1, -1, -1};
    wm_status status = make_pipes(state, theirs);
    pthread_mutex_lock(&children->lock);
    if (status == WM_OK && children->is_closed)
        status = wm__fail(WM_ESTOPPED, "the run was abandoned");
    if (status == WM_OK)
        status = wm__start_guard(&children->guard);
    if (status == WM_OK &&
        (errno = wm__spawn(argv, child->environment, theirs, child->folder, &state->pid)))
        status = wm__fail_errno("run", *argv);
    children->groups[worker] = state->pid = status == WM_OK ? state->pid : 0;
    if (status == WM_OK)
        status = wm__tell_guard(&children->guard, children->groups, WM__COUNT(children->groups));
    pthread_mutex_unlock(&children->lock);
    state->their_input = theirs[INPUT];
    close_stream(&theirs[OUTPUT]);
    close_stream(&theirs[ERRORS]);
    return status;
}

static wm_status fail_unless_busy(const pump *state) {
    return errno == EAGAIN || errno == EINTR
               ? WM_OK
               : wm__fail_errno("use the pipe of", state->child->command->text);
}

static wm_status send(pump *state) {
    if (!state->unsent.size)
        WM__TRY(wm__next_lines(state->child->feeder, &state->unsent));
    state->made_progress = true;
    if (!state->unsent.size) {
        close_stream(&state->ours[INPUT]);
        return WM_OK;
    }
    ssize_t sent = write(state->ours[INPUT], state->unsent.data, state->unsent.size);
    return sent < 0 ? fail_unless_busy(state) : (wm__skip(&state->unsent, (size_t)sent), WM_OK);
}

static wm_status receive(pump *state, int stream) {
    char bytes[PIPE_BYTES];
    ssize_t size = read(state->ours[stream], bytes, sizeof bytes);
    if (size < 0)
        return fail_unless_busy(state);
    state->made_progress = true;
    if (!size)
        close_stream(&state->ours[stream]);
    wm__slice text = {bytes, (size_t)size};
    if (stream == ERRORS)
        return wm__take_errors(state->child->reporter, text);
    return size && state->child->writer ? wm__write_printed(state->child->writer, text) : WM_OK;
}

static wm_status look_at_input(pump *state) {
    int earlier = state->unread_bytes;
    if (ioctl(state->their_input, FIONREAD, &state->unread_bytes) != 0)
        return fail_unless_busy(state);
    state->made_progress |= state->unread_bytes != earlier;
    return WM_OK;
}

static bool has_closed_outputs(const pump *state) {
    return state->ours[OUTPUT] < 0 && state->ours[ERRORS] < 0;
}

// It is reaped only after its group is killed, so that the number cannot become another's.
static wm_status look_for_exit(pump *state) {
    siginfo_t ended = {0};
    if (waitid(P_PID, (id_t)state->pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0)
        return wm__fail_errno("wait for", state->child->command->text);
    state->has_exited = ended.si_pid != 0;
    return WM_OK;
}

static wm_status serve(pump *state, int wait_ms) {
    struct pollfd streams[] = {{state->ours[INPUT], POLLOUT, 0},
                               {state->ours[OUTPUT], POLLIN, 0},
                               {state->ours[ERRORS], POLLIN, 0}};
    int ready = poll(streams, WM__STREAMS, wait_ms);
    if (ready <= 0)
        WM__TRY(ready ? fail_unless_busy(state) : look_at_input(state));
    for (int i = 0; ready > 0 && i < WM__STREAMS; i++)
        if (streams[i].revents)
            WM__TRY(i == INPUT ? send(state) : receive(state, i));
    return has_closed_outputs(state) ? look_for_exit(state) : WM_OK;
}

static wm_status describe_time_out(pump *state) {
    wm__child *child = state->child;
    WM__TRY(look_for_exit(state));
    snprintf(child->cause, sizeof child->cause,
             state->has_exited
                 ? "ended, but what it started held its output open for %g s; send "
                   "the output and errors of that elsewhere"
                 : "read and wrote nothing for %g s; raise -D mapreduce.task.timeout, "
                   "or have it write reporter:status: lines",
             (double)child->plan->timeout_ms / 1000);
    return WM_OK;
}

static uint64_t now_ms(void) {
    return wm__now_ns() / 1000000;
}

static wm_status see_through(pump *state) {
    wm__child *child = state->child;
    const uint64_t timeout_ms = child->plan->timeout_ms;
    for (uint64_t progress_ms = now_ms(), idle_ms = 0; !state->has_exited;) {
        if (child->feeder->input->exec->stop)
            return wm__fail(WM_ESTOPPED, "the run was stopped");
        state->made_progress = false;
        // An exit wakes no poll, and usually follows the end of the output at once.
        WM__TRY(serve(state, (int)wm__min(has_closed_outputs(state) ? idle_ms + 1 : UINT64_MAX,
                                          LONGEST_WAIT_MS)));
        progress_ms = state->made_progress ? now_ms() : progress_ms;
        idle_ms = now_ms() - progress_ms;
        if (timeout_ms && idle_ms >= timeout_ms && !state->has_exited)
            return describe_time_out(state);
    }
    return WM_OK;
}

static wm_status check_input_read(pump *state) {
    WM__TRY(look_at_input(state));
    uint64_t unread = (uint64_t)state->unread_bytes + state->unsent.size;
    for (bool more = state->ours[INPUT] >= 0; more && unread <= MOST_UNREAD_BYTES;) {
        WM__TRY(wm__next_lines(state->child->feeder, &state->unsent));
        unread += state->unsent.size;
        more = state->unsent.size;
    }
    if (unread > MOST_UNREAD_BYTES)
        snprintf(state->child->cause, sizeof state->child->cause,
                 "ended before it had read its input (a broken pipe); read it all, or allow that "
                 "with -D stream.minRecWrittenToEnableSkip_=0");
    return WM_OK;
}

static wm_status judge(pump *state, int ending) {
    wm__child *child = state->child;
    if (*child->cause)
        return WM_OK;
    if (WIFSIGNALED(ending) && child->plan->exit_is_failure)
        snprintf(child->cause, sizeof child->cause, "was killed by signal %d (%s)",
                 WTERMSIG(ending), strsignal(WTERMSIG(ending)));
    else if (WIFEXITED(ending) && WEXITSTATUS(ending) && child->plan->exit_is_failure)
        snprintf(child->cause, sizeof child->cause, "exited with status %d", WEXITSTATUS(ending));
    else if (!child->plan->may_leave_input)
        return check_input_read(state);
    return WM_OK;
}

static wm_status reap(wm__children *children, unsigned worker, const pump *state, int *ending) {
    pthread_mutex_lock(&children->lock);
    // The first is for one that has left its group.
    kill(state->pid, SIGKILL);
    kill(-state->pid, SIGKILL);
    children->groups[worker] = 0;
    const wm_status told =
        wm__tell_guard(&children->guard, children->groups, WM__COUNT(children->groups));
    pthread_mutex_unlock(&children->lock);
    while (waitpid(state->pid, ending, 0) < 0)
        if (errno != EINTR)
            return wm__fail_errno("wait for", state->child->command->text);
    return told;
}

wm_status wm__run_child(wm__children *children, unsigned worker, wm__child *child) {
    WM__DOING(WM__PIPING);
    pump state = {child, .ours = {-1, -1, -1}};
    int ending = 0;
    wm_status status = start(children, worker, &state);
    if (status == WM_OK)
        status = see_through(&state);
    if (state.pid) {
        wm_status reaped = reap(children, worker, &state, &ending);
        status = status == WM_OK ? reaped : status;
    }
    if (status == WM_OK)
        status = wm__take_errors(child->reporter, (wm__slice){"", 0});
    if (status == WM_OK)
        status = judge(&state, ending);
    for (int i = 0; i < WM__STREAMS; i++)
        close_stream(&state.ours[i]);
    close_stream(&state.their_input);
    return status;
}
