/* When to save: as often as takes a small share of the time. Only rank 0's answers count. */
#ifndef WM_ENGINE_CHECKPOINT_PACE_H
#define WM_ENGINE_CHECKPOINT_PACE_H

#include "engine/exec/exec.h"

typedef struct {
    uint64_t saved_at;
    double fixed_ns, ns_per_byte; /* What a save is expected to take. */
    bool is_eager;                /* A test wants every save that can be had. */
} wm__pace;

wm__pace wm__begin_pace(const wm__exec *exec);
/* How long to work between two saves of so many bytes. */
uint64_t wm__saving_interval(const wm__pace *pace, uint64_t bytes);
/* The latest piece of work has taken `latest_ns`. */
bool wm__is_save_due(const wm__pace *pace, uint64_t bytes, uint64_t latest_ns);
void wm__note_save(wm__pace *pace, uint64_t bytes, uint64_t began);

#endif
