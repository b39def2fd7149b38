/* The machine, as job code sees it on a GPU. cpu.h has the same names. */
#ifndef WM_JOB_GPU_H
#define WM_JOB_GPU_H

#include "words.h"

#include <stddef.h>
#include <stdint.h>

#define WM__LEAVE_MARK(symbol, text)
#define WM__NATIVE(name) ::name
// Compilers inline all that they may, and a job waits for each copy to be compiled.
#define WM__OUT_OF_LINE __noinline__
#define WM__IN_LINE inline

// job.h is preprocessed once for both back ends, and NVRTC lacks this.
#define __builtin_strlen wm__text_size
constexpr size_t wm__text_size(const char *text) {
    size_t size = 0;
    while (text[size])
        size++;
    return size;
}

constexpr bool wm__on_gpu = true;
// The fold's cache for one block: the shared memory that a block gets on every architecture.
constexpr size_t wm__cache_bytes = 48 << 10;
constexpr int wm__cache_probes = 4;

// Ends the current call of map or reduce at once.
[[noreturn]] static inline void wm__abandon_call() {
    asm volatile("exit;" ::: "memory");
    __builtin_unreachable();
}

// The same, but the attempt's other calls must go on.
[[noreturn]] static inline void wm__leave_call() {
    wm__abandon_call();
}

// Up to 8 bytes from any address, the first in the lowest bits.
static inline uint64_t wm__load(const char *bytes, size_t count) {
    const uint8_t *at = (const uint8_t *)bytes;
    uint32_t half[2] = {};
#pragma unroll
    for (uint32_t i = 0; i < 8; i++)
        if (i < (uint32_t)count)
            half[i / 4] |= (uint32_t)at[i] << 8 * (i % 4);
    return half[0] | (uint64_t)half[1] << 32;
}

// A text of this size is worth reading a word at a time. Below it, a warp's threads would only
// part ways.
constexpr size_t wm__far_bytes = 128;

// 8 bytes from any address that has 16 to read. Two aligned loads cost less than eight of a byte.
static inline uint64_t wm__peek(const char *bytes) {
    const uint32_t skipped = 8 * ((uintptr_t)bytes % 8);
    const uint64_t *words = (const uint64_t *)(bytes - skipped / 8);
    return words[0] >> skipped | words[1] << 1 << (63 - skipped);
}

static inline uint64_t wm__high_product(uint64_t a, uint64_t b) {
    uint64_t high;
    asm("mul.hi.u64 %0, %1, %2;" : "=l"(high) : "l"(a), "l"(b));
    return high;
}

// The index of the first such byte, or `size`.
static inline size_t wm__find_byte(const char *bytes, size_t size, char byte) {
    size_t at = 0;
#pragma unroll 1
    for (; size >= wm__far_bytes && at + 16 <= size; at += 8)
        if (const uint64_t found = wm__bytes_equal(wm__peek(bytes + at), byte))
            return at + (__ffsll((long long)found) - 1) / 8;
#pragma unroll 1
    while (at < size && bytes[at] != byte)
        at++;
    return at;
}

static inline uint64_t wm__swap(uint64_t word) {
    return (uint64_t)__byte_perm((uint32_t)word, 0, 0x123) << 32 |
           __byte_perm((uint32_t)(word >> 32), 0, 0x123);
}

// clang-format off
static inline int wm__leading_zeros(uint64_t word) { return __clzll((long long)word); }
static inline int wm__trailing_zeros(uint64_t word) { return __ffsll((long long)word) - 1; }
static inline void wm__prefetch(const void *) {}
static inline void wm__prefetch_to_write(const void *) {}

// The threads of a block share a cache.
static inline uint32_t wm__block_index() { return blockIdx.x; }
static inline uint32_t wm__blocks() { return gridDim.x; }
static inline uint32_t wm__thread_in_block() { return threadIdx.x; }
static inline uint32_t wm__block_threads() { return blockDim.x; }
static inline void wm__sync_block() { __syncthreads(); }
static inline void wm__set_flags(uint32_t *flags, uint32_t more) { atomicOr(flags, more); }
// clang-format on

// Of the warp's threads that are here at this moment.
static inline bool wm__any_here(bool holds) {
    return __any_sync(__activemask(), holds);
}

// The whole warp calls these four.
template <class T> static inline void wm__fetch_from(int warp_lane, const T &own, T *theirs) {
    uint32_t words[(sizeof own + 3) / 4] = {};
    ::memcpy(words, &own, sizeof own);
    for (uint32_t &word : words)
        word = __shfl_sync(~0u, word, warp_lane);
    ::memcpy(theirs, words, sizeof own);
}

// Of threads with the same `label` and key, one gets true, and all their values combined in its
// own.
template <class Key, class Value, class Same, class Combine>
static inline bool wm__lead_peers(uint32_t label, const Key &key, Same is_same, Value *value,
                                  Combine combine) {
    const uint32_t own = 1u << threadIdx.x % 32;
    uint32_t peers = __match_any_sync(~0u, label);
    if (__all_sync(~0u, peers == own))
        return true;
    Key first;
    wm__fetch_from(__ffs((int)peers) - 1, key, &first);
    const bool agrees = !(peers & (own - 1)) || is_same(first);
    peers &= __ballot_sync(~0u, agrees);
    peers = agrees ? peers : own;
    const uint32_t place = __popc(peers & (own - 1));
    // A tree: each round, every second peer that is left hands its value to the one before it.
    uint32_t later = peers & ~(2 * own - 1);
#pragma unroll 1
    for (uint32_t turn = 1; __any_sync(~0u, later); turn *= 2) {
        Value next;
        wm__fetch_from(__ffs((int)later) - 1, *value, &next);
        if (later && !(place & turn))
            combine(value, &next);
        const uint32_t done = __ballot_sync(~0u, place & turn);
        later = done & own ? 0 : later & ~done;
    }
    return !place;
}

