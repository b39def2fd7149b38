/* What a run is given to read, and how that meets the job's maps and side data. */
#ifndef WM_ENGINE_RUN_INPUTS_H
#define WM_ENGINE_RUN_INPUTS_H

#include "base/error.h"

/* Lists the inputs for the splitter, and after them the side data's files. */
wm_status wm__list_sources(wm_run *run);
/* Checks the inputs against the job, and prints any pairs that go to a map of text. */
wm_status wm__fit_sources(wm_run *run);
/* Gives a step all the side data of the run that it is in. */
wm_status wm__offer_sides(wm_run *step);
/* NULL if the run has no side data of that name. */
wm_data *wm__side_source(const wm_run *run, const char *name);
wm_status wm__bind_side_data(wm_run *run);

/* Once they are listed: whether one is an Arrow table or Parquet. */
bool wm__reads_columns(const wm_run *run);

#endif
