/* Finds the keys with the most pairs, for --report, from a sample of what map emits. */
#ifndef WM_ENGINE_PROFILE_HOT_KEYS_H
#define WM_ENGINE_PROFILE_HOT_KEYS_H

#include "engine/batch/sample.h"
#include "engine/call/attempt.h"

typedef struct {
    pthread_mutex_t lock;
    wm__samples samples;
    unsigned halvings; /* Each sample stands for 2^halvings pairs. */
    uint64_t draws;
} wm__key_sample;

/* With the stream of a map's attempt held. Does nothing without a report. */
void wm__sample_keys(wm__key_sample *all, const wm__attempt *attempt);
/* After map: adds the sample's largest keys to those of the outermost run. */
wm_status wm__note_hot_keys(wm__exec *exec, wm__key_sample *all);
/* Of wm__hot_key: adds up equal ones, and keeps the largest, in order. */
void wm__merge_hot_keys(wm__buffer *keys);

#endif
