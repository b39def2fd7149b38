/* The reduce phase: each range is gathered from every sorted run, sorted again, grouped and
 * printed. */
#ifndef WM_ENGINE_STAGES_REDUCE_H
#define WM_ENGINE_STAGES_REDUCE_H

#include "engine/call/arguments.h"
#include "engine/output/parts.h"
#include "engine/stages/ranges.h"

typedef struct {
    wm__call_inputs *inputs;
    wm__run_output *output;
    wm__plan plan;
    pthread_mutex_t oversize_lock; /* Held while a worker has a piece that is over its share. */
    /* For a checkpoint. The text of a range goes here, with the range's index as its split. A
     * worker takes no second range after the deadline. */
    wm__sorted_runs *saved_text;
    uint64_t first_range, deadline;
} wm__reduce_stage;

/* A worker function, whose context is the stage. */
void wm__reduce_ranges(wm__worker *worker, void *context);

#endif
