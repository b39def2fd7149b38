// Links the documents that agree on a band of their signatures. Each is linked to the first of
// them alone, so a page with a million copies costs no more than a million pages.
#include "shingles.h"

#include "../corpus-headers/minhash.h"

WM_PAIRS(uint64_t, int64_t);
WM_OUTPUT(int64_t, int64_t);

static void sign(wm_task *task, wm_bytes row) {
    wm_bytes text;
    if (!read_text(task, &text))
        return;
    uint32_t *least = wm_scratch(task, uint32_t, BANDS * BAND_HASHES);
    find_least_hashes(task, open_shingles(task, text), least);
    for (int band = 0; band < BANDS; band++)
        wm_emit(task, hash_band(least, band), wm_record_number(task));
}

static void link(wm_task *task, uint64_t band, wm_values *documents) {
    int64_t first = 0;
    wm_next_value(documents, &first);
    for (int64_t later; wm_next_value(documents, &later);)
        wm_write(task, later, first);
}

WM_JOB(.table = true, .needs_fields = true, .map = sign, .reduce = link);
