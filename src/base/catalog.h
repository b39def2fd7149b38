/* Structs that are found by name, and start with that name as a `char *`. It takes no lock. */
#ifndef WM_BASE_CATALOG_H
#define WM_BASE_CATALOG_H

#include "base/buffer.h"

typedef struct {
    void *tree;
    wm__buffer entries; /* Pointers, the oldest first. */
} wm__catalog;

/* Adds an entry, zeroed but for its name, if there is none. NULL if memory has run out. */
void *wm__catalog_entry(wm__catalog *catalog, const char *name, size_t entry_bytes);
/* NULL if there is none. */
void *wm__catalog_find(const wm__catalog *catalog, const char *name);
void wm__catalog_free(wm__catalog *catalog);

#endif
