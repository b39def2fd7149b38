#include "base/catalog.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

void *wm__catalog_find(const wm__catalog *catalog, const char *name) {
    void **known = tfind(&name, &catalog->tree, wm__compare_strings);
    return known ? *known : NULL;
}

void *wm__catalog_entry(wm__catalog *catalog, const char *name, size_t entry_bytes) {
    void *known = wm__catalog_find(catalog, name);
    if (known)
        return known;
    char **added = calloc(1, entry_bytes + strlen(name) + 1);
    if (added)
        *added = strcpy((char *)added + entry_bytes, name);
    if (!added || !wm__reserve(&catalog->entries, sizeof added) ||
        !tsearch(added, &catalog->tree, wm__compare_strings)) {
        free(added);
        return NULL;
    }
    wm__append(&catalog->entries, &added, sizeof added);
    return added;
}

void wm__catalog_free(wm__catalog *catalog) {
    tdestroy(catalog->tree, free);
    wm__buffer_free(&catalog->entries);
    catalog->tree = NULL;
}
