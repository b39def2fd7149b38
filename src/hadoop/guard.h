/* A shell that outlives this process, to end the process groups that it leaves behind, even after
 * SIGKILL. It reads their list from a socket, and acts when that closes. */
#ifndef WM_HADOOP_GUARD_H
#define WM_HADOOP_GUARD_H

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    pid_t process; /* 0 until it is started. */
    int socket;
} wm__guard;

/* Does nothing if it has been started. */
wm_status wm__start_guard(wm__guard *guard);
/* Replaces its list. Zeros among the groups are passed over. */
wm_status wm__tell_guard(const wm__guard *guard, const pid_t *groups, size_t count);
void wm__stop_guard(wm__guard *guard);

#endif
