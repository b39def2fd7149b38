/* Spreads the tasks on a node over its GPUs.
 *
 * Each GPU has a row of seats, and a task takes the free seat nearest the front. A seat is a lock
 * on a byte of /dev/null: every user can open that, and the lock ends with the process. */
#include "cli/cli.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define VISIBLE "CUDA_VISIBLE_DEVICES"

enum { MOST_GPUS = 64, NAME_BYTES = 128, SEATS = 256 };

typedef struct {
    char names[MOST_GPUS][NAME_BYTES];
    unsigned count;
} gpu_list;

// CUDA cannot be asked, since it reads CUDA_VISIBLE_DEVICES only once.
static void list_gpus(gpu_list *gpus) {
    const char *visible = getenv(VISIBLE);
    for (size_t size; visible && *visible && gpus->count < MOST_GPUS;
         visible += size + (visible[size] == ',')) {
        // CUDA's list ends at the first entry that can name no GPU.
        if (!(size = strcspn(visible, ",")) || size >= NAME_BYTES || *visible == '-')
            return;
        snprintf(gpus->names[gpus->count++], NAME_BYTES, "%.*s", (int)size, visible);
    }
    // CUDA numbers the devices that it may open, which under YARN are the container's.
    for (unsigned minor = 0; !visible && minor < MOST_GPUS; minor++) {
        char path[32];
        snprintf(path, sizeof path, "/dev/nvidia%u", minor);
        if (access(path, R_OK | W_OK) == 0) {
            snprintf(gpus->names[gpus->count], NAME_BYTES, "%u", gpus->count);
            gpus->count++;
        }
    }
}

static bool take_seat(int fd, const char *gpu, unsigned seat) {
    uint32_t row = 0;
    while (*gpu)
        row = 31 * row + (unsigned char)*gpu++;
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)row * SEATS + seat, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

// Tasks in containers cannot see each other's seats, so a tie is settled by chance.
static const char *choose(const gpu_list *gpus) {
    uint16_t first;
    if (getrandom(&first, sizeof first, GRND_NONBLOCK) != sizeof first)
        first = (uint16_t)getpid();
    int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (unsigned i = 0; fd >= 0 && i < SEATS * gpus->count; i++) {
        const char *gpu = gpus->names[(first + i) % gpus->count];
        if (take_seat(fd, gpu, i / gpus->count))
            return gpu;
    }
    return gpus->names[first % gpus->count];
}

// CUDA starts threads, which must leave the signals to the command.
static int start_cuda(int (*start)(unsigned flags)) {
    sigset_t all, before;
    sigfillset(&all);
    if (pthread_sigmask(SIG_BLOCK, &all, &before) != 0)
        return -1;
    const int result = start(0);
    return pthread_sigmask(SIG_SETMASK, &before, NULL) == 0 ? result : -1;
}

// With none, the one rank that runs says why.
unsigned count_gpus(void) {
    int (*start)(unsigned), (*count)(int *), gpus;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver || !(*(void **)&start = dlsym(driver, "cuInit")) ||
        !(*(void **)&count = dlsym(driver, "cuDeviceGetCount")))
        return 0;
    return start_cuda(start) == 0 && count(&gpus) == 0 ? (unsigned)gpus : 0;
}

int claim_gpu(bool quiet) {
    gpu_list gpus = {.count = 0};
    list_gpus(&gpus);
    if (gpus.count < 2)
        return 0;
    const char *gpu = choose(&gpus);
    if (setenv(VISIBLE, gpu, 1) != 0)
        return complain(EXIT_FAILED, "cannot set " VISIBLE ": %s", strerror(errno));
    return quiet ? 0 : complain(0, "of %u GPUs, this task takes GPU %s", gpus.count, gpu);
}
