/* --inject: faults to study a run under. */
#include "cli/ranks.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SLOW, DELAY, KILL, RANK, TIMES, MS, WITHIN, SEED, WORDS };

typedef struct {
    bool has[WORDS];
    const char *texts[WORDS];
    double numbers[WORDS];
} fault;

static bool is_whole(double number) {
    return number == (double)(unsigned)number;
}

// The fault's texts lie in `copy`.
static bool read_fault(char *copy, fault *read) {
    static char *const words[] = {"slow", "delay",  "kill", "rank", "times",
                                  "ms",   "within", "seed", NULL};
    static const unsigned needed[] = {1 << RANK | 1 << TIMES, 1 << MS, 1 << WITHIN};
    static const unsigned optional[] = {0, 1 << RANK, 1 << RANK | 1 << SEED};
    char *value, *end;
    const int kind = getsubopt(&copy, words, &value);
    unsigned given = 0;
    if (kind < SLOW || kind > KILL || value)
        return false;
    *read = (fault){.has = {kind == SLOW, kind == DELAY, kind == KILL}};
    while (*copy) {
        const int word = getsubopt(&copy, words, &value);
        if (word < RANK || !value || !*value)
            return false;
        const double number = strtod(value, &end);
        if (*end || !(number >= 0 && number < 1e9) || (word != WITHIN && !is_whole(number)))
            return false;
        given |= 1u << word;
        read->has[word] = true;
        read->texts[word] = value;
        read->numbers[word] = number;
    }
    return (given & ~optional[kind]) == needed[kind];
}

// The seed gives the rank, unless one is named, and the moment.
static int plan_kill(const fault *kill, unsigned rank, unsigned ranks) {
    const uint64_t mixed = ((uint64_t)kill->numbers[SEED] + 1) * 0x9e3779b97f4a7c15;
    unsigned short state[] = {(unsigned short)(mixed >> 16), (unsigned short)(mixed >> 32),
                              (unsigned short)(mixed >> 48)};
    const double seconds = erand48(state) * kill->numbers[WITHIN];
    const unsigned chosen = (unsigned)(erand48(state) * ranks);
    if (rank != (kill->has[RANK] ? (unsigned)kill->numbers[RANK] : chosen))
        return 0;
    // A time of zero would disarm the timer.
    const uint64_t nanoseconds = (uint64_t)(seconds * 1e9) + 1;
    const struct itimerspec moment = {
        .it_value = {(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)}};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    timer_t timer;
    complain(0, "--inject kills rank %u after %.3f s", rank, seconds);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &moment, NULL) != 0)
        return complain(EXIT_FAILED, "cannot set a timer for --inject: %s", strerror(errno));
    return 0;
}

static int inject(const call *given, const char *text, wm_engine *engine) {
    unsigned ranks;
    const unsigned rank = wm_engine_rank(engine, &ranks);
    char copy[128];
    fault read;
    const bool is_valid =
        snprintf(copy, sizeof copy, "%s", text) < (int)sizeof copy && read_fault(copy, &read);
    if (given->is_silent && (!is_valid || read.numbers[RANK] >= ranks))
        return EXIT_WRONG_CALL;
    if (!is_valid)
        return complain(EXIT_WRONG_CALL,
                        "--inject takes slow,rank=R,times=N or delay,ms=N[,rank=R] or "
                        "kill,within=SECONDS[,rank=R][,seed=N]; not \"%s\"",
                        text);
    if (read.numbers[RANK] >= ranks)
        return complain(EXIT_WRONG_CALL,
                        "--inject %s names no rank of this job, whose last is %u; start more, "
                        "with --devices or mpirun",
                        text, ranks - 1);
    if (read.has[KILL])
        return plan_kill(&read, rank, ranks);
    if (read.has[RANK] && rank != (unsigned)read.numbers[RANK])
        return 0;
    const wm_status status = read.has[SLOW] ? wm_engine_set(engine, "slowdown", read.texts[TIMES])
                                            : wm_engine_set(engine, "link-delay", read.texts[MS]);
    return status == WM_OK ? 0 : report_failure(status);
}

int inject_faults(const call *given, wm_engine *engine) {
    int exit_status = 0;
    for (int i = 0; exit_status == 0 && i < given->nsettings; i++)
        if (strcmp(option_name(given->settings[i]), "--inject") == 0)
            exit_status = inject(given, given->settings[i].value, engine);
    return exit_status;
}
