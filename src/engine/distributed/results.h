/* What ranks tell each other after a job. */
#ifndef WM_ENGINE_DISTRIBUTED_RESULTS_H
#define WM_ENGINE_DISTRIBUTED_RESULTS_H

#include "engine/input/bad_records.h"
#include "engine/output/parts.h"

/* Every rank gets the whole job's counts, and its result. Does nothing on one rank. */
wm_status wm__conclude(wm__run_output *output, wm__bad_records *skipped);

#endif
