/* Hashes what makes a run this run, for checkpoints and for ranks to compare. */
#ifndef WM_ENGINE_DISTRIBUTED_IDENTITY_H
#define WM_ENGINE_DISTRIBUTED_IDENTITY_H

#include "engine/input/splits.h"
#include "engine/output/parts.h"
#include "storage/inputs.h"

typedef struct {
    uint64_t job, settings, inputs;
} wm__identity_hashes;

/* Stored data: a change to it needs a new version of the checkpoint's format. */
wm_status wm__identify_for_checkpoint(const wm__run_inputs *input, wm__identity_hashes *identity);
wm_status wm__hash_lasting_inputs(const wm__input_list *list, uint64_t *hash);
wm_status wm__identify_for_ranks(const wm__run_inputs *input, const wm__run_output *output,
                                 wm__identity_hashes *identity);
wm_status wm__hash_shared_inputs(const wm__input_list *list, uint64_t *hash);

#endif
