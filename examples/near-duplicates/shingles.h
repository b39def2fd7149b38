// A shingle is three words in a row, or all of a shorter text.
#include <warpmill/job.h>

typedef struct {
    wm_bytes ahead;
    uint64_t word_hashes[3];
} shingles;

// False at the last, where it stays.
static bool next_shingle(wm_task *task, shingles *all) {
    wm_bytes word;
    if (!wm_next_word(&all->ahead, &word))
        return false;
    all->word_hashes[0] = all->word_hashes[1];
    all->word_hashes[1] = all->word_hashes[2];
    all->word_hashes[2] = wm_hash(word, 0);
    return true;
}

// Stands at the first shingle. False if the text has no word.
static bool open_shingles(wm_task *task, wm_bytes text, shingles *all) {
    *all = {wm_lower(task, text), {}};
    int words = 0;
    while (words < 3 && next_shingle(task, all))
        words++;
    return words > 0;
}

static uint64_t hash_shingle(const shingles *all) {
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++) {
        uint64_t state = hash ^ all->word_hashes[i];
        hash = wm_random(&state);
    }
    return hash;
}
