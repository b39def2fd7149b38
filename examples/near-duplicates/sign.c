// Gives each document its signature. A shingle is three words in a row, or all of a shorter text.
#include "signature.h"

WM_PAIRS(wm_bytes, signature);

// False at the text's end, where `words` stay as they are.
static bool next_shingle(wm_bytes *text, uint64_t words[3]) {
    wm_bytes word;
    if (!wm_next_word(text, &word))
        return false;
    words[0] = words[1];
    words[1] = words[2];
    words[2] = wm_hash(word, 0);
    return true;
}

static uint64_t hash_shingle(const uint64_t words[3]) {
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++) {
        uint64_t state = hash ^ words[i];
        hash = wm_random(&state);
    }
    return hash;
}

static void sign(wm_task *task, wm_bytes line) {
    int64_t tab = wm_find(line, "\t");
    if (tab < 0 && wm_trim(line).size)
        wm_reject(task, "expected a name, a tab and a text, but found \"%.200s\"", line);
    wm_bytes text = wm_lower(task, wm_slice(line, tab + 1, line.size));
    uint64_t words[3] = {};
    if (!next_shingle(&text, words))
        return;
    next_shingle(&text, words);
    next_shingle(&text, words);
    signature own;
    for (int i = 0; i < HASHES; i++)
        own.least[i] = UINT32_MAX;
    uint32_t lows[BLOCK], highs[BLOCK];
    for (bool has_more = true; has_more;) {
        for (int at = 0; at < BLOCK; at++) {
            uint64_t hash = hash_shingle(words);
            lows[at] = (uint32_t)hash;
            highs[at] = (uint32_t)(hash >> 32);
            has_more = next_shingle(&text, words);
        }
        lower_bands(lows, highs, own.least);
    }
    wm_emit(task, wm_slice(line, 0, tab), own);
}

WM_JOB(.map = sign);
