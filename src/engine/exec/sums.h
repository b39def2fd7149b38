/* Makes sure that no sum of signed integers leaves a run unless it fits its type. */
#ifndef WM_ENGINE_EXEC_SUMS_H
#define WM_ENGINE_EXEC_SUMS_H

#include "base/error.h"
#include "job/abi.h"

#include <stdatomic.h>

typedef struct {
    atomic_uint_fast64_t carries[WM__INTEGER_WIDTHS];
} wm__sums;

/* These three from any thread. */
void wm__add_carries(wm__sums *sums, const wm__carries *carries);
wm__carries wm__carries_so_far(const wm__sums *sums);
/* If so, every sum that is complete is right; on several ranks, once all carries are here. */
bool wm__all_sums_fit(const wm__sums *sums);

/* Once every rank's carries have been added. */
wm_status wm__check_sums(const wm__sums *sums, const char *job);

#endif
