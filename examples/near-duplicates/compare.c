// Compares each document with the later holders of its feature. A pair counts only at the first
// feature that both hold, and only if the two agree on a whole band.
#include "signature.h"

typedef struct {
    uint64_t first, second;
} document_pair;

typedef struct {
    wm_bytes first, second;
} names;

WM_SIDE(documents, wm_bytes, signature);
WM_SIDE(holders, uint64_t, holder);
WM_PAIRS(document_pair, int);
WM_OUTPUT(names, double);

// 0 if the pair does not count here.
static int count_same(const signature *a, const signature *b, const holder *of_a,
                      const holder *of_b, int here) {
    int same = 0, in_band = 0, whole_bands = 0;
    for (int place = 0; place < HASHES; place++) {
        bool agree = a->least[place] == b->least[place];
        if (agree && place < here &&
            (of_a->places[place / 64] & of_b->places[place / 64]) >> place % 64 & 1)
            return 0;
        same += agree;
        in_band = (place % BAND_HASHES ? in_band : 0) + agree;
        whole_bands += in_band == BAND_HASHES;
    }
    return whole_bands ? same : 0;
}

static void compare(wm_task *task, uint64_t feature, holder own) {
    signature first = {}, second = {};
    holder other;
    uint64_t its_feature;
    int needed = needed_hashes(task);
    wm_side_at(task, documents, own.document, NULL, &first);
    for (uint64_t at = wm_offset(task) + 1;
         wm_side_at(task, holders, at, &its_feature, &other) && its_feature == feature; at++) {
        if (own.first_feature == other.first_feature && own.first_feature != feature)
            continue;
        wm_side_at(task, documents, other.document, NULL, &second);
        document_pair both = {own.document, other.document};
        int same = count_same(&first, &second, &own, &other, (int)(feature >> 32));
        if (same >= needed)
            wm_emit(task, both, same);
    }
}

static void print(wm_task *task, document_pair found, wm_values *counts) {
    names both = {};
    wm_side_at(task, documents, found.first, &both.first, NULL);
    wm_side_at(task, documents, found.second, &both.second, NULL);
    for (int same; wm_next_value(counts, &same);)
        wm_write(task, both, (double)same / (int)HASHES);
}

WM_INPUT(entries, compare);
WM_JOB(.reduce = print);
