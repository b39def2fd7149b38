/* warpmill task, and what Pipes shares with it. */
#include "cli/task.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SECONDS_BETWEEN_REPORTS = 3 };

// A task shares its node with others.
static const char *const modest_budgets[][2] = {
    {"threads", "4"}, {"memory", "512M"}, {"gpu-memory", "2G"}};

// Hadoop keeps these itself, and would add ours to them.
static const char *const hadoops_groups[] = {"Map-Reduce Framework", "File Input Format Counters",
                                             "File Output Format Counters"};

const char *own_pack(void) {
    static char folder[PATH_MAX];
    char mark[PATH_MAX + sizeof WM_PACK_FILE], *slash;
    if (!realpath("/proc/self/exe", folder))
        return NULL;
    for (int up = 0; up < 2 && (slash = strrchr(folder, '/')); up++)
        *slash = '\0';
    snprintf(mark, sizeof mark, "%s/" WM_PACK_FILE, folder);
    return access(mark, F_OK) == 0 ? folder : NULL;
}

// This is called only as work gets done, so Hadoop can still time out a task that is stuck.
static void report_progress(void *context, wm_phase phase, uint64_t done, uint64_t total) {
    task *work = context;
    double now = seconds_now();
    if (phase == work->told_phase && now < work->told_at + SECONDS_BETWEEN_REPORTS)
        return;
    work->told_phase = phase;
    work->told_at = now;
    char text[256], amount[16];
    snprintf(text, sizeof text, "%s %s", phase == WM_REDUCING ? "sorted" : "read",
             format_bytes((double)done, amount));
    if (phase == WM_FINISHED)
        snprintf(text, sizeof text, "finished on %s", wm_run_device(work->run));
    float share = phase == WM_REDUCING && total ? (float)done / (float)total : 0;
    work->reporter->status(text, phase == WM_FINISHED ? 1 : share);
}

static wm_status choose_stage(const task *work) {
    const char *reducers = work->reducers;
    // With no reducers, Hadoop does not combine either.
    if (reducers && *reducers && !reducers[strspn(reducers, "0")])
        return wm_run_set(work->run, "reducers", "0");
    wm_status status = reducers ? wm_run_set(work->run, "task-parts", reducers) : WM_OK;
    return status == WM_OK ? wm_run_set(work->run, "task", work->is_map ? "map" : "reduce")
                           : status;
}

static wm_status set_up(task *work) {
    wm_status status = wm_engine_create(&work->engine);
    for (size_t i = 0; status == WM_OK && i < sizeof modest_budgets / sizeof *modest_budgets; i++)
        status = wm_engine_set(work->engine, modest_budgets[i][0], modest_budgets[i][1]);
    if (status == WM_OK)
        status = wm_job_create(work->engine, work->job_name, &work->job);
    if (status == WM_OK)
        status = wm_run_create(work->job, &work->run);
    if (status == WM_OK)
        status = apply_options(&work->given, work->engine, work->run);
    if (status == WM_OK)
        status = choose_stage(work);
    // The framework has decoded the file, whatever its name or its first record suggests.
    if (status == WM_OK && !work->reads_sequence)
        status = wm_run_set(work->run, "plain-input", "true");
    if (status == WM_OK && work->is_map && work->input_name && *work->input_name)
        status = wm_run_set(work->run, "input-name", work->input_name);
    return status == WM_OK ? wm_run_add_input(work->run, "-") : status;
}

int open_task(task *work) {
    if (!work->job_name && !(work->job_name = own_pack()))
        return complain(EXIT_WRONG_CALL, "task needs a job, as in: warpmill task map wordcount");
    wm_status status = set_up(work);
    if (status != WM_OK)
        return report_failure(status);
    if (work->reporter)
        wm_run_on_progress(work->run, report_progress, work);
    const char *backend = remove_option(&work->given, "--backend");
    return backend && strcmp(backend, "cpu") == 0 ? 0 : claim_gpu(work->given.quiet);
}

