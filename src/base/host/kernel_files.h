/* Reads the small text files of /proc and /sys. */
#ifndef WM_BASE_HOST_KERNEL_FILES_H
#define WM_BASE_HOST_KERNEL_FILES_H

#include "base/common.h"

/* Copies what follows `prefix` on the first line that starts with it. */
bool wm__find_line(const char *path, const char *prefix, char *rest, size_t size);
/* The same as a number of units. UINT64_MAX if there is none, as for "max" or -1. */
uint64_t wm__find_number(const char *path, const char *prefix, uint64_t unit);

#endif
