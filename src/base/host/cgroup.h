/* The limits of this process's control group, version 1 or 2, and of the groups around it. */
#ifndef WM_BASE_HOST_CGROUP_H
#define WM_BASE_HOST_CGROUP_H

#include <stdint.h>

/* Both give UINT64_MAX where there is no limit. */

/* What is left of the memory. The page cache counts as left, since it gives way. */
uint64_t wm__cgroup_memory(void);
/* The CPU quota in cores, rounded up. */
uint64_t wm__cgroup_cores(void);

#endif
