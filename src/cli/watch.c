/* A thread that watches a run: for signals, for a crash in the job, for standard output's reader
 * going away, and to draw the progress bar. It ends the process itself, because the job's code may
 * be in a loop that nothing else can stop. */
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REDRAW_MS = 100, RUN_ENDED = 0, RUN_STALLED = 127, TIDYING_SECONDS = 60 };

static struct {
    wm_run *run;
    pthread_t thread;
    int signals,
        events[2]; /* An event is one byte: RUN_ENDED, RUN_STALLED, or the signal of a crash. */
    void (*on_abandon)(void);
    atomic_bool show_progress;
    bool watch_output, debug;
    atomic_flag crashed;
    char crash[4096];
} watch = {.crashed = ATOMIC_FLAG_INIT};

void die_of(int signal_number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    _exit(128 + signal_number);
}

static void on_crash(int signal_number) {
    if (pthread_equal(pthread_self(), watch.thread))
        die_of(signal_number);
    if (!atomic_flag_test_and_set(&watch.crashed)) {
        wm_describe_crash(watch.crash, sizeof watch.crash);
        if (write(watch.events[1], &(char){(char)signal_number}, 1) != 1)
            die_of(signal_number);
    }
    for (;;)
        pause();
}

static void end_after_crash(int signal_number) {
    const char *cause = signal_number == SIGFPE    ? "an integer divided by zero"
                        : signal_number == SIGSEGV ? "a bad memory access or a stack overflow"
                                                   : strsignal(signal_number);
    if (!*watch.crash) {
        complain(0,
                 "crashed outside the job's code (%s); the job may have written out of bounds, "
                 "which --debug shows",
                 cause);
    } else if (watch.debug) {
        complain(0, "%s; the report above has the line", watch.crash);
    } else {
        complain(0, "%s (%s); to find the line, run it again with --debug", watch.crash, cause);
    }
    _exit(EXIT_FAILED);
}

static void *keep_watch(void *unused) {
    enum { SIGNALS, EVENTS, OUTPUT };
    struct pollfd watched[] = {{watch.signals, POLLIN, 0},
                               {watch.events[0], POLLIN, 0},
                               {watch.watch_output ? STDOUT_FILENO : -1, 0, 0}};
    char event = RUN_ENDED;
    struct signalfd_siginfo received = {.ssi_signo = SIGPIPE};
    while (poll(watched, 3, watch.show_progress ? REDRAW_MS : -1) <= 0)
        if (watch.show_progress)
            draw_progress(watch.run);
    erase_progress();
    if (watched[SIGNALS].revents && read(watch.signals, &received, sizeof received) < 0)
        received.ssi_signo = SIGTERM;
    if (!watched[SIGNALS].revents && watched[EVENTS].revents &&
        (read(watch.events[0], &event, 1) != 1 || event == RUN_ENDED))
        return unused;
    // Aborting uploads needs the heap and other threads, which a crash may have taken with it.
    alarm(event == RUN_ENDED ? 0 : TIDYING_SECONDS);
    if (watch.on_abandon)
        watch.on_abandon();
    wm_run_abandon(watch.run);
    if (event == RUN_STALLED)
        _exit(EXIT_FAILED);
    if (event != RUN_ENDED)
        end_after_crash(event);
    die_of((int)received.ssi_signo);
}

// Under nohup or in the background, some of these are ignored, and stay so.
static bool take_over_stop_signals(void) {
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t taken;
    sigemptyset(&taken);
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++) {
        struct sigaction old;
        if (sigaction(stops[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaddset(&taken, stops[i]);
    }
    // The other two become errors from write, which the run cleans up after.
    return (errno = pthread_sigmask(SIG_BLOCK, &taken, NULL)) == 0 &&
           (watch.signals = signalfd(-1, &taken, SFD_CLOEXEC)) >= 0 &&
           signal(SIGPIPE, SIG_IGN) != SIG_ERR && signal(SIGXFSZ, SIG_IGN) != SIG_ERR;
}

// With --debug, the sanitizer reports a crash first and then aborts.
static bool catch_crashes(void) {
    static const int crashes[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < (watch.debug ? 1 : sizeof crashes / sizeof *crashes); i++)
        if (sigaction(crashes[i], &action, NULL) != 0)
            return false;
    return true;
}

int start_watching(wm_run *run, bool show_progress, bool to_standard_output, bool debug,
                   void (*on_abandon)(void)) {
    const char *terminal = getenv("TERM");
    struct stat output;
    watch.run = run;
    watch.debug = debug;
    watch.on_abandon = on_abandon;
    watch.watch_output = to_standard_output && fstat(STDOUT_FILENO, &output) == 0 &&
                         (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
    // A bar would garble results that go to the same terminal, even by way of `head` or `less`.
    watch.show_progress = show_progress && isatty(STDERR_FILENO) &&
                          !(terminal && strcmp(terminal, "dumb") == 0) &&
                          !(to_standard_output && (isatty(STDOUT_FILENO) || watch.watch_output));
    if (!take_over_stop_signals() || pipe2(watch.events, O_CLOEXEC) != 0 ||
        (errno = pthread_create(&watch.thread, NULL, keep_watch, NULL)) || !catch_crashes())
        return complain(EXIT_FAILED, "cannot watch for signals: %s", strerror(errno));
    return 0;
}

void end_stalled_run(void) {
    if (write(watch.events[1], &(char){RUN_STALLED}, 1) != 1)
        _exit(EXIT_FAILED);
    for (;;)
        pause();
}

void hide_progress(void) {
    watch.show_progress = false;
}

void stop_watching(void) {
    if (write(watch.events[1], &(char){RUN_ENDED}, 1) == 1)
        pthread_join(watch.thread, NULL);
    // Nobody is left to report a later crash.
    close(watch.events[0]);
}
