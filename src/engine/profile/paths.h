/* The files in which a run accounts for itself: those of --report, --trace and --traffic. Each
 * replaces only an empty file, or one that the same option wrote. */
#ifndef WM_ENGINE_PROFILE_PATHS_H
#define WM_ENGINE_PROFILE_PATHS_H

#include "base/buffer.h"
#include "engine/exec/gauges.h"
#include "storage/inputs.h"

typedef enum { WM__REPORT, WM__TRACE, WM__TRAFFIC, WM__PROFILE_FILES } wm__profile_file;

/* Once the inputs are listed: refuses one that would be lost, or would replace another file.
 * `output` may be NULL. */
wm_status wm__check_profile_files(const wm__exec *exec, const wm__input_list *inputs,
                                  const char *output);
wm_status wm__save_profile_file(const wm__exec *exec, wm__profile_file which,
                                const wm__buffer *text);

#endif
