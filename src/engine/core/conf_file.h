/* A file of Hadoop's settings, as -conf names it. */
#ifndef WM_ENGINE_CORE_CONF_FILE_H
#define WM_ENGINE_CORE_CONF_FILE_H

#include "engine/core/options.h"

/* Defines those of its settings that are not yet, with each ${name} replaced. */
wm_status wm__define_from_file(wm__run_settings *settings, const char *path);

#endif
