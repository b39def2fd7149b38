/* What this process may use of the machine. */
#ifndef WM_BASE_HOST_HOST_H
#define WM_BASE_HOST_HOST_H

#include "base/common.h"

#include <stddef.h>
#include <sys/mman.h>

/* The cores within its cgroup's quota, for one of so many processes or ranks. */
unsigned wm__host_share(unsigned sharers);
/* As many of those as its affinity allows. */
unsigned wm__host_cores(unsigned sharers);

/* The memory that is free or could be freed, within the cgroup's limit. */
uint64_t wm__host_memory(void);

/* What it has of the memory now, or 0 if that is unknown. */
uint64_t wm__resident_bytes(void);

uint64_t wm__host_open_files(void);

/* The same for all processes that know each other by the same numbers. 0 if it is unknown. */
uint64_t wm__process_space(void);
/* True only if that process is known to be gone. */
bool wm__has_ended(uint64_t space, int process);

/* Zeroed memory on huge pages, which fault in and pin several times faster. NULL if there is none.
 * `bytes` is whole pages, and munmap releases them. Inline, because plug-ins use it too. */
static inline void *wm__map_huge(size_t bytes) {
    const size_t huge = 2 * WM__MIB;
    char *area =
        mmap(NULL, bytes + huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    // The trimming and the advice only save time and addresses, so they may fail.
    size_t before = wm__round_up((uintptr_t)area, huge) - (uintptr_t)area;
    if (before)
        munmap(area, before);
    munmap(area + before + bytes, huge - before);
    madvise(area + before, bytes, MADV_HUGEPAGE);
    return area + before;
}

#endif
