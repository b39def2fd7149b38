#include "base/names.h"

#include "base/common.h"

#include <ctype.h>

enum { MOST_BYTES = 255 };

void wm__add_name(wm__name_set *set, const char *name) {
    if (!set)
        return;
    pthread_mutex_lock(&set->lock);
    wm__catalog_entry(&set->names, name, sizeof(char *));
    pthread_mutex_unlock(&set->lock);
}

void wm__name_set_free(wm__name_set *set) {
    wm__catalog_free(&set->names);
}

bool wm__has_name(const wm__name_set *set, const char *name) {
    return wm__catalog_find(&set->names, name) != NULL;
}

static bool are_alike(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// The optimal string alignment distance, which needs the last three rows of its table.
static size_t count_edits(const char *a, const char *b) {
    const size_t a_bytes = strnlen(a, MOST_BYTES), b_bytes = strnlen(b, MOST_BYTES);
    uint64_t rows[3][MOST_BYTES + 1] = {{0}};
    for (size_t j = 0; j <= b_bytes; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_bytes; i++) {
        uint64_t *row = rows[i % 3];
        const uint64_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_bytes; j++) {
            row[j] = wm__min(wm__min(above[j], row[j - 1]) + 1,
                             above[j - 1] + !are_alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && are_alike(a[i - 1], b[j - 2]) && are_alike(a[i - 2], b[j - 1]))
                row[j] = wm__min(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_bytes % 3][b_bytes];
}

const char *wm__nearest_name(const wm__name_set *set, const char *name, size_t *edits) {
    const char *nearest = NULL;
    *edits = SIZE_MAX;
    WM__EACH (char **const, entry, set->names.entries) {
        const size_t distance = count_edits(name, **entry);
        if (distance < *edits) {
            nearest = **entry;
            *edits = distance;
        }
    }
    return nearest;
}
