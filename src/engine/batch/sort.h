/* Sorts items by their keys. To follow the pointers of keys that tie in their heads would take a
 * sort several times as long, so such keys get new heads and a sort of their own. */
#ifndef WM_ENGINE_BATCH_SORT_H
#define WM_ENGINE_BATCH_SORT_H

#include "engine/exec/lane.h"

/* With the stream held. Stable. The heads may change, but still order the items. */
void wm__sort(wm__lane *lane, wm__item *items, uint64_t count);
/* The `shift` of a kernel that compares keys: see WM__WARP_SHIFT. */
uint32_t wm__key_shift(const wm__lane *lane);

#endif
