/* Brings a split to a device, and finds its records there. */
#ifndef WM_ENGINE_INPUT_FEED_H
#define WM_ENGINE_INPUT_FEED_H

#include "engine/exec/lane.h"
#include "engine/input/splits.h"

/* Fills in map's part of `args`, in the lane's unit memory, and returns the number of records.
 * `*any_long` says that one is over the lane's long_bytes. */
uint64_t wm__feed(wm__lane *lane, wm__split *split, wm__attempt_args *args, bool *any_long);

#endif
