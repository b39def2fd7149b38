/* Turns the settings for cutting, partitioning and comparing keys into macros, for the jobs that
 * include job/builtin/streaming.h. The macros hold only numbers. */
#ifndef WM_HADOOP_KEY_FIELDS_H
#define WM_HADOOP_KEY_FIELDS_H

#include "hadoop/plan.h"

wm_status wm__describe_keys(const wm__exec *exec, wm__cut cut, wm__strings *macros);

#endif
