/* Finds Apache Arrow's libraries, and compiles and loads the Parquet plug-in for them. */
#ifndef WM_COMPILE_PARQUET_H
#define WM_COMPILE_PARQUET_H

#include "compile/cache.h"
#include "format/parquet/plugin.h"

/* The plug-in stays loaded. */
wm_status wm__load_parquet(const wm__cache *cache, const wm__parquet_plugin **plugin);

#endif
