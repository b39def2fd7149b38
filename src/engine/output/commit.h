/* Takes all ranks through the making of an output folder. */
#ifndef WM_ENGINE_OUTPUT_COMMIT_H
#define WM_ENGINE_OUTPUT_COMMIT_H

#include "engine/exec/exec.h"
#include "storage/output.h"

uint64_t wm__upload_memory(const wm__exec *exec);
/* On all ranks. `recipients` may be NULL. A folder that is not final holds the text between the
 * stages of a Streaming job. */
wm_status wm__begin_output_together(wm__exec *exec, wm__output *output, const char *path,
                                    const wm__input_list *inputs, const wm__buffer *recipients,
                                    bool is_final);
/* On all ranks. Leaves only wm__output_commit to rank 0. */
wm_status wm__finish_output_together(wm__exec *exec, wm__output *output);

#endif
