/* The shared libraries that this process has loaded. */
#ifndef WM_BASE_LIBRARIES_H
#define WM_BASE_LIBRARIES_H

#include "base/buffer.h"

/* Where warpmill's own is. The string is static. */
wm_status wm__own_library(const char **path);

/* Adds the paths of that and of all it needs, apart from the C library's. Each ends in the name by
 * which it is looked for. */
wm_status wm__list_libraries(wm__strings *paths);

#endif
