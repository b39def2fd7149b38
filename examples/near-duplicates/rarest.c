// Two documents that differ in at most n features share one of the n + 1 rarest of each. So a
// footer that all documents have brings none of them together.
#include "signature.h"

WM_SIDE(linked, uint64_t, wm_none);
WM_SIDE(common, uint64_t, int64_t);
WM_PAIRS(uint64_t, holder);

static void offer_rarest(wm_task *task, wm_bytes name, signature own) {
    if (!wm_lookup(task, linked, wm_offset(task), NULL))
        return;
    uint64_t order[HASHES];
    for (int place = 0; place < HASHES; place++) {
        int64_t count = 0;
        wm_lookup(task, common, feature_of(&own, place), &count);
        order[place] = (uint64_t)count * HASHES + place;
    }
    wm_sort(order, HASHES);
    holder offer = {wm_offset(task), UINT64_MAX, {}};
    for (int i = HASHES - needed_hashes(task); i >= 0 && order[i] >= HASHES; i--) {
        int place = (int)(order[i] % HASHES);
        uint64_t feature = feature_of(&own, place);
        offer.places[place / 64] |= 1ul << place % 64;
        offer.first_feature = feature < offer.first_feature ? feature : offer.first_feature;
    }
    for (int place = 0; place < HASHES; place++)
        if (offer.places[place / 64] >> place % 64 & 1)
            wm_emit(task, feature_of(&own, place), offer);
}

WM_INPUT(documents, offer_rarest);
WM_JOB(.sorted = true);
