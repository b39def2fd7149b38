// Gives each document its signature. A shingle is three words in a row, or all of a shorter text.
#include "signature.h"

WM_PAIRS(wm_bytes, signature);

static void add_shingle(signature *own, const wm_bytes words[3]) {
    uint64_t state = wm_hash(words[0], wm_hash(words[1], wm_hash(words[2], 0)));
    for (int i = 0; i < HASHES; i++) {
        uint32_t hash = (uint32_t)wm_random(&state);
        own->least[i] = hash < own->least[i] ? hash : own->least[i];
    }
}

static void sign(wm_task *task, wm_bytes line) {
    int64_t tab = wm_find(line, "\t");
    if (tab < 0 && wm_trim(line).size)
        wm_reject(task, "expected a name, a tab and a text, but found \"%.200s\"", line);
    wm_bytes text = wm_lower(task, wm_slice(line, tab + 1, line.size)), words[3] = {};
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
    if (count > 0)
        wm_emit(task, wm_slice(line, 0, tab), own);
}

WM_JOB(.map = sign);
