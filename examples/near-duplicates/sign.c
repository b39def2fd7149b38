// Gives each document its signature. A shingle is three words in a row, or all of a shorter text.
#include "signature.h"

typedef struct {
    uint64_t first_piece;
    wm_bytes name;
} document;

WM_PAIRS(document, signature);
WM_OUTPUT(wm_bytes, signature);

static void add_shingle(signature *own, const wm_bytes words[3]) {
    uint64_t state = wm_hash(words[0], wm_hash(words[1], wm_hash(words[2], 0)));
    for (int i = 0; i < HASHES; i++) {
        uint32_t hash = (uint32_t)wm_random(&state);
        own->least[i] = hash < own->least[i] ? hash : own->least[i];
    }
}

static void sign(wm_task *task, piece place, wm_bytes original) {
    wm_bytes text = wm_lower(task, original), words[3] = {};
    int64_t count = 0;
    signature own;
    for (int i = 0; i < HASHES; i++)
        own.least[i] = UINT32_MAX;
    for (wm_bytes word; wm_next_word(&text, &word);) {
        words[0] = words[1], words[1] = words[2], words[2] = word;
        if (++count >= 3)
            add_shingle(&own, words);
    }
    if (count < 3)
        add_shingle(&own, words);
    document whole = {wm_offset(task) - place.number, place.name};
    if (count > 0)
        wm_emit(task, whole, own);
}

static void keep_name(wm_task *task, document whole, wm_values *signatures) {
    for (signature own; wm_next_value(signatures, &own);)
        wm_write(task, whole.name, own);
}

WM_INPUT(pieces, sign);
WM_JOB(.combine = wm_min, .reduce = keep_name);
