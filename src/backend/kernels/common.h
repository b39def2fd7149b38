/* What the engine's kernels need from the machine, and the order of keys. */
#ifndef WM_BACKEND_KERNELS_COMMON_H
#define WM_BACKEND_KERNELS_COMMON_H

#include "job/abi.h"

#include <stdbool.h>
#include <stddef.h>

// clang-format off
#ifdef __CUDA_ARCH__
#define wm__swap(word) ((uint64_t)__byte_perm((uint32_t)(word), 0, 0x123) << 32 | \
                        __byte_perm((uint32_t)((word) >> 32), 0, 0x123))
#define wm__count_bits(word) __popcll(word)
#define wm__lowest_bit(word) (__ffsll((long long)(word)) - 1)
#define wm__raise(place, value) atomicMax(place, value)
#define wm__take_next(cursor) atomicAdd(cursor, 1)
#define wm__take_slot(state, value) (atomicCAS(state, WM__SLOT_EMPTY, value) == WM__SLOT_EMPTY)
#define wm__fill_word(word, value) atomicCAS((unsigned long long *)(word), 0, value)
#define wm__lower_word(word, value) atomicMin((unsigned long long *)(word), value)
#define wm__flip_bits(place, bits) atomicXor(place, bits)
#define wm__sync_team() __syncthreads()
#define WM__MEMBER threadIdx.x
#define WM__TEAM_SIZE blockDim.x
#define WM__TEAM_MEMORY __shared__
#else // One thread runs a whole launch.
#define wm__swap(word) __builtin_bswap64(word)
#define wm__count_bits(word) __builtin_popcountll(word)
#define wm__lowest_bit(word) __builtin_ctzll(word)
#define wm__raise(place, value) (*(place) = *(place) > (value) ? *(place) : (value))
#define wm__take_next(cursor) ((*(cursor))++)
#define wm__take_slot(state, value) (*(state) == WM__SLOT_EMPTY && (*(state) = (value)))
#define wm__fill_word(word, value) (*(word) ? *(word) : (*(word) = (value), 0))
#define wm__lower_word(word, value) (*(word) = *(word) < (value) ? *(word) : (value))
#define wm__flip_bits(place, bits) (*(place) ^= (bits))
#define wm__sync_team() ((void)0)
#define WM__MEMBER 0u
#define WM__TEAM_SIZE 1u
#define WM__TEAM_MEMORY
#endif

#define WM__KERNEL(name) WM__SHARED_FUNCTION void wm__##name(const wm__##name##_args *a, uint64_t i)
/* A team of threads makes each call together: a block on a GPU, and one thread on the CPU. */
#define WM__TEAM_KERNEL WM__KERNEL
// clang-format on

/* A kernel that compares keys has 2^shift threads for each element, which all do the same. With
 * this shift they are a warp, and share the words of each comparison. */
enum { WM__WARP_SHIFT = 5 };

/* As wm__same_words. */
WM__SHARED_FUNCTION uint64_t wm__same_key_words(const uint64_t *a, const uint64_t *b,
                                                uint64_t count) {
    uint64_t same = 0;
#ifdef __CUDA_ARCH__
    enum { WARP = 1 << WM__WARP_SHIFT, AT_ONCE = 8, BLOCK = WARP * AT_ONCE };
    int same_a = 0, same_b = 0, same_count = 0;
    if (count >= BLOCK && __activemask() == ~0u) {
        __match_all_sync(~0u, (unsigned long long)a, &same_a);
        __match_all_sync(~0u, (unsigned long long)b, &same_b);
        __match_all_sync(~0u, (unsigned long long)count, &same_count);
    }
    for (; same_a && same_b && same_count && same + BLOCK <= count; same += BLOCK) {
        const uint64_t first = same + threadIdx.x % WARP;
        uint64_t differing = 0;
        for (int i = 0; i < AT_ONCE; i++)
            differing |= a[first + i * WARP] ^ b[first + i * WARP];
        if (__any_sync(~0u, differing != 0))
            break;
    }
#endif
    return same + wm__same_words(a + same, b + same, count - same);
}

