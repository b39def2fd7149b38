/* Visits a slice of any size in key order, in pieces that fit the device. It halves the slice
 * between groups if it can, then between keys, and then between the values of one key. */
#ifndef WM_ENGINE_BATCH_MERGE_H
#define WM_ENGINE_BATCH_MERGE_H

#include "engine/batch/key_search.h"

typedef struct wm__walk wm__walk;

struct wm__walk {
    wm__lane *lane;
    const wm__batch_set *set;
    /* Gets each piece, sorted and combined, with the stream held, which it leaves. Its bytes are an
     * upper bound. */
    void (*visit)(wm__walk *walk, const wm__item *items, wm__size size);
    /* Gets a single group that does not fit. With NULL, that is halved like the rest. */
    void (*visit_group)(wm__walk *walk, wm__key_slice group);
    /* Called before a piece that cannot be halved and does not fit, such as one huge pair. */
    void (*expect_oversize)(wm__walk *walk);
    void *context;
};

void wm__walk_groups(wm__walk *walk, wm__key_slice slice);
void wm__walk_inside_group(wm__walk *walk, wm__key_slice group);

/* Merges the slice into one batch. */
wm__batch wm__merge(wm__lane *lane, const wm__batch_set *set, wm__key_slice slice,
                    wm__placement placement);

/* The same for one group, as a wm__lone_group has it, to be mapped. */
wm__batch wm__merge_group(wm__lane *lane, const wm__batch_set *set, wm__key_slice group);

/* With the stream held: returns the number of groups. With `groups`, also lists them in unit
 * memory. */
uint64_t wm__find_groups(wm__lane *lane, const wm__item *items, uint64_t count,
                         bool by_group_fields, const uint32_t **groups);

#endif
