/* The columns that a run's job has asked for so far. Only those are decoded and brought to a
 * device.
 */
#ifndef WM_FORMAT_ARROW_WANTED_H
#define WM_FORMAT_ARROW_WANTED_H

#include "base/catalog.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    wm__catalog names;
    bool has_all;
} wm__wanted_columns;

/* These from any thread. A NULL name stands for all. */
wm_status wm__want_column(wm__wanted_columns *wanted, const char *name);
bool wm__is_wanted(wm__wanted_columns *wanted, const char *name);
bool wm__wants_any(wm__wanted_columns *wanted);

#endif