/* Compares the first `a_bytes` of one key with the first `b_bytes` of another. */
WM__SHARED_FUNCTION int wm__compare_keys(const uint64_t *a, uint32_t a_bytes, const uint64_t *b,
                                         uint32_t b_bytes) {
    uint32_t common = a_bytes < b_bytes ? a_bytes : b_bytes;
    const uint64_t same = common >= WM__LONG_KEY_BYTES ? wm__same_key_words(a, b, common / 8) : 0;
    for (uint32_t at = 8 * (uint32_t)same; at < common; at += 8) {
        uint64_t mask = common - at < 8 ? ((uint64_t)1 << 8 * (common - at)) - 1 : ~(uint64_t)0;
        uint64_t x = a[at / 8] & mask, y = b[at / 8] & mask;
        if (x != y)
            return wm__swap(x) < wm__swap(y) ? -1 : 1;
    }
    return (a_bytes > b_bytes) - (a_bytes < b_bytes);
}

/* The bytes of the key that decide its group. */
WM__SHARED_FUNCTION uint32_t wm__group_bytes_of(const uint64_t *key, uint32_t bytes,
                                                bool has_group_fields) {
    if (!has_group_fields)
        return bytes;
    const uint8_t *end = (const uint8_t *)key + bytes;
    return end[-4] | (uint32_t)end[-3] << 8 | (uint32_t)end[-2] << 16 | (uint32_t)end[-1] << 24;
}

WM__SHARED_FUNCTION uint32_t wm__group_bytes(const wm__pair *pair, bool has_group_fields) {
    return wm__group_bytes_of(wm__pair_key(pair), pair->key_bytes, has_group_fields);
}

WM__SHARED_FUNCTION int wm__compare_groups(const wm__pair *a, const wm__pair *b,
                                           bool has_group_fields) {
    return wm__compare_keys(wm__pair_key(a), wm__group_bytes(a, has_group_fields), wm__pair_key(b),
                            wm__group_bytes(b, has_group_fields));
}

/* In the last byte of an item's head, in place of the key's size. */
enum { WM__KEY_GOES_ON = 16 };

WM__SHARED_FUNCTION wm__item wm__item_of_key(const wm__pair *pair, const uint64_t *key) {
    uint32_t bytes = pair->key_bytes;
    uint64_t first = bytes > 0 ? key[0] : 0;
    uint64_t second = bytes > 8 ? key[1] : 0;
    wm__item item = {
        {wm__swap(first), wm__swap(second) >> 8 << 8 | (bytes < 16 ? bytes : WM__KEY_GOES_ON)},
        pair};
    return item;
}

WM__SHARED_FUNCTION wm__item wm__make_item(const wm__pair *pair) {
    return wm__item_of_key(pair, wm__pair_key(pair));
}

WM__SHARED_FUNCTION int wm__compare_heads(const wm__item *a, const wm__item *b) {
    if (a->head[0] != b->head[0])
        return a->head[0] < b->head[0] ? -1 : 1;
    if (a->head[1] != b->head[1])
        return a->head[1] < b->head[1] ? -1 : 1;
    return 0;
}

/* With `by_heads`, keys that tie in their heads count as equal. */
WM__SHARED_FUNCTION int wm__compare_items(const wm__item *a, const wm__item *b, bool by_heads) {
    const int order = wm__compare_heads(a, b);
    return order || by_heads || (uint8_t)a->head[1] != WM__KEY_GOES_ON
               ? order
               : wm__compare_groups(a->pair, b->pair, false);
}

/* The last index whose element is at most `value`, in an ascending array that starts with 0. */
WM__SHARED_FUNCTION uint64_t wm__find_place(const uint64_t *starts, uint64_t count,
                                            uint64_t value) {
    uint64_t low = 0;
    for (; count > 1; count -= count / 2)
        low += starts[low + count / 2] <= value ? count / 2 : 0;
    return low;
}

#endif
