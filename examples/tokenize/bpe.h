// Merges a piece's bytes into tokens: always the pair of the lowest rank, and of those the first.
#include "file.h"

WM_SIDE(bytes, uint8_t, int32_t);
WM_SIDE(merges, token_pair, merge);

#define NO_RANK INT32_MAX
#define SHORT_BYTES 24

static int32_t token_of_byte(wm_task *task, char byte) {
    int32_t token = 0;
    wm_side_at(task, bytes, (uint8_t)byte, NULL, &token);
    return token;
}

static merge find_merge(wm_task *task, int32_t left, int32_t right) {
    merge found = {NO_RANK, 0};
    wm_lookup(task, merges, {left, right}, &found);
    return found;
}

// Each turn of the loop makes one look-up, so that a GPU's threads keep in step. Gives the count.
static int merge_short_piece(wm_task *task, wm_bytes piece, int32_t *tokens) {
    merge pairs[SHORT_BYTES];
    int count = (int)piece.size;
    for (int i = 0; i < count; i++)
        tokens[i] = token_of_byte(task, piece.data[i]);
    // The pairs from `next` up to `end` are still to be looked up.
    for (int next = 0, end = count - 1; count > 1;) {
        pairs[next] = find_merge(task, tokens[next], tokens[next + 1]);
        if (++next < end)
            continue;
        int best = 0;
        for (int i = 1; i < count - 1; i++)
            best = pairs[i].rank < pairs[best].rank ? i : best;
        if (pairs[best].rank == NO_RANK)
            break;
        tokens[best] = pairs[best].token;
        count--;
        for (int i = best + 1; i < count; i++)
            tokens[i] = tokens[i + 1];
        for (int i = best + 1; i < count - 1; i++)
            pairs[i] = pairs[i + 1];
        next = best ? best - 1 : 0;
        end = best + 1 < count ? best + 1 : best;
    }
    return count;
}

// ---- Long pieces, where a tree of the lowest ranks keeps the time from being quadratic ----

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

static void set_rank(merger *all, uint32_t place, int32_t rank) {
    uint64_t *tree = all->tree;
    tree[all->size + place] = (uint64_t)rank << 32 | place;
    for (uint32_t node = (all->size + place) / 2; node; node /= 2)
        tree[node] = tree[2 * node] < tree[2 * node + 1] ? tree[2 * node] : tree[2 * node + 1];
}

static void rank_pair(wm_task *task, merger *all, uint32_t place) {
    symbol *own = &all->symbols[place];
    merge found = {NO_RANK, 0};
    if (own->next < all->size)
        found = find_merge(task, own->token, all->symbols[own->next].token);
    own->merged = found.token;
    set_rank(all, place, found.rank);
}

static void start_merging(wm_task *task, merger *all, wm_bytes piece) {
    all->size = (uint32_t)piece.size;
    if (all->size > all->capacity) {
        all->capacity += all->size;
        all->symbols = wm_scratch(task, symbol, all->capacity);
        all->tree = wm_scratch(task, uint64_t, 2 * (size_t)all->capacity);
    }
    for (uint32_t place = 0; place < all->size; place++)
        all->symbols[place] = {token_of_byte(task, piece.data[place]), 0, place - 1, place + 1};
    for (uint32_t place = 0; place < all->size; place++)
        rank_pair(task, all, place);
}

// The tokens are then those of the symbols, from the first.
static void merge_long_piece(wm_task *task, merger *all, wm_bytes piece) {
    start_merging(task, all, piece);
    while (all->tree[1] >> 32 != NO_RANK) {
        uint32_t place = (uint32_t)all->tree[1];
        symbol *own = &all->symbols[place];
        set_rank(all, own->next, NO_RANK);
        own->token = own->merged;
        own->next = all->symbols[own->next].next;
        if (own->next < all->size)
            all->symbols[own->next].previous = place;
        rank_pair(task, all, place);
        if (place)
            rank_pair(task, all, own->previous);
    }
}
