/* Brings a split of text to a device, and finds its records there. */
#ifndef WM_ENGINE_INPUT_FEED_H
#define WM_ENGINE_INPUT_FEED_H

#include "engine/input/splits.h"

uint64_t wm__feed_text(wm__lane *lane, wm__split *split, wm__attempt_args *args, bool *any_long);

#endif
