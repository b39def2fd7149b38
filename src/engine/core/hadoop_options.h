/* What Hadoop's settings have been called, and which of them a run cannot honour. */
#ifndef WM_ENGINE_CORE_HADOOP_OPTIONS_H
#define WM_ENGINE_CORE_HADOOP_OPTIONS_H

#include "engine/core/options.h"

/* Today's name, which for most is the name itself. */
const char *wm__modern_name(const char *name);
/* A setting's other names, from index 0. NULL after the last. */
const char *wm__other_name(const char *modern, size_t index);

/* Adds all of those names. */
void wm__note_hadoop_names(wm__name_set *names);

/* Whether `given` is that class of Hadoop's, with its package or without. */
bool wm__is_hadoop_class(const char *given, const char *name);

/* Refuses a setting that would change the result in Hadoop, and not here. */
wm_status wm__refuse_unhonoured(const wm__run_settings *settings, bool is_streaming);

#endif
