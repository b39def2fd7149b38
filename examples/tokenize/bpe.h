// Merges a piece's bytes into tokens: always the pair of the lowest rank, and of those the first.
// A tree of the lowest ranks keeps a long piece from taking quadratic time.
#include "file.h"

WM_SIDE(vocabulary, wm_bytes, int32_t);
WM_SIDE(merges, token_pair, merge);

#define NO_MERGE UINT64_MAX

// Each stands at the place of its first byte.
typedef struct {
    int32_t token, merged; // The second is what it would make with the next.
    uint32_t previous, next;
} symbol;

// Its memory serves all the pieces of a call.
typedef struct {
    symbol *symbols;
    uint64_t *tree; // Rank and place. The leaves start at `size`, and node 1 has the lowest.
    uint32_t size, capacity;
} merger;

static void set_leaf(merger *all, uint32_t place, uint64_t value) {
    uint64_t *tree = all->tree;
    tree[all->size + place] = value;
    for (uint32_t node = (all->size + place) / 2; node; node /= 2)
        tree[node] = tree[2 * node] < tree[2 * node + 1] ? tree[2 * node] : tree[2 * node + 1];
}

static void rank_pair(wm_task *task, merger *all, uint32_t place) {
    symbol *own = &all->symbols[place];
    token_pair both = {own->token, own->next < all->size ? all->symbols[own->next].token : -1};
    merge found = {};
    bool can_merge = both.right >= 0 && wm_lookup(task, merges, both, &found);
    own->merged = found.token;
    set_leaf(all, place, can_merge ? (uint64_t)found.rank << 32 | place : NO_MERGE);
}

static void start_merging(wm_task *task, merger *all, wm_bytes piece) {
    all->size = (uint32_t)piece.size;
    if (all->size > all->capacity) {
        all->capacity = all->size + all->capacity + 16;
        all->symbols = wm_scratch(task, symbol, all->capacity);
        all->tree = wm_scratch(task, uint64_t, 2 * (size_t)all->capacity);
    }
    for (uint32_t place = 0; place < all->size; place++) {
        all->symbols[place] = {0, 0, place - 1, place + 1};
        wm_lookup(task, vocabulary, wm_slice(piece, place, place + 1), &all->symbols[place].token);
    }
    for (uint32_t place = 0; place < all->size; place++)
        rank_pair(task, all, place);
}

// The piece is not empty. Its tokens are then those of the symbols, from the first.
static void merge_piece(wm_task *task, merger *all, wm_bytes piece) {
    start_merging(task, all, piece);
    while (all->tree[1] != NO_MERGE) {
        uint32_t place = (uint32_t)all->tree[1];
        symbol *own = &all->symbols[place];
        set_leaf(all, own->next, NO_MERGE);
        own->token = own->merged;
        own->next = all->symbols[own->next].next;
        if (own->next < all->size)
            all->symbols[own->next].previous = place;
        rank_pair(task, all, place);
        if (place)
            rank_pair(task, all, own->previous);
    }
}
