#include "hadoop/guard.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHELL "/bin/sh"
#define SCRIPT                                                                                     \
    "trap '' HUP INT TERM; while read -r line; do groups=$line; done; "                            \
    "for each in $groups; do kill -s KILL -- \"-$each\"; done"

// In a process group of its own, a signal to this one's does not reach it.
wm_status wm__start_guard(wm__guard *guard) {
    int ends[2];
    if (guard->process)
        return WM_OK;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return wm__fail_errno("make a socket for", SHELL);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    pid_t process;
    if (nowhere >= 0)
        errno = wm__spawn((const char *[]){SHELL, "-c", SCRIPT, NULL}, (char *[]){NULL},
                          (int[]){ends[1], nowhere, nowhere}, "/", &process);
    const wm_status status = nowhere < 0 || errno ? wm__fail_errno("run", SHELL) : WM_OK;
    if (nowhere >= 0)
        close(nowhere);
    close(ends[1]);
    if (status == WM_OK)
        *guard = (wm__guard){process, ends[0]};
    else
        close(ends[0]);
    return status;
}

wm_status wm__tell_guard(const wm__guard *guard, const pid_t *groups, size_t count) {
    wm__buffer line = {0};
    for (size_t i = 0; i < count; i++)
        if (groups[i])
            wm__appendf(&line, "%d ", (int)groups[i]);
    wm_status status = wm__allocated(wm__append(&line, "\n", 1));
    for (size_t done = 0; status == WM_OK && done < line.size;) {
        const ssize_t sent = send(guard->socket, line.data + done, line.size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            status = wm__fail_errno("reach the guard of the job's programs, a", SHELL);
        done += sent > 0 ? (size_t)sent : 0;
    }
    wm__buffer_free(&line);
    return status;
}

void wm__stop_guard(wm__guard *guard) {
    if (!guard->process)
        return;
    kill(guard->process, SIGKILL);
    while (waitpid(guard->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(guard->socket);
    guard->process = 0;
}
