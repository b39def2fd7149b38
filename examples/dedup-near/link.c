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
    uint32_t lows[BLOCK], highs[BLOCK];
    uint32_t *least = wm_scratch(task, uint32_t, BANDS * BAND_HASHES);
    for (int i = 0; i < BANDS * BAND_HASHES; i++)
        least[i] = UINT32_MAX;
    shingles all = open_shingles(task, text);
    for (bool has_more = true; has_more;) {
        for (int at = 0; at < BLOCK; at++) {
            uint64_t hash = hash_shingle(&all);
            lows[at] = (uint32_t)hash;
            highs[at] = (uint32_t)(hash >> 32);
            has_more = next_shingle(task, &all);
        }
        lower_bands(lows, highs, least);
    }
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
