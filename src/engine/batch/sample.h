/* Samples the keys of sorted runs, by weight. */
#ifndef WM_ENGINE_BATCH_SAMPLE_H
#define WM_ENGINE_BATCH_SAMPLE_H

#include "engine/batch/key_search.h"

typedef WM__ARRAY(wm__sample) wm__samples;

/* Which pair of which run. Equal keys come in this order. */
typedef struct {
    uint64_t split, sequence, index;
} wm__origin;

uint64_t wm__weigh_batches(const wm__batches *runs);
/* With the stream released: `count` samples, one from each `stride` of the runs' weight. `origins`
 * has room for as many, or is NULL. */
void wm__take_samples(wm__lane *lane, const wm__batch_set *set, uint64_t stride, uint64_t count,
                      wm__samples *samples, wm__origin *origins);
/* Comes after every key. */
#define WM__LAST_SAMPLE ((wm__sample){UINT64_MAX, {0}})
/* Where a part's keys start, with --reducers. */
wm__sample wm__start_of_part(uint64_t part);
int wm__compare_samples(const void *a, const void *b);

#endif
