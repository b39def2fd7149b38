/* Preloaded into the command, it counts the calls that warpmill's own code makes and spoils one.
 *
 *   FAULT_CALLS   the functions to count, with a space on either side of each
 *   FAULT_PATH    counts only calls on a file whose path holds this
 *   FAULT_AT      the number of the call to spoil, from 1
 *   FAULT_ACTION  once, lasting, kill, stop, or a shell command to run before the call
 *   FAULT_TRACE   a file that gets a line for each counted call: the function and its path */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NO_FILE = -1, CUDA_OUT_OF_MEMORY = 2, CUDA_UNKNOWN = 999 };

static const char *calls = "", *wanted_path, *action;
static long chosen;
static atomic_long counted;
static int trace = -1;
static struct { uintptr_t start, size; } own_code[8];
static size_t own_segments;

static int note_own_code(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    if (*object->dlpi_name && !strstr(object->dlpi_name, "/libwarpmill"))
        return 0;
    for (int i = 0; i < object->dlpi_phnum && own_segments < 8; i++) {
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
            own_code[own_segments].start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            own_code[own_segments++].size = object->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

__attribute__((constructor)) static void start(void) {
    unsetenv("LD_PRELOAD");
    trace = open(setting("FAULT_TRACE"), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    wanted_path = setting("FAULT_PATH"), action = setting("FAULT_ACTION");
    chosen = atol(setting("FAULT_AT"));
    calls = setting("FAULT_CALLS");
    dl_iterate_phdr(note_own_code, NULL);
}

static bool is_own(const void *caller) {
    for (size_t i = 0; i < own_segments; i++)
        if ((uintptr_t)caller - own_code[i].start < own_code[i].size)
            return true;
    return false;
}

static bool should_fail(const char *function, int fd, const char *name) {
    char word[64], path[PATH_MAX] = "", link[64];
    snprintf(word, sizeof word, " %s ", function);
    if (!strstr(calls, word))
        return false;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t size = fd >= 0 ? readlink(link, path, sizeof path - 1) : 0;
    if (name && size >= 0)
        snprintf(path + size, sizeof path - (size_t)size, "%s%s", size ? "/" : "", name);
    if (!strstr(path, wanted_path))
        return false;
    long number = ++counted;
    dprintf(trace, "%s %s\n", function, path);
    if (strcmp(action, "lasting") == 0)
        return number >= chosen;
    if (number != chosen)
        return false;
    if (strcmp(action, "once") == 0)
        return true;
    if (strcmp(action, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(action, "stop") == 0)
        raise(SIGSTOP);
    else if (system(action) != 0)
        abort();
    return false;
}

#define FAILS(function, fd, name)                                                                  \
    (is_own(__builtin_return_address(0)) && should_fail(#function, fd, name))

#define REAL(function, library)                                                                    \
    static __typeof__(function) *_Atomic real;                                                     \
    if (!real)                                                                                     \
    real = (__typeof__(function) *)dlsym(library, #function)

#define WRAP(type, function, parameters, arguments, fd, name, error, failure)                      \
    type function parameters {                                                                     \
        REAL(function, RTLD_NEXT);                                                                 \
        return FAILS(function, fd, name) ? (errno = error, failure) : real arguments;              \
    }

#define WRAP_OPEN(function, parameters, arguments, fd)                                             \
    int function parameters {                                                                      \
        REAL(function, RTLD_NEXT);                                                                 \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;                        \
        mode_t mode = creates ? va_arg(rest, mode_t) : 0;                                          \
        va_end(rest);                                                                              \
        return FAILS(function, fd, path) ? (errno = EMFILE, -1) : real arguments;                  \
    }

#define WRAP_CUDA(function, parameters, arguments, error)                                          \
    int function parameters {                                                                      \
        REAL(function, dlopen("libcuda.so.1", RTLD_LAZY));                                         \
        return should_fail(#function, NO_FILE, NULL) ? error : real arguments;                     \
    }

// clang-format off
WRAP(ssize_t, write, (int fd, const void *from, size_t n), (fd, from, n), fd, NULL, ENOSPC, -1)
WRAP(ssize_t, pwrite, (int fd, const void *from, size_t n, off_t at), (fd, from, n, at),
     fd, NULL, ENOSPC, -1)
WRAP(int, fallocate, (int fd, int mode, off_t at, off_t n), (fd, mode, at, n), fd, NULL, ENOSPC, -1)
WRAP(ssize_t, read, (int fd, void *to, size_t n), (fd, to, n), fd, NULL, EIO, -1)
WRAP(ssize_t, pread, (int fd, void *to, size_t n, off_t at), (fd, to, n, at), fd, NULL, EIO, -1)
WRAP(int, fsync, (int fd), (fd), fd, NULL, EIO, -1)
WRAP(int, fdatasync, (int fd), (fd), fd, NULL, EIO, -1)
WRAP(int, rename, (const char *from, const char *to), (from, to), NO_FILE, to, EIO, -1)
WRAP(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to),
     b, to, EIO, -1)
WRAP(int, renameat2, (int a, const char *from, int b, const char *to, unsigned flags),
     (a, from, b, to, flags), b, to, EIO, -1)
WRAP(int, unlinkat, (int fd, const char *path, int flags), (fd, path, flags), fd, path, EIO, -1)
WRAP(void *, malloc, (size_t n), (n), NO_FILE, NULL, ENOMEM, NULL)
WRAP(void *, calloc, (size_t count, size_t n), (count, n), NO_FILE, NULL, ENOMEM, NULL)
WRAP(void *, realloc, (void *old, size_t n), (old, n), NO_FILE, NULL, ENOMEM, NULL)
WRAP(char *, strdup, (const char *text), (text), NO_FILE, NULL, ENOMEM, NULL)
WRAP(void *, mmap, (void *to, size_t n, int access, int flags, int fd, off_t at),
     (to, n, access, flags, fd, at), fd, NULL, ENOMEM, MAP_FAILED)
WRAP(int, pthread_create,
     (pthread_t *thread, const pthread_attr_t *how, void *(*work)(void *), void *context),
     (thread, how, work, context), NO_FILE, NULL, EAGAIN, EAGAIN)
WRAP_OPEN(open, (const char *path, int flags, ...), (path, flags, mode), NO_FILE)
WRAP_OPEN(openat, (int fd, const char *path, int flags, ...), (fd, path, flags, mode), fd)
WRAP_CUDA(cuMemAlloc_v2, (uint64_t *address, size_t n), (address, n), CUDA_OUT_OF_MEMORY)
WRAP_CUDA(cuMemHostRegister_v2, (void *at, size_t n, unsigned flags), (at, n, flags),
          CUDA_OUT_OF_MEMORY)
WRAP_CUDA(cuMemcpyHtoDAsync_v2, (uint64_t to, const void *from, size_t n, void *stream),
          (to, from, n, stream), CUDA_UNKNOWN)
WRAP_CUDA(cuStreamSynchronize, (void *stream), (stream), CUDA_UNKNOWN)
// clang-format on
