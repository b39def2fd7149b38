/* Brings a split of text to a device, and finds its records there. */
#ifndef WM_ENGINE_INPUT_FEED_H
#define WM_ENGINE_INPUT_FEED_H

#include "engine/input/kinds.h"

uint64_t wm__feed_text(wm__lane *lane, wm__split *split, wm__attempt_args *args,
                       wm__record_sizes *sizes);

void wm__feed_record(wm__lane *host, const wm__split *split, const wm__fed_split *device,
                     const wm__long_call *record, wm__attempt_args *args);

#endif
