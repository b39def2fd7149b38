#include "format/arrow/wanted.h"

// Each new name costs a split's work, so a job that asks for many gets all.
enum { MOST_NAMES = 32 };

wm_status wm__want_column(wm__wanted_columns *wanted, const char *name) {
    pthread_mutex_lock(&wanted->lock);
    const bool is_added = !name || wm__catalog_entry(&wanted->names, name, sizeof(char *));
    wanted->has_all |= !name || WM__LENGTH(wanted->names.entries, char *) > MOST_NAMES;
    pthread_mutex_unlock(&wanted->lock);
    return wm__allocated(is_added);
}

bool wm__is_wanted(wm__wanted_columns *wanted, const char *name) {
    pthread_mutex_lock(&wanted->lock);
    const bool is_wanted = wanted->has_all || wm__catalog_find(&wanted->names, name);
    pthread_mutex_unlock(&wanted->lock);
    return is_wanted;
}

bool wm__wants_any(wm__wanted_columns *wanted) {
    pthread_mutex_lock(&wanted->lock);
    const bool wants_any = wanted->has_all || wanted->names.entries.size;
    pthread_mutex_unlock(&wanted->lock);
    return wants_any;
}
