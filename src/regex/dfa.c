/* Builds a whole DFA ahead of the run, since a GPU's threads cannot share one that grows. */
#include "regex/automata.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STATES = 16384,
    MOST_ENTRIES = 1 << 20,
    MOST_WORK = 1 << 27, // In threads moved: about half a second.
    MOST_KEY_BYTES = 1 << 24,
    SLOTS = 2 * MOST_STATES,
};

// A state's key is the traits of the character behind it, then its threads' instructions.
typedef struct {
    uint32_t start, length;
} state;

typedef struct {
    const wm__re_program *program;
    const wm__re_nfa *nfa;
    uint32_t ninstructions;
    wm__buffer keys, *table;
    state states[MOST_STATES]; // State 0 is the row of first states, and has no key.
    uint16_t slots[SLOTS];
    uint32_t nstates;
    uint16_t *key;
    wm__re_threads threads;
    uint64_t work;
    bool stopped;
} builder;

static const uint16_t *key_of(const builder *b, state which) {
    return (const uint16_t *)(wm__buffer_text(&b->keys) + which.start);
}

static int compare_instructions(const void *a, const void *b) {
    return wm__order(*(const uint16_t *)a, *(const uint16_t *)b);
}

// The row of the state with b->key.
static uint32_t find_row(builder *b, uint32_t length) {
    // Backwards no thread is better than another, so one order serves.
    if (b->nfa->backward)
        qsort(b->key + 1, length - 1, sizeof *b->key, compare_instructions);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < length; i++)
        hash = wm__hash_more(hash, b->key[i] + 1);
    size_t bytes = length * sizeof *b->key, slot = (hash >> 32) % SLOTS;
    for (; b->slots[slot]; slot = (slot + 1) % SLOTS) {
        state known = b->states[b->slots[slot]];
        if (known.length == length && memcmp(key_of(b, known), b->key, bytes) == 0)
            return b->slots[slot] * b->program->nclasses;
    }
    state added = {b->keys.size, length};
    b->stopped = b->stopped || b->nstates == MOST_STATES || b->keys.size > MOST_KEY_BYTES ||
                 (b->nstates + 1) * b->program->nclasses > MOST_ENTRIES ||
                 !wm__append(&b->keys, b->key, bytes);
    if (b->stopped)
        return 0;
    b->states[b->slots[slot] = b->nstates++] = added;
    return b->slots[slot] * b->program->nclasses;
}

static void follow_state(builder *b, const uint16_t *key, uint32_t length, uint32_t truths) {
    b->threads.truths = truths;
    b->threads.nready = 0;
    b->threads.matched = false;
    memset(b->threads.seen, 0, wm__re_seen_words(b->ninstructions) * sizeof *b->threads.seen);
    for (uint32_t i = 1; i < length; i++)
        wm__re_follow(&b->threads, (wm__re_thread){.at = key[i]});
    b->work += length + wm__re_seen_words(b->ninstructions);
}

static uint32_t find_entry(builder *b, uint32_t class_number) {
    uint32_t length = 1;
    for (uint32_t i = 0; i < b->threads.nready; i++) {
        wm__re_instruction take = b->threads.instructions[b->threads.ready[i].at];
        if (wm__re_takes(b->program, take, class_number))
            b->key[length++] = take.next;
    }
    b->stopped |= (b->work += b->threads.nready + 8 * length) > MOST_WORK;
    return (b->threads.matched ? WM__RE_MATCHED : 0) |
           (length > 1 ? find_row(b, length) : WM__RE_DEAD);
}

static void add_row(builder *b, uint32_t number) {
    const uint16_t *traits = WM__RE_ARRAY(uint16_t, b->program, traits);
    for (uint32_t column = 0, followed = UINT32_MAX; column < b->program->nclasses; column++) {
        uint32_t entry, ahead = b->key[0] = traits[column];
        if (number == 0) {
            b->key[1] = b->nfa->backward ? b->nfa->match_entry : b->nfa->search_entry;
            entry = find_row(b, 2);
        } else {
            const uint16_t *key = key_of(b, b->states[number]);
            uint32_t truths =
                b->nfa->backward ? wm__re_truths(ahead, *key) : wm__re_truths(*key, ahead);
            if (truths != followed)
                follow_state(b, key, b->states[number].length, followed = truths);
            entry = find_entry(b, column);
        }
        b->stopped |= !wm__append(b->table, &entry, sizeof entry);
    }
}

wm_status wm__re_make_dfa(const wm__re_program *program, const wm__re_nfa *nfa, wm__buffer *table,
                          bool *fits) {
    uint32_t count = WM__LENGTH(nfa->instructions, wm__re_instruction), capacity = count + 1;
    builder *b = calloc(1, sizeof *b);
    uint16_t *key = calloc(capacity, sizeof *key);
    uint32_t *seen = calloc(wm__re_seen_words(count), sizeof *seen);
    wm__re_thread *lists = calloc(2 * capacity, sizeof *lists);
    bool allocated = b && key && seen && lists;
    if (allocated) {
        b->program = program;
        b->nfa = nfa;
        b->ninstructions = count;
        b->table = table;
        b->key = key;
        b->nstates = 1;
        b->threads = (wm__re_threads){(const wm__re_instruction *)nfa->instructions.data,
                                      seen,
                                      lists,
                                      lists + capacity,
                                      capacity,
                                      .wants_all = nfa->backward};
        for (uint32_t number = 0; number < b->nstates && !b->stopped; number++)
            add_row(b, number);
        *fits = !b->stopped;
        allocated = !b->keys.failed && !table->failed;
        wm__buffer_free(&b->keys);
    }
    free(b);
    free(key);
    free(seen);
    free(lists);
    return wm__allocated(allocated);
}
