/* --debug compiles the job with AddressSanitizer, whose runtime must be the first library that a
 * process loads. So the command starts itself again with that preloaded. */
#include "cli/cli.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RESTARTED "WARPMILL_RESTARTED_FOR_DEBUG"

static int restart(const char *command, int count, char **args, const char *runtime) {
    char **argv = calloc((size_t)count + 3, sizeof *argv), self[PATH_MAX];
    if (argv && realpath("/proc/self/exe", self) && setenv("LD_PRELOAD", runtime, 1) == 0 &&
        setenv("ASAN_OPTIONS", "abort_on_error=1:detect_leaks=0:print_legend=0", 1) == 0 &&
        setenv("UBSAN_OPTIONS", "abort_on_error=1:print_stacktrace=1", 1) == 0 &&
        setenv(RESTARTED, "1", 1) == 0) {
        argv[0] = self;
        argv[1] = (char *)command;
        memcpy(argv + 2, args, (size_t)count * sizeof *args);
        execv(self, argv);
    }
    int status = complain(EXIT_FAILED, "cannot restart for --debug: %s", strerror(errno));
    free(argv);
    return status;
}

int ensure_sanitizer(const char *command, int count, char **args) {
    bool loaded = dlsym(RTLD_DEFAULT, "__asan_init");
    // The compilers that the run starts should not inherit it.
    if (getenv(RESTARTED) && loaded) {
        unsetenv("LD_PRELOAD");
        unsetenv(RESTARTED);
        return 0;
    }
    if (getenv(RESTARTED))
        return complain(EXIT_FAILED, "AddressSanitizer's runtime did not load; install g++ again");
    if (loaded)
        return restart(command, count, args, "");
    char runtime[PATH_MAX];
    wm_status status = wm_sanitizer_path(runtime, sizeof runtime);
    return status == WM_OK ? restart(command, count, args, runtime) : report_failure(status);
}
