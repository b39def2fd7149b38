/* The job's own counters, and the rows of the run's summary. */
#ifndef WM_ENGINE_EXEC_COUNTERS_H
#define WM_ENGINE_EXEC_COUNTERS_H

#include "engine/exec/exec.h"

/* A job's own counters have printable names, so none starts with this. */
enum { WM__HIDDEN_COUNTER = 1 };

static inline bool wm__is_hidden_counter(const wm__counter *counter) {
    return *counter->name == WM__HIDDEN_COUNTER;
}

/* With the execution's lock held, if workers are running. */
wm_status wm__add_to_counter(wm__exec *exec, const wm__counter *added);
void wm__sort_counters(wm__exec *exec);

/* Replaces a name by a copy that lasts as long as the run. */
wm_status wm__keep_group_name(wm__exec *exec, const char **name);
/* `group` must last as long as the run. The caller checks the summary's buffer. */
void wm__add_row(wm__exec *exec, const char *group, const char *name, uint64_t value);

#endif
