// Links the documents that agree on a band of their signatures. Each is linked to the first of
// them alone, so a page with a million copies costs no more than a million pages.
#include "shingles.h"

WM_PAIRS(uint64_t, int64_t);
WM_OUTPUT(int64_t, int64_t);

// Two documents agree on each least hash as often as they share shingles.
static uint64_t hash_band(const uint32_t *shingles, size_t count, uint64_t band) {
    uint32_t factors[BAND_HASHES], terms[BAND_HASHES], least[BAND_HASHES];
    uint64_t state = band;
    for (int i = 0; i < BAND_HASHES; i++) {
        uint64_t bits = wm_random(&state);
        factors[i] = (uint32_t)bits | 1;
        terms[i] = (uint32_t)(bits >> 32);
        least[i] = UINT32_MAX;
    }
    for (size_t at = 0; at < count; at++) {
        for (int i = 0; i < BAND_HASHES; i++) {
            uint32_t hash = shingles[at] * factors[i] + terms[i];
            least[i] = hash < least[i] ? hash : least[i];
        }
    }
    for (int i = 0; i < BAND_HASHES; i++)
        state = wm_random(&state) ^ least[i];
    return wm_random(&state);
}

static void sign(wm_task *task, wm_bytes row) {
    wm_bytes text;
    if (!read_text(task, &text))
        return;
    size_t count;
    const uint32_t *shingles = hash_shingles(task, text, &count);
    for (int band = 0; band < BANDS; band++)
        wm_emit(task, hash_band(shingles, count, band), wm_record_number(task));
}

static void link(wm_task *task, uint64_t band, wm_values *documents) {
    int64_t first = 0;
    wm_next_value(documents, &first);
    for (int64_t later; wm_next_value(documents, &later);)
        wm_write(task, later, first);
}

WM_JOB(.table = true, .needs_fields = true, .map = sign, .reduce = link);
