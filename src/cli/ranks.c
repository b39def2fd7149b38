/* Runs a call on all its ranks: those that mpirun or srun started, or one for each of --devices.
 * Rank 0 speaks for them all. */
#include "cli/ranks.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 256 };

typedef struct {
    char device[8]; // Empty if the engine chooses.
    wm_engine *engine;
    wm_job *job;
    wm_run *run;
    const char *output;
    pthread_t thread;
} rank;

static rank ranks[MOST_DEVICES];
static unsigned nranks = 1, launched = 1;

static int list_devices(const char *list) {
    if (strcmp(list, "all") == 0) {
        for (unsigned gpus = count_gpus(), gpu = 0; gpu < gpus && gpu < MOST_DEVICES;
             nranks = ++gpu)
            snprintf(ranks[gpu].device, sizeof ranks->device, "%u", gpu);
        return 0;
    }
    nranks = 0;
    for (const char *at = list;; at++) {
        size_t size = strspn(at, "0123456789");
        if (!size || size >= sizeof ranks->device || (at[size] && at[size] != ',') ||
            nranks == MOST_DEVICES)
            return complain(EXIT_WRONG_CALL,
                            "--devices takes all, or up to %d numbers such as 0,1,2, not \"%s\"",
                            MOST_DEVICES, list);
        memcpy(ranks[nranks++].device, at, size);
        if (!*(at += size))
            return 0;
    }
}

static wm_status prepare(const call *given, const work *what, rank *own) {
    own->output = what->output;
    wm_status status = wm_engine_create(&own->engine);
    if (status == WM_OK && *own->device)
        status = wm_engine_set(own->engine, "device", own->device);
    if (status == WM_OK)
        status = what->create_job(what->context, own->engine, &own->job);
    if (status == WM_OK)
        status = wm_run_create(own->job, &own->run);
    if (status == WM_OK)
        status = apply_options(given, own->engine, own->run);
    return status == WM_OK ? what->describe(what->context, own->run) : status;
}

// Rank 0 learns of its failures from the library.
static void *follow(void *context) {
    rank *own = context;
    (void)wm_run_execute(own->run, own->output);
    wm_engine_leave(own->engine);
    return NULL;
}

static int join_threads(void) {
    wm_engine *engines[MOST_DEVICES];
    for (unsigned i = 0; i < nranks; i++)
        engines[i] = ranks[i].engine;
    return wm_engine_join_threads(engines, nranks) == WM_OK ? 0 : report_failure(WM_ENOMEM);
}

static void start_threads(const call *given) {
    for (unsigned i = 1; i < nranks; i++) {
        hide_notices(given, ranks[i].engine);
        // Those that have started wait for rank 0, and have made nothing yet.
        if ((errno = pthread_create(&ranks[i].thread, NULL, follow, &ranks[i])))
            _Exit(complain(EXIT_FAILED, "cannot start a thread for GPU %s: %s; name fewer",
                           ranks[i].device, strerror(errno)));
    }
}

static void abandon_all(void) {
    for (unsigned i = 1; i < nranks; i++)
        wm_run_abandon(ranks[i].run);
}

// Every rank runs a flow's main.c, and what rank 0's prints is enough.
static void fall_silent(call *given) {
    given->is_silent = true;
    hide_notices(given, ranks->engine);
    hide_progress();
    FILE *nowhere = fopen("/dev/null", "we");
    if (nowhere)
        stdout = nowhere;
}

// A rank that could not prepare still joins, so that the others hear why.
static int join_and_execute(call *given, const work *what, wm_status *status, bool *has_threads) {
    double start = seconds_now();
    const bool has_complained =
        *status == WM_OK && watch_call(given, ranks->run, what->output, abandon_all) != 0;
    wm_status joined = ranks->engine ? wm_engine_join_mpi(ranks->engine, NULL) : WM_OK;
    if (joined != WM_OK)
        return report_failure(*status = joined);
    if (ranks->engine && wm_engine_rank(ranks->engine, &launched) > 0)
        fall_silent(given);
    if (has_complained) {
        *status = WM_EIO;
        return EXIT_FAILED;
    }
    if (*status != WM_OK)
        return given->is_silent ? exit_status_for(*status) : report_failure(*status);
    if (launched > 1 && *ranks->device) {
        *status = WM_EARGUMENT;
        return given->is_silent ? EXIT_WRONG_CALL
                                : complain(EXIT_WRONG_CALL,
                                           "under mpirun or srun each rank takes one GPU; leave "
                                           "--devices out, and start a rank for each");
    }
    if (nranks > 1 && join_threads() != 0) {
        *status = WM_ENOMEM;
        return EXIT_FAILED;
    }
    for (unsigned i = 0; i < nranks; i++) {
        const int exit_status = inject_faults(given, ranks[i].engine);
        // Ranks that are threads have not started, so none could take its leave.
        if (exit_status != 0 && nranks > 1)
            _Exit(exit_status);
        if (exit_status != 0) {
            *status = WM_EARGUMENT;
            return exit_status;
        }
    }
    start_threads(given);
    *has_threads = nranks > 1;
    *status = wm_run_execute(ranks->run, what->output);
    // A rank that is cut off has to speak for itself.
    given->is_silent &= wm_engine_rank(ranks->engine, NULL) > 0;
    return conclude_call(given, ranks->run, what->output, start, *status);
}

int run_on_ranks(call *given, const work *what) {
    const char *devices = remove_option(given, "--devices");
    if (devices && list_devices(devices) != 0)
        return EXIT_WRONG_CALL;
    wm_status status = WM_OK;
    bool has_threads = false;
    for (unsigned i = 0; status == WM_OK && i < nranks; i++)
        status = prepare(given, what, &ranks[i]);
    int exit_status = join_and_execute(given, what, &status, &has_threads);
    if (what->exit_status_for)
        exit_status = what->exit_status_for(what->context, status);
    // mpirun ends all ranks once one has failed, so none may end before rank 0 has spoken.
    if (ranks->engine)
        wm_engine_leave(ranks->engine);
    for (unsigned i = 1; has_threads && i < nranks; i++)
        pthread_join(ranks[i].thread, NULL);
    // MPICH 4.2 takes leave of its launcher only as the process exits in the ordinary way.
    if (launched > 1 && !getenv("WARPMILL_EXACT_ALLOCATIONS"))
        exit(exit_status);
    for (unsigned i = 0; i < nranks; i++)
        finish(exit_status, ranks[i].engine, ranks[i].job, ranks[i].run);
    return exit_status;
}
