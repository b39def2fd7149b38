// Links the documents that agree on a band of their signatures. Each is linked to the first of
// them alone, so a page with a million copies costs no more than a million pages.
#include "shingles.h"

WM_PAIRS(uint64_t, int64_t);
WM_OUTPUT(int64_t, int64_t);

// So many shingles fit in a GPU thread's registers, and take each hash together.
#define BLOCK 32

// Two documents agree on each least hash as often as they share shingles.
static void lower_hashes(const uint32_t *block, uint64_t *state, uint32_t *least, int count) {
    for (int i = 0; i < count; i++) {
        uint64_t bits = wm_random(state);
        uint32_t factor = (uint32_t)bits | 1, term = (uint32_t)(bits >> 32);
        uint32_t known = least[i], lowest = UINT32_MAX;
        for (int at = 0; at < BLOCK; at++) {
            uint32_t hash = block[at] * factor + term;
            lowest = hash < lowest ? hash : lowest;
        }
        if (lowest < known)
            least[i] = lowest;
    }
}

// A band uses both halves of each shingle's hash. With 32 bits alone, unrelated texts of one
// shingle would be linked: about one in 10,000 among a million.
static void lower_band(const uint32_t *lows, const uint32_t *highs, uint64_t band,
                       uint32_t *least) {
    enum { HALF = (BAND_HASHES + 1) / 2 };
    uint64_t state = band;
    lower_hashes(lows, &state, least, HALF);
    lower_hashes(highs, &state, least + HALF, BAND_HASHES - HALF);
}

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
        for (int band = 0; band < BANDS; band++)
            lower_band(lows, highs, band, least + band * BAND_HASHES);
    }
    for (int band = 0; band < BANDS; band++) {
        wm_bytes hashes = {(const char *)(least + band * BAND_HASHES), BAND_HASHES * sizeof *least};
        wm_emit(task, wm_hash(hashes, band), wm_record_number(task));
    }
}

static void link(wm_task *task, uint64_t band, wm_values *documents) {
    int64_t first = 0;
    wm_next_value(documents, &first);
    for (int64_t later; wm_next_value(documents, &later);)
        wm_write(task, later, first);
}

WM_JOB(.table = true, .needs_fields = true, .map = sign, .reduce = link);
