/* A run's counters, under Hadoop's names. */
#ifndef WM_ENGINE_RUN_SUMMARY_H
#define WM_ENGINE_RUN_SUMMARY_H

#include "base/error.h"

wm_status wm__make_summary(wm_run *run);
wm_status wm__count_skipped(wm_run *run);
wm_status wm__add_to_summary(wm_run *parent, const wm_run *step);

#endif
