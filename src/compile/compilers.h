/* The part of a back end's table that turns a job into code for a target, such as "cpu" or
 * "sm_90". It needs no device. */
#ifndef WM_COMPILE_COMPILERS_H
#define WM_COMPILE_COMPILERS_H

#include "backend/backend.h"
#include "compile/compile.h"

enum { WM__TARGET_BYTES = 16 };

struct wm__compiler {

    int binaries; /* Of a job. */
    bool (*knows)(const char *target);
    /* The caller frees each binary's bytes, even after a failure. */
    wm_status (*compile_job)(const wm__job_source *source, wm__variant variant, const char *target,
                             wm__binary *binaries);
    /* Describes compiled binaries for the back end's `load`. */
    wm__job_code (*code_of)(const wm__binary *binaries, int count);
};

/* "sm_90" for 90, and "cpu" for 0. */
void wm__name_target(unsigned architecture, char target[WM__TARGET_BYTES]);
/* Refuses a target that no compiler knows. */
wm_status wm__find_compiler(const char *target, const wm__compiler **compiler);

#endif
