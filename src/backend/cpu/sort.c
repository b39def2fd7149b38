/* A radix sort on the keys' heads from the first byte that differs, and a merge sort for the small
 * buckets and the long keys that this leaves. */
#include "backend/cpu/sort.h"

#include "backend/kernels/common.h"

#include <string.h>

enum { INSERTION_ITEMS = 12, RADIX_ITEMS = 48, BUCKETS = 256 };

static void insertion_sort(wm__item *items, size_t count, bool by_heads) {
    for (size_t next = 1; next < count; next++) {
        wm__item item = items[next];
        size_t at = next;
        for (; at > 0 && wm__compare_items(&item, &items[at - 1], by_heads) < 0; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void merge_sort(wm__item *items, wm__item *spare, size_t count, bool by_heads) {
    if (count <= INSERTION_ITEMS) {
        insertion_sort(items, count, by_heads);
        return;
    }
    size_t half = count / 2;
    merge_sort(items, spare, half, by_heads);
    merge_sort(items + half, spare, count - half, by_heads);
    if (wm__compare_items(&items[half - 1], &items[half], by_heads) <= 0)
        return;
    memcpy(spare, items, half * sizeof *items);
    const wm__item *left = spare, *right = items + half;
    for (wm__item *out = items; left < spare + half; out++)
        *out = right < items + count && wm__compare_items(right, left, by_heads) < 0 ? *right++
                                                                                     : *left++;
}

void wm__cpu_sort(wm__item *items, wm__item *spare, size_t count, bool by_heads) {
    uint64_t differing[2] = {0};
    for (size_t i = 1; count >= RADIX_ITEMS && i < count; i++) {
        differing[0] |= items[i].head[0] ^ items[0].head[0];
        differing[1] |= items[i].head[1] ^ items[0].head[1];
    }
    if (!differing[0] && !differing[1]) {
        if (count < RADIX_ITEMS || !by_heads)
            merge_sort(items, spare, count, by_heads);
        return;
    }
    int word = !differing[0], top_bit = 63 - __builtin_clzll(differing[word]);
    int shift = top_bit < 7 ? 0 : top_bit - 7;

    size_t ends[BUCKETS] = {0};
    for (size_t i = 0; i < count; i++)
        ends[(uint8_t)(items[i].head[word] >> shift)]++;
    for (size_t bucket = 0, start = 0; bucket < BUCKETS; bucket++) {
        size_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[(uint8_t)(items[i].head[word] >> shift)]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t bucket = 0, start = 0; bucket < BUCKETS; start = ends[bucket++])
        if (ends[bucket] - start > 1)
            wm__cpu_sort(items + start, spare, ends[bucket] - start, by_heads);
}
