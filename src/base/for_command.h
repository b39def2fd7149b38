/* What the library exports for the command alone. It is no interface, and nor are the engine's
 * options slowdown and link-delay, which --inject sets. */
#ifndef WM_BASE_FOR_COMMAND_H
#define WM_BASE_FOR_COMMAND_H

#include <warpmill/warpmill.h>

#pragma GCC visibility push(default)

/* Carries out `hadoop fs ARGS`, which end with NULL, and prints to a file descriptor. A -test that
 * does not hold is WM_EINPUT, with an empty description. */
wm_status wm__hadoop_fs(const char *const *args, int fd);

/* The C that a job in Python became when it was last compiled or run, or NULL. It belongs to the
 * job. */
const char *wm__job_translation(const wm_job *job);

/* The bytes that a text such as 512M stands for, or 0 if it is no size. */
uint64_t wm__parse_size(const char *text);

#pragma GCC visibility pop

#endif
