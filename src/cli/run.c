/* warpmill run and warpmill compile. */
#include "base/for_command.h"
#include "cli/ranks.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static wm_status create_job(void *context, wm_engine *engine, wm_job **job) {
    return wm_job_create(engine, ((const call *)context)->names[0], job);
}

static wm_status add_inputs(void *context, wm_run *run) {
    const call *given = context;
    wm_status status = WM_OK;
    for (int i = 1; status == WM_OK && i < given->nnames - 1; i++)
        status = wm_run_add_input(run, given->names[i]);
    return status;
}

// CUDA takes about 80 ms less to start and end with two queues of each kind than with eight. A
// library could not ask for that safely, and Streaming's programs would inherit it.
static void shorten_cuda_start(void) {
    (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0); // Failing only costs that time.
}

// A limit that glibc refuses only costs time or some memory.
static void keep_freed_blocks(int largest) {
    (void)mallopt(M_MMAP_THRESHOLD, largest);
    (void)mallopt(M_TRIM_THRESHOLD, 2 * largest);
}

// Left alone, glibc keeps freed blocks as large as the largest so far, up to 32 MiB.
static void limit_freed_blocks(const call *given) {
    const char *budget = NULL;
    for (int i = 0; i < given->nsettings; i++)
        if (strcmp(option_name(given->settings[i]), "--memory") == 0)
            budget = given->settings[i].value;
    if (!budget)
        keep_freed_blocks(32 << 20); // Decoders ask for a split's buffers again and again.
    else if (wm__parse_size(budget) < 1 << 30)
        keep_freed_blocks(1 << 20); // A few long records would overdraw so small a budget.
}

int run_command(int count, char **args) {
    call given;
    shorten_cuda_start();
    int exit_status = read_call(count, args, &given);
    if (exit_status == 0 && given.nnames < 2)
        exit_status = complain(EXIT_WRONG_CALL,
                               "run needs a job, an input and an output (a new folder, or -), as "
                               "in: warpmill run wordcount books/ out/");
    if (exit_status == 0)
        limit_freed_blocks(&given);
    if (exit_status == 0 && given.debug)
        exit_status = ensure_sanitizer("run", count, args);
    if (exit_status == 0)
        exit_status = run_on_ranks(
            &given, &(work){given.names[given.nnames - 1], create_job, add_inputs, NULL, &given});
    end_call(&given);
    return exit_status;
}

static int define_constant(wm_job *job, const char *text) {
    const char *number = text ? strchr(text, '=') : NULL;
    char *end = NULL;
    errno = 0;
    const int64_t value = number ? strtoll(number + 1, &end, 10) : 0;
    if (!number || errno || end == number + 1 || *end)
        return complain(EXIT_WRONG_CALL,
                        "-D of compile takes a constant and a whole number, as in: -D COLUMNS=8");
    char *name = strndup(text, (size_t)(number - text));
    const wm_status status = name ? wm_job_constant(job, name, value) : WM_OK;
    const int exit_status = !name             ? complain(EXIT_FAILED, NO_MEMORY)
                            : status != WM_OK ? report_failure(status)
                                              : 0;
    free(name);
    return exit_status;
}

// `args` follow the job's name. Its targets are moved to their front.
static int compile_job(wm_engine *engine, wm_job *job, int count, char **args) {
    bool shows_code = false;
    int targets = 0;
    for (int i = 0; i < count; i++) {
        if (strcmp(args[i], "--show-c") == 0)
            shows_code = true;
        else if (strncmp(args[i], "-D", 2) != 0)
            args[targets++] = args[i];
        else if (define_constant(job, args[i][2] ? args[i] + 2 : args[++i]) != 0)
            return EXIT_WRONG_CALL;
    }
    for (int i = -1; i < targets; i++) {
        const wm_status status = wm_job_compile(job, i < 0 ? "cpu" : args[i]);
        if (status != WM_OK)
            return report_failure(status);
        // Each target would repeat the notices.
        hide_notices(&(call){0}, engine);
    }
    if (shows_code && !wm__job_translation(job))
        return complain(EXIT_WRONG_CALL, "--show-c is for a job in Python; leave it out");
    if (shows_code)
        fputs(wm__job_translation(job), stdout);
    return 0;
}

int compile_command(int count, char **args) {
    if (count < 1)
        return complain(EXIT_WRONG_CALL,
                        "compile needs a job, as in: warpmill compile job.c sm_90");
    wm_engine *engine = NULL;
    wm_job *job = NULL;
    wm_status status = wm_engine_create(&engine);
    if (status == WM_OK)
        status = wm_engine_set(engine, "backend", "cpu");
    if (status == WM_OK)
        status = apply_options(&(call){0}, engine, NULL);
    if (status == WM_OK)
        status = wm_job_create(engine, args[0], &job);
    const int exit_status =
        status == WM_OK ? compile_job(engine, job, count - 1, args + 1) : report_failure(status);
    wm_job_destroy(job);
    wm_engine_destroy(engine);
    return exit_status;
}