// After --limit. A broken pipe would fail the framework's side of the task.
static int skip_rest_of_input(void) {
    char rest[1 << 16];
    for (ssize_t got; !isatty(STDIN_FILENO) && (got = read(STDIN_FILENO, rest, sizeof rest));)
        if (got < 0 && errno != EINTR)
            return complain(EXIT_FAILED, "cannot read standard input: %s", strerror(errno));
    return 0;
}

int run_task(task *work) {
    double start = seconds_now();
    int exit_status = watch_call(&work->given, work->run, "-", NULL);
    if (exit_status == 0)
        exit_status =
            conclude_call(&work->given, work->run, "-", start, wm_run_execute(work->run, "-"));
    return exit_status == 0 ? skip_rest_of_input() : exit_status;
}

static bool is_hadoops(const char *group) {
    for (size_t i = 0; i < sizeof hadoops_groups / sizeof *hadoops_groups; i++)
        if (strcmp(group, hadoops_groups[i]) == 0)
            return true;
    return false;
}

void report_counters(const task *work) {
    const char *group, *name;
    char where[256];
    int64_t amount;
    for (size_t i = 0; wm_run_counter_at(work->run, i, &group, &name, &amount); i++) {
        // The job's folder differs from node to node.
        const char *slash = strrchr(group, '/');
        if (!is_hadoops(group))
            work->reporter->counter(slash ? slash + 1 : group, name, amount);
    }
    snprintf(where, sizeof where, "Tasks on %s", wm_run_device(work->run));
    work->reporter->counter("warpmill", where, 1);
}

int close_task(task *work, int exit_status) {
    end_call(&work->given);
    return finish(exit_status, work->engine, work->job, work->run);
}

// ---- Hadoop Streaming ----

static void print_status(const char *text, float share_done) {
    (void)share_done;
    fprintf(stderr, "reporter:status:%s\n", text);
}

// Streaming has no escapes, and drops a counter whose line has a comma too many.
static const char *without_marks(const char *text, char *copy, size_t size) {
    snprintf(copy, size, "%s", text);
    for (char *mark = copy; (mark = strpbrk(mark, ",\r\n"));)
        *mark = *mark == ',' ? ';' : ' ';
    return copy;
}

static void print_counter(const char *group, const char *name, int64_t amount) {
    char plain_group[256], plain_name[256];
    fprintf(stderr, "reporter:counter:%s,%s,%" PRId64 "\n",
            without_marks(group, plain_group, sizeof plain_group),
            without_marks(name, plain_name, sizeof plain_name), amount);
}

static int read_task(int count, char **args, task *work) {
    static const task_reporter streaming = {print_status, print_counter};
    call *given = &work->given;
    int exit_status = read_call(count, args, given);
    if (exit_status != 0)
        return exit_status;
    work->is_map = given->nnames && strcmp(given->names[0], "map") == 0;
    if (!given->nnames || given->nnames > 2 ||
        (!work->is_map && strcmp(given->names[0], "reduce") != 0))
        return complain(EXIT_WRONG_CALL,
                        "task takes map or reduce and a job, and reads standard input, as in: "
                        "warpmill task map wordcount <book.txt");
    work->job_name = given->names[1];
    if ((work->reducers = remove_option(given, "--reducers")) && !work->is_map)
        return complain(EXIT_WRONG_CALL, "a reduce task writes one part; leave out --reducers");
    if (getenv("mapreduce_task_partition")) {
        work->reporter = &streaming;
        work->input_name = getenv("mapreduce_map_input_file");
    }
    return given->debug ? ensure_sanitizer("task", count, args) : 0;
}

int task_command(int count, char **args) {
    task work = {0};
    int exit_status = read_task(count, args, &work);
    if (exit_status == 0)
        exit_status = open_task(&work);
    if (exit_status == 0)
        exit_status = run_task(&work);
    if (exit_status == 0 && work.reporter)
        report_counters(&work);
    return close_task(&work, exit_status);
}
