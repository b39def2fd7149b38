// How many linked documents have each feature, where that is more than one.
#include "signature.h"

WM_SIDE(linked, uint64_t, wm_none);
WM_PAIRS(uint64_t, int64_t);
WM_OUTPUT(uint64_t, int64_t);

static void list_features(wm_task *task, wm_bytes name, signature own) {
    if (!wm_lookup(task, linked, wm_offset(task), NULL))
        return;
    for (int place = 0; place < HASHES; place++)
        wm_emit(task, feature_of(&own, place), 1);
}

static void keep_common(wm_task *task, uint64_t feature, wm_values *counts) {
    for (int64_t count; wm_next_value(counts, &count);)
        if (count > 1)
            wm_write(task, feature, count);
}

WM_INPUT(documents, list_features);
WM_JOB(.combine = wm_sum, .reduce = keep_common);
