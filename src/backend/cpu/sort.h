#ifndef WM_BACKEND_CPU_SORT_H
#define WM_BACKEND_CPU_SORT_H

#include "job/abi.h"

#include <stddef.h>

/* Stable. `spare` holds as many items. */
void wm__cpu_sort(wm__item *items, wm__item *spare, size_t count, bool by_heads);

#endif
