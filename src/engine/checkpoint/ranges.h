/* The ranges that a reduce has finished. Their text waits in the checkpoint until all have. */
#ifndef WM_ENGINE_CHECKPOINT_RANGES_H
#define WM_ENGINE_CHECKPOINT_RANGES_H

#include "engine/batch/sample.h"
#include "engine/checkpoint/stored.h"

/* A range has one of these without text, and one for each piece of its text. It is stored as it is.
 */
typedef struct {
    wm__sample from, to;
    uint64_t part, sequence;
    uint64_t groups, pairs; /* Only their sum over all ranges has a meaning. */
    wm__stored text;
} wm__finished_range;

typedef WM__ARRAY(wm__finished_range) wm__finished_ranges;

/* In key order. The checkpoint keeps them. */
wm__finished_ranges wm__finished_ranges_of(const wm__checkpoint *checkpoint);
/* On all ranks: adds those that each has finished since. With `saves`, it also saves the state. */
wm_status wm__add_finished_ranges(wm__checkpoint *checkpoint, wm__finished_ranges *own, bool saves);
/* Replaces this rank's runs by its share of the text, in order. */
wm_status wm__take_finished_text(wm__checkpoint *checkpoint);

#endif
