// A shingle is SHINGLE words or characters in a row, or all of a shorter text.
#include "../corpus/document.h"

// main.c sets these.
#ifndef SHINGLE
#define SHINGLE 5
#define BY_WORDS 1
#define NORMALIZES 1
#define BANDS 14
#define BAND_HASHES 8
#endif

static bool next_unit(wm_task *task, wm_bytes *rest, uint64_t *unit) {
    wm_bytes word;
    uint32_t character = 0;
    bool found =
        BY_WORDS ? wm_next_unicode_word(task, rest, &word) : wm_next_character(rest, &character);
    *unit = BY_WORDS && found ? wm_hash(word, 0) : character + 1;
    return found;
}

static uint32_t finish_hash(uint64_t sum) {
    return (uint32_t)wm_random(&sum);
}

// A sum of units times powers rolls on, so a shingle's length costs nothing. A text with no word
// has itself as its one shingle.
static const uint32_t *hash_shingles(wm_task *task, wm_bytes text, size_t *count) {
    const uint64_t base = 0xd1342543de82ef95;
    wm_bytes whole = NORMALIZES ? wm_fold_case(task, wm_nfkc(task, text)) : text;
    wm_bytes ahead = whole, behind = whole;
    uint32_t *shingles = wm_scratch(task, uint32_t, whole.size / (BY_WORDS ? 2 : 1) + 1);
    uint64_t sum = 0, highest = 1, units = 0;
    for (int i = 0; i < SHINGLE; i++)
        highest *= base;
    *count = 0;
    for (uint64_t unit, gone; next_unit(task, &ahead, &unit);) {
        sum = sum * base + unit;
        if (++units > SHINGLE && next_unit(task, &behind, &gone))
            sum -= gone * highest;
        if (units >= SHINGLE)
            shingles[(*count)++] = finish_hash(sum);
    }
    if (!*count)
        shingles[(*count)++] = finish_hash(units ? sum : wm_hash(whole, 0));
    return shingles;
}
