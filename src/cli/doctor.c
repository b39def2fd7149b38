/* warpmill doctor: checks each thing that jobs need, then runs one on each back end. */
#include "cli/cli.h"

#include <string.h>

static void print_row(const char *subject, const char *verdict, const char *text) {
    printf("%-9s %-8s %s\n", subject, verdict, text);
}

static void print_finding(void *context, const char *subject, bool usable, const char *text) {
    bool *gpu_usable = context;
    bool for_gpu = strcmp(subject, "GPU") == 0 || strcmp(subject, "NVRTC") == 0;
    *gpu_usable &= usable || !for_gpu;
    print_row(subject, usable ? "ok" : for_gpu ? "missing" : "PROBLEM", text);
}

// Every Linux has this file, and no line holds a line ending, so the job prints nothing.
static bool try_job(const char *subject, const char *backend) {
    wm_engine *engine = NULL;
    wm_job *job = NULL;
    wm_run *run = NULL;
    bool ran =
        wm_engine_create(&engine) == WM_OK && wm_engine_set(engine, "backend", backend) == WM_OK &&
        wm_job_create(engine, "string-match", &job) == WM_OK && wm_run_create(job, &run) == WM_OK &&
        wm_run_add_input(run, "/proc/self/status") == WM_OK &&
        wm_run_define(run, "text", "\n") == WM_OK && wm_run_execute(run, "-") == WM_OK;
    print_row(subject, ran ? "ok" : "PROBLEM", ran ? "a job compiled and ran" : wm_last_error());
    wm_run_destroy(run);
    wm_job_destroy(job);
    wm_engine_destroy(engine);
    return ran;
}

int doctor_command(int count, char **args) {
    if (count > 0)
        return complain(EXIT_WRONG_CALL, "doctor takes no arguments, but got %s", args[0]);
    wm_engine *engine;
    wm_status status = wm_engine_create(&engine);
    if (status != WM_OK)
        return report_failure(status);
    bool gpu_usable = true;
    printf("warpmill %s\n", wm_version());
    wm_engine_inspect(engine, print_finding, &gpu_usable);
    bool healthy = try_job("CPU job", "cpu") && (!gpu_usable || try_job("GPU job", "cuda"));
    wm_engine_destroy(engine);
    puts(!healthy     ? "Mend the problems above before you run a job."
         : gpu_usable ? "Jobs will run on the GPU."
                      : "Jobs will run on the CPU.");
    return healthy ? 0 : EXIT_FAILED;
}