static inline bool wm__any_in_warp(bool holds) {
    return __any_sync(~0u, holds);
}

// The whole warp makes each thread's copy, of which most have no words.
WM__OUT_OF_LINE static void wm__copy_in_warp(uint64_t *to, const uint64_t *from, uint64_t words) {
    struct copy {
        uint64_t *to;
        const uint64_t *from;
        uint64_t words;
    };
    constexpr int at_once = 4;
#pragma unroll 1
    for (uint32_t left = __ballot_sync(~0u, words); left; left &= left - 1) {
        copy next;
        wm__fetch_from(__ffs((int)left) - 1, copy{to, from, words}, &next);
#pragma unroll 1
        for (uint64_t at = threadIdx.x % 32; at < next.words; at += 32 * at_once) {
            uint64_t loaded[at_once];
            for (int i = 0; i < at_once; i++)
                loaded[i] = at + 32 * i < next.words ? next.from[at + 32 * i] : 0;
            for (int i = 0; i < at_once; i++)
                if (at + 32 * i < next.words)
                    next.to[at + 32 * i] = loaded[i];
        }
    }
    // Another thread's release of the slot must cover these words too.
    __threadfence();
    __syncwarp();
}

// The threads that are here with this cursor. Callers from different places can meet in a function.
static inline uint32_t wm__sharing(const uint64_t *cursor) {
    return __match_any_sync(__activemask(), (uint32_t)(uintptr_t)cursor);
}

// One atomic serves the `active` threads; `before` of the `total` goes to those ahead of this one.
static inline uint64_t wm__claim_together(uint64_t *cursor, uint32_t active, uint64_t before,
                                          uint64_t total) {
    int leader = __ffs((int)active) - 1;
    unsigned long long start = 0;
    if (threadIdx.x % 32 == leader)
        start = atomicAdd((unsigned long long *)cursor, (unsigned long long)total);
    return __shfl_sync(active, start, leader) + before;
}

// Advances the cursor by `amount`, which fits 32 bits, and returns where it was.
WM__OUT_OF_LINE static uint64_t wm__claim(uint64_t *cursor, uint64_t amount) {
    uint32_t active = wm__sharing(cursor);
    uint64_t before = 0, total = 0;
#pragma unroll 1
    for (uint32_t left = active; left; left &= left - 1) {
        int warp_lane = __ffs((int)left) - 1;
        if (warp_lane == threadIdx.x % 32)
            before = total;
        total += __shfl_sync(active, (uint32_t)amount, warp_lane);
    }
    return wm__claim_together(cursor, active, before, total);
}

static inline uint64_t wm__claim_one(uint64_t *cursor) {
    uint32_t active = wm__sharing(cursor), ahead = active & ((1u << threadIdx.x % 32) - 1);
    return wm__claim_together(cursor, active, __popc(ahead), __popc(active));
}

// In the atomics below, `Shared` memory is seen by other attempts, and the rest by one block or,
// where no order is needed, one attempt.
template <bool Shared> static inline uint32_t wm__acquire(uint32_t *state) {
    uint32_t value;
    if constexpr (Shared)
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(state) : "memory");
    else
        asm volatile("ld.acquire.cta.shared.u32 %0, [%1];"
                     : "=r"(value)
                     : "r"((uint32_t)__cvta_generic_to_shared(state))
                     : "memory");
    return value;
}

template <bool Shared> static inline void wm__release(uint32_t *state, uint32_t value) {
    if constexpr (Shared)
        asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(state), "r"(value) : "memory");
    else
        asm volatile(
            "st.release.cta.shared.u32 [%0], %1;" ::"r"((uint32_t)__cvta_generic_to_shared(state)),
            "r"(value)
            : "memory");
}

template <bool Shared>
static inline bool wm__swap_if(uint32_t *state, uint32_t expected, uint32_t value) {
    uint32_t seen;
    if constexpr (Shared)
        asm volatile("atom.acquire.gpu.cas.b32 %0, [%1], %2, %3;"
                     : "=r"(seen)
                     : "l"(state), "r"(expected), "r"(value)
                     : "memory");
    else
        asm volatile("atom.acquire.cta.shared.cas.b32 %0, [%1], %2, %3;"
                     : "=r"(seen)
                     : "r"((uint32_t)__cvta_generic_to_shared(state)), "r"(expected), "r"(value)
                     : "memory");
    return seen == expected;
}

template <bool> static inline bool wm__swap_if(uint64_t *place, uint64_t expected, uint64_t value) {
    return atomicCAS((unsigned long long *)place, expected, value) == expected;
}

// Wraps, and returns what was there.
template <bool, class T> static inline T wm__atomic_add(T *place, T value) {
    if constexpr (sizeof(T) == 4)
        return (T)atomicAdd((unsigned *)place, (unsigned)value);
    else
        return (T)atomicAdd((unsigned long long *)place, (unsigned long long)value);
}

template <bool> static inline void wm__atomic_add(double *place, double value) {
    atomicAdd(place, value);
}

// Keeps the greatest or the least of `*place` and `value`.
template <bool, bool Greatest, class T> static inline void wm__atomic_keep(T *place, T value) {
    auto keep = [&](auto native) {
        if constexpr (Greatest)
            atomicMax((decltype(native) *)place, native);
        else
            atomicMin((decltype(native) *)place, native);
    };
    if constexpr (sizeof(T) == 4)
        keep(value);
    else if constexpr ((T)-1 < (T)1)
        keep((long long)value);
    else
        keep((unsigned long long)value);
}

#endif
