#include "base/process.h"

#include "base/common.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static wm_status make_environment(wm__buffer *environment) {
    const char *locale = "LC_ALL=C", *end = NULL;
    for (char **entry = environ; *entry; entry++)
        if (!wm__starts_with(*entry, "LC_ALL="))
            wm__append(environment, entry, sizeof *entry);
    // PySpark's pipe passes on no variables, and GCC finds its own parts through the PATH.
    const char *path = "PATH=/bin:/usr/bin";
    wm__append(environment, &path, getenv("PATH") ? 0 : sizeof path);
    wm__append(environment, &locale, sizeof locale);
    wm__append(environment, &end, sizeof end);
    return wm__buffer_status(environment);
}

// The caller may block or ignore signals that should stop the child.
static int reset_signals(posix_spawnattr_t *attributes) {
    sigset_t none, broken_writes;
    sigemptyset(&none);
    sigemptyset(&broken_writes);
    sigaddset(&broken_writes, SIGPIPE);
    sigaddset(&broken_writes, SIGXFSZ);
    int error = posix_spawnattr_setsigmask(attributes, &none);
    return error ? error : posix_spawnattr_setsigdefault(attributes, &broken_writes);
}

int wm__spawn(const char *const *argv, char *const *environment, const int streams[WM__STREAMS],
              const char *folder, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    if (!(error = posix_spawnattr_init(&attributes))) {
        if (!(error = reset_signals(&attributes)))
            error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK |
                                                              POSIX_SPAWN_SETSIGDEF |
                                                              (folder ? POSIX_SPAWN_SETPGROUP : 0));
        if (!error && folder)
            error = posix_spawn_file_actions_addchdir_np(&actions, folder);
        for (int i = 0; i < WM__STREAMS && !error; i++)
            error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
        if (!error)
            error = posix_spawnp(child, argv[0], &actions, &attributes, (char **)argv, environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static wm_status run_on_streams(const char *const *argv, char **environment, const int *streams,
                                const char *remedy, wm__outcome *outcome) {
    pid_t child;
    int exit_status;
    if ((errno = wm__spawn(argv, environment, streams, NULL, &child)))
        return wm__fail(WM_EIO, "cannot run %s: %s; %s", argv[0], strerror(errno), remedy);
    while (waitpid(child, &exit_status, 0) < 0)
        if (errno != EINTR)
            return wm__fail_errno("wait for", argv[0]);
    outcome->succeeded = WIFEXITED(exit_status) && WEXITSTATUS(exit_status) == 0;
    WM__TRY(wm__read_descriptor(streams[1], argv[0], &outcome->output));
    return wm__read_descriptor(streams[2], argv[0], &outcome->errors);
}

wm_status wm__run_program(const char *const *argv, const char *input, const char *remedy,
                          wm__outcome *outcome) {
    *outcome = (wm__outcome){0};
    // Files in memory, unlike pipes, cannot fill up and block either side.
    int streams[WM__STREAMS], opened = 0;
    while (opened < WM__STREAMS && (streams[opened] = memfd_create("warpmill", MFD_CLOEXEC)) >= 0)
        opened++;
    wm__buffer environment = {0};
    wm_status status = opened == WM__STREAMS ? make_environment(&environment)
                                             : wm__fail_errno("make a buffer for", argv[0]);
    if (status == WM_OK)
        status = wm__write_all(streams[0], argv[0], input, strlen(input), 0);
    if (status == WM_OK)
        status = run_on_streams(argv, (char **)environment.data, streams, remedy, outcome);
    wm__buffer_free(&environment);
    while (opened > 0)
        close(streams[--opened]);
    return status;
}

void wm__outcome_free(wm__outcome *outcome) {
    wm__buffer_free(&outcome->output);
    wm__buffer_free(&outcome->errors);
}
