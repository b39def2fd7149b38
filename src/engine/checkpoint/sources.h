/* The files that a flow has run or loaded arrays from, by which its checkpoint knows of changes. */
#ifndef WM_ENGINE_CHECKPOINT_SOURCES_H
#define WM_ENGINE_CHECKPOINT_SOURCES_H

#include "engine/checkpoint/checkpoint.h"

/* A hash of what a job, a file of kernels or a flow's main.c says; or of a chain's name. The first
 * time, it adds the job to the checkpoint's list. */
wm_status wm__note_source(wm__checkpoint *checkpoint, wm_job *job, uint64_t *digest);
/* Before an array's file is read or written. One that the flow writes is no input, and may change.
 */
wm_status wm__note_file(wm__checkpoint *checkpoint, const char *path, bool is_written);

/* These take a list as a state has it. A file that cannot be read any more has changed. */
bool wm__are_sources_unchanged(const wm__checkpoint *checkpoint, const wm__buffer *list);
/* Keeps the arrays' files, which a replay does not read again, and refuses if one has changed. */
wm_status wm__resume_sources(wm__checkpoint *checkpoint, const wm__buffer *list);

/* Whether a user's main.c or Python is among them, which can read what no checkpoint knows. */
bool wm__may_read_own_files(const wm__checkpoint *checkpoint, const wm__buffer *list);

#endif
