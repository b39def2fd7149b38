// A shingle is SHINGLE words or characters in a row, or all of a shorter text.
#include "../corpus-headers/document.h"

// main.c sets these.
#ifndef SHINGLE
#define SHINGLE 5
#define BY_WORDS 1
#define NORMALIZES 1
#define BANDS 14
#define BAND_HASHES 8
#endif

// A sum of units times powers rolls on, so a shingle's length costs nothing.
#define BASE 0xd1342543de82ef95

typedef struct {
    wm_bytes ahead, behind;
    uint64_t sum, highest;
} shingles;

// What is not UTF-8 reads as this. It is mostly letters of another encoding, which tell texts
// apart.
enum { INVALID = 0xfffd };

static bool next_word_unit(wm_task *task, wm_bytes *rest, uint64_t *unit) {
    wm_bytes word = {rest->data, 0};
    for (uint32_t character; wm_next_character(rest, &character);) {
        if (wm_is_word(task, character) || character == INVALID)
            word.size = rest->data - word.data;
        else if (word.size)
            break;
        else
            word.data = rest->data;
    }
    *unit = wm_hash(word, 0);
    return word.size;
}

static bool next_character_unit(wm_bytes *rest, uint64_t *unit) {
    wm_bytes from = *rest;
    uint32_t character = 0;
    bool found = wm_next_character(rest, &character);
    *unit = character == INVALID ? wm_hash({from.data, from.size - rest->size}, 0) : character + 1;
    return found;
}

static bool next_unit(wm_task *task, wm_bytes *rest, uint64_t *unit) {
    return BY_WORDS ? next_word_unit(task, rest, unit) : next_character_unit(rest, unit);
}

// Stands at the first shingle. A text with no word has itself as its only one.
static shingles open_shingles(wm_task *task, wm_bytes text) {
    wm_bytes whole = NORMALIZES ? wm_fold_case(task, wm_nfkc(task, text)) : text;
    shingles all = {whole, whole, 0, 1};
    int units = 0;
    for (uint64_t unit; units < SHINGLE && next_unit(task, &all.ahead, &unit); units++) {
        all.sum = all.sum * BASE + unit;
        all.highest *= BASE;
    }
    all.sum = units ? all.sum : wm_hash(whole, 0);
    return all;
}

// False at the last, where it stays.
static bool next_shingle(wm_task *task, shingles *all) {
    uint64_t unit, gone;
    if (!next_unit(task, &all->ahead, &unit))
        return false;
    next_unit(task, &all->behind, &gone);
    all->sum = all->sum * BASE + unit - gone * all->highest;
    return true;
}

static uint64_t hash_shingle(const shingles *all) {
    uint64_t state = all->sum;
    return wm_random(&state);
}
