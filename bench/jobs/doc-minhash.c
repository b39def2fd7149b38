// Prints each document's id, and a hash of each band of its MinHash signature. A shingle is five
// words in a row.
#include <warpmill/job.h>

enum { BANDS = 14, ROWS = 8, HASHES = BANDS * ROWS, SHINGLE = 5 };

typedef struct {
    uint32_t of_band[BANDS];
} band_hashes;

WM_PAIRS(int64_t, band_hashes);

static void sign(wm_task *task, wm_bytes row) {
    wm_bytes text;
    int64_t id;
    if (!wm_field(task, "text", &text) || !wm_field_int(task, "id", &id))
        return;
    uint32_t least[HASHES];
    for (int i = 0; i < HASHES; i++)
        least[i] = UINT32_MAX;
    uint64_t recent[SHINGLE] = {0}, words = 0;
    for (wm_bytes word; wm_next_word(&text, &word);) {
        recent[words++ % SHINGLE] = wm_hash(word, 0);
        uint64_t shingle = 0;
        for (int i = 0; i < SHINGLE; i++)
            shingle = shingle * 31 + recent[(words + i) % SHINGLE];
        for (int i = 0; i < HASHES; i++) {
            uint32_t hash = (uint32_t)((shingle * (0x9e3779b97f4a7c15 * (2 * i + 1)) + i) >> 32);
            least[i] = hash < least[i] ? hash : least[i];
        }
    }
    band_hashes bands;
    for (int band = 0; band < BANDS; band++) {
        bands.of_band[band] = 0;
        for (int i = 0; i < ROWS; i++)
            bands.of_band[band] = bands.of_band[band] * 31 + least[band * ROWS + i];
    }
    wm_emit(task, id, bands);
}

WM_JOB(.table = true, .map = sign);
