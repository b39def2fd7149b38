// The documents that agree with another on a whole band. No other is in a pair, so the later steps
// pass over most of an ordinary corpus.
#include "signature.h"

WM_PAIRS(uint64_t, uint64_t);
WM_OUTPUT(uint64_t, wm_none);

static void list_bands(wm_task *task, wm_bytes name, signature own) {
    for (int band = 0; band < BANDS; band++)
        wm_emit(task, hash_band(own.least, band), wm_offset(task));
}

static void keep_shared(wm_task *task, uint64_t band, wm_values *documents) {
    if (wm_value_count(documents) > 1)
        for (uint64_t document; wm_next_value(documents, &document);)
            wm_write(task, document, WM_NONE);
}

WM_INPUT(documents, list_bands);
WM_JOB(.reduce = keep_shared);
