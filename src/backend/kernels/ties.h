/* Gives items that tie in their heads new heads, from the first bytes in which their keys differ.
 */
#ifndef WM_BACKEND_KERNELS_TIES_H
#define WM_BACKEND_KERNELS_TIES_H

#include "backend/kernels/common.h"

/* A shorter common start is not worth skipping. */
enum { WM__LEAST_SKIPPED_BYTES = 8 };

/* `most` is an upper bound that the caller has no use for exceeding. */
WM__SHARED_FUNCTION uint32_t wm__common_bytes(const wm__pair *a, const wm__pair *b, uint32_t most) {
    most = a->key_bytes < most ? a->key_bytes : most;
    most = b->key_bytes < most ? b->key_bytes : most;
    const uint64_t *x = wm__pair_key(a), *y = wm__pair_key(b);
    const uint64_t words = wm__same_key_words(x, y, wm__words(most));
    const uint64_t bytes = words < wm__words(most)
                               ? 8 * words + (uint64_t)wm__lowest_bit(x[words] ^ y[words]) / 8
                               : most;
    return bytes < most ? (uint32_t)bytes : most;
}

/* Eight bytes of the key from any place, as a big-endian number, with zeros after the key's end. */
WM__SHARED_FUNCTION uint64_t wm__key_word_at(const wm__pair *pair, uint64_t at) {
    const uint64_t *key = wm__pair_key(pair), words = wm__words(pair->key_bytes),
                   shift = 8 * (at % 8);
    const uint64_t first = at / 8 < words ? key[at / 8] : 0,
                   second = shift && at / 8 + 1 < words ? key[at / 8 + 1] : 0;
    const uint64_t word = first >> shift | second << 1 << (63 - shift);
    return wm__swap(word);
}

typedef struct {
    wm__item *items;
    /* ~ the bytes that all keys start with alike, or for sets of ties those of each. Starts as 0.
     */
    uint32_t *common_inverse;
    bool has_sets; /* Each item's head[0] is the number of its set. */
    uint32_t shift;
} wm__find_common_args, wm__skip_common_args;

WM__KERNEL(find_common) {
    i >>= a->shift;
    const wm__item *item = &a->items[i];
    uint32_t *inverse = &a->common_inverse[a->has_sets ? item->head[0] : 0];
    const uint32_t known = ~*inverse;
    const bool starts_alike = i && item[-1].head[0] == item->head[0];
    if (!i || known < WM__LEAST_SKIPPED_BYTES || (a->has_sets && !starts_alike))
        return;
    // Atomics on one word take turns, so of many neighbours that differ only the first says so.
    if (!starts_alike && i > 1 && item[-2].head[0] != item[-1].head[0])
        return;
    const uint32_t common = starts_alike ? wm__common_bytes(item[-1].pair, item->pair, known) : 0;
    if (common < known)
        wm__raise(inverse, ~common);
}

/* In a set, the head is the set's number and 11 bytes of the key. */
WM__KERNEL(skip_common) {
    wm__item *item = &a->items[i];
    const uint64_t set = a->has_sets ? item->head[0] : 0;
    const uint32_t common = ~a->common_inverse[set];
    if (common < WM__LEAST_SKIPPED_BYTES && !a->has_sets)
        return;
    const uint32_t first_bytes = a->has_sets ? 4 : 8, left = item->pair->key_bytes - common;
    const uint64_t first = wm__key_word_at(item->pair, common);
    item->head[0] = a->has_sets ? set << 32 | first >> 32 : first;
    item->head[1] = wm__key_word_at(item->pair, (uint64_t)common + first_bytes) >> 8 << 8 |
                    (left < first_bytes + 8 ? left : WM__KEY_GOES_ON);
}

/* Of the items that tie. It starts as zeros. */
typedef struct {
    uint32_t is_unsorted, has_huge_keys;
} wm__tie_status;

typedef struct {
    wm__item *items; /* In the order of their heads. */
    uint64_t count;
    wm__tie_status *outcome;
    /* Of an item that ties with a neighbour: 1, plus 1 << 32 if it is the first of its set. Scanned
     * after the first kernel. */
    uint64_t *marks;
    wm__item *tied;
    uint32_t shift;
} wm__mark_ties_args, wm__take_ties_args, wm__return_ties_args;

WM__SHARED_FUNCTION bool wm__ties(const wm__item *a, const wm__item *b) {
    return (uint8_t)a->head[1] == WM__KEY_GOES_ON && !wm__compare_heads(a, b);
}

WM__KERNEL(mark_ties) {
    i >>= a->shift;
    const wm__item *item = &a->items[i];
    const bool follows = i && wm__ties(item - 1, item);
    const bool leads = !follows && i + 1 < a->count && wm__ties(item, item + 1);
    a->marks[i] = (uint64_t)leads << 32 | (follows || leads);
    if (follows && !a->outcome->is_unsorted &&
        wm__compare_groups(item[-1].pair, item->pair, false) > 0)
        a->outcome->is_unsorted = 1;
    if ((follows || leads) && item->pair->key_bytes >= WM__HUGE_KEY_BYTES)
        a->outcome->has_huge_keys = 1;
}

WM__KERNEL(take_ties) {
    const wm__item item = {{(a->marks[i + 1] >> 32) - 1, 0}, a->items[i].pair};
    if (a->marks[i] != a->marks[i + 1])
        a->tied[(uint32_t)a->marks[i]] = item;
}

WM__KERNEL(return_ties) {
    if (a->marks[i] != a->marks[i + 1])
        a->items[i].pair = a->tied[(uint32_t)a->marks[i]].pair;
}

/* One pass of a merge sort. Each item finds its place among those of the other half. */
typedef struct {
    const wm__item *from; /* In sorted halves. */
    wm__item *to;
    uint64_t count, half;
    uint32_t shift;
} wm__merge_halves_args;

WM__KERNEL(merge_halves) {
    i >>= a->shift;
    const bool is_first = !(i & a->half);
    const uint64_t other = (i ^ a->half) & ~(a->half - 1);
    uint64_t low = other, high = other + a->half < a->count ? other + a->half : a->count;
    while (low < high) {
        const uint64_t middle = (low + high) / 2;
        const int order = wm__compare_items(&a->from[middle], &a->from[i], false);
        if (order < 0 || (order == 0 && !is_first))
            low = middle + 1;
        else
            high = middle;
    }
    a->to[(i & ~a->half) + (low - other)] = a->from[i];
}

#endif
