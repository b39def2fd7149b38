/* The files that a flow has run, by which its finished checkpoint knows whether it has changed. */
#ifndef WM_ENGINE_CHECKPOINT_SOURCES_H
#define WM_ENGINE_CHECKPOINT_SOURCES_H

#include "engine/checkpoint/checkpoint.h"

/* A hash of what a job, a file of kernels or a flow's main.c says; or of a chain's name. The first
 * time, it adds the job to the checkpoint's list. */
wm_status wm__note_source(wm__checkpoint *checkpoint, wm_job *job, uint64_t *digest);
/* Of a list as a state has it. One that cannot be read any more has changed. */
bool wm__are_sources_unchanged(const wm__checkpoint *checkpoint, const wm__buffer *list);

#endif
