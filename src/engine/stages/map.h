/* The map phase: each split's records become text, a fold or sorted runs. */
#ifndef WM_ENGINE_STAGES_MAP_H
#define WM_ENGINE_STAGES_MAP_H

#include "engine/batch/sorted_runs.h"
#include "engine/call/arguments.h"
#include "engine/distributed/shuffle.h"
#include "engine/input/splits.h"
#include "engine/output/parts.h"
#include "engine/profile/hot_keys.h"
#include "engine/stages/fold.h"
#include "engine/stages/governor.h"

typedef struct {
    wm__exec *exec;
    wm__run_inputs *input;
    wm__call_inputs *inputs;
    wm__sorted_runs *runs;
    wm__run_output *output;
    wm__shuffle *shuffle;
    wm__key_sample *hot_keys;
    wm__fold folds[WM__ROLES];
    wm__governor governor;
} wm__map_stage;

/* Both are worker functions, whose context is the stage. */
void wm__map_splits(wm__worker *worker, void *context);
/* Prints the text that a map-only job has saved in its checkpoint. */
void wm__print_saved_text(wm__worker *worker, void *context);

#endif
