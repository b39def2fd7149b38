// MinHash: two documents agree on each least hash as often as they share shingles.
// Define BANDS, BAND_HASHES, the type `shingles`, hash_shingle and next_shingle first.
#include <warpmill/job.h>

// So many shingles fit in a GPU thread's registers, and take each hash together.
#define BLOCK 32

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
static void lower_bands(const uint32_t *lows, const uint32_t *highs, uint32_t *least) {
    enum { HALF = (BAND_HASHES + 1) / 2 };
    for (int band = 0; band < BANDS; band++) {
        uint64_t state = band;
        uint32_t *own = least + band * BAND_HASHES;
        lower_hashes(lows, &state, own, HALF);
        lower_hashes(highs, &state, own + HALF, BAND_HASHES - HALF);
    }
}

static void find_least_hashes(wm_task *task, shingles all, uint32_t *least) {
    for (int i = 0; i < BANDS * BAND_HASHES; i++)
        least[i] = UINT32_MAX;
    uint32_t lows[BLOCK], highs[BLOCK];
    for (bool has_more = true; has_more;) {
        for (int at = 0; at < BLOCK; at++) {
            uint64_t hash = hash_shingle(&all);
            lows[at] = (uint32_t)hash;
            highs[at] = (uint32_t)(hash >> 32);
            has_more = next_shingle(task, &all);
        }
        lower_bands(lows, highs, least);
    }
}

static uint64_t hash_band(const uint32_t *least, int band) {
    wm_bytes hashes = {(const char *)(least + band * BAND_HASHES), BAND_HASHES * sizeof *least};
    return wm_hash(hashes, band);
}
