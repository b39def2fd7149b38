/* Says what the job's code was working on when it crashed. */
#ifndef WM_ENGINE_CALL_CRASH_H
#define WM_ENGINE_CALL_CRASH_H

#include "engine/exec/lane.h"

/* For a GPU, which does not say which call crashed. */
void wm__describe_work(const wm__lane *lane, char *text, size_t size);
/* For wm_describe_crash, on this thread: the name of a kernel on arrays, or NULL. */
void wm__note_running_kernel(const char *name);

#endif
