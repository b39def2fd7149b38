#include "base/host/host.h"

#include "base/hash.h"
#include "base/host/cgroup.h"
#include "base/host/kernel_files.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

unsigned wm__host_share(unsigned sharers) {
    const uint64_t online = (uint64_t)wm__max(1, (uint64_t)get_nprocs());
    return (unsigned)wm__divide_up(wm__min(online, wm__cgroup_cores()), sharers);
}

unsigned wm__host_cores(unsigned sharers) {
    const uint64_t share = wm__host_share(sharers);
    cpu_set_t allowed;
    // A launcher may already have bound each process to its share.
    const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return (unsigned)wm__max(is_known ? wm__min(share, (uint64_t)CPU_COUNT(&allowed)) : share, 1);
}

uint64_t wm__host_memory(void) {
    const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t available = wm__find_number("/proc/meminfo", "MemAvailable:", WM__KIB);
    return wm__min(wm__min(physical, available), wm__cgroup_memory());
}

uint64_t wm__resident_bytes(void) {
    const uint64_t bytes = wm__find_number("/proc/self/status", "VmRSS:", WM__KIB);
    return bytes == UINT64_MAX ? 0 : bytes;
}

uint64_t wm__host_open_files(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

uint64_t wm__process_space(void) {
    char boot[64];
    struct stat space;
    if (!wm__find_line("/proc/sys/kernel/random/boot_id", "", boot, sizeof boot) ||
        stat("/proc/self/ns/pid", &space) != 0)
        return 0;
    return wm__hash(boot, strlen(boot), space.st_ino);
}

bool wm__has_ended(uint64_t space, int process) {
    return space && space == wm__process_space() && process > 0 && kill(process, 0) != 0 &&
           errno == ESRCH;
}
