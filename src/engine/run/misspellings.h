/* Notices about names that nothing knows, each with the nearest that something does. */
#ifndef WM_ENGINE_RUN_MISSPELLINGS_H
#define WM_ENGINE_RUN_MISSPELLINGS_H

#include "base/names.h"

/* Before the outermost run starts. */
void wm__watch_parameters(wm_run *run);
/* After a job's calls. */
void wm__note_parameters_read(wm_run *run);
/* After the outermost run. */
void wm__tell_of_unread_parameters(wm_run *run);

/* Adds the counters that a step has. */
void wm__note_counters(const wm_run *step, wm__name_set *known);
/* For each name that a flow has asked for. */
void wm__tell_of_unknown_counters(const wm_run *run, const wm__name_set *asked,
                                  wm__name_set *known);

#endif
