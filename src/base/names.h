/* Sets of names, for telling a user which one a misspelt name is nearest to. */
#ifndef WM_BASE_NAMES_H
#define WM_BASE_NAMES_H

#include "base/catalog.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    wm__catalog names;
} wm__name_set;

#define WM__NAME_SET_INITIALIZER                                                                   \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

/* From any thread; accepts a NULL set. A name that finds no memory is left out. */
void wm__add_name(wm__name_set *set, const char *name);
void wm__name_set_free(wm__name_set *set);

/* These two once no thread adds any more. */
bool wm__has_name(const wm__name_set *set, const char *name);
/* The name that the fewest edits lead to, and their number; NULL for an empty set. An edit adds,
 * drops or changes a byte, or swaps two. Letter case and all but the first 255 bytes are ignored.
 */
const char *wm__nearest_name(const wm__name_set *set, const char *name, size_t *edits);

#endif
