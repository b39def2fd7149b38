/* What -D gives a run: the job's parameters, and Hadoop's settings that are no options. */
#ifndef WM_ENGINE_CORE_PARAMETERS_H
#define WM_ENGINE_CORE_PARAMETERS_H

#include "engine/core/options.h"

/* The last value given, or NULL. */
const char *wm__find_parameter(const wm__run_settings *settings, const char *name);
/* The same under any of its names. */
const char *wm__hadoop_setting(const wm__run_settings *settings, const char *modern,
                               const char *fallback);

/* These three leave the result alone if the setting was not given. */
wm_status wm__number_setting(const wm__run_settings *settings, const char *name, uint64_t least,
                             uint64_t *number);
wm_status wm__switch_setting(const wm__run_settings *settings, const char *name, bool *is_on);
wm_status wm__separator_setting(const wm__run_settings *settings, const char *name,
                                const char **separator);

/* -D rows=N, for a job that generates its input. */
wm_status wm__count_rows(const wm__run_settings *settings, uint64_t *rows);

#endif
