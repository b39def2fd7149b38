/* Speaks of the names that a job has asked JSON records for, and that none has had.
 *
 * Each name is a hidden counter, above 0 once it has been found. So ranks add them up, and
 * checkpoints keep them, with the job's own. */
#ifndef WM_ENGINE_CALL_JSON_NAMES_H
#define WM_ENGINE_CALL_JSON_NAMES_H

#include "base/names.h"
#include "engine/exec/lane.h"

/* With the stream held, after an attempt that has changed the lane's names. */
void wm__collect_json_names(wm__lane *lane, const wm__attempt_args *args);
/* Once all ranks have mapped. An error if the job has .needs_fields, and otherwise a notice. */
wm_status wm__check_json_names(wm__exec *exec, const wm__name_set *keys);

#endif
