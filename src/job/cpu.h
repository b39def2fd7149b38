/* The machine, as job code sees it on the CPU. gpu.h has the same names and describes them.
 * One thread makes a whole attempt, so only the fold's table is shared between threads. */
#ifndef WM_JOB_CPU_H
#define WM_JOB_CPU_H

#include "words.h"

#include <stddef.h>
#include <stdint.h>

// Defines a symbol, unless the compiler finds the text unused. The engine looks for it.
#define WM__LEAVE_MARK(symbol, text)                                                               \
    asm(".weak " #symbol "\n.set " #symbol ", 1" : "+r"((text).data), "+r"((text).size))

#define WM__NATIVE(name) __builtin_##name
#define WM__OUT_OF_LINE __attribute__((noinline))
#define WM__IN_LINE __attribute__((always_inline)) inline

constexpr bool wm__on_gpu = false;
constexpr size_t wm__cache_bytes = 128 << 10;
constexpr int wm__cache_probes = 2;

extern "C" int _setjmp(void *) __attribute__((returns_twice));
extern "C" [[noreturn]] void _longjmp(void *, int);
static thread_local long wm__attempt_exit[64];

[[noreturn]] static inline void wm__abandon_call() {
    _longjmp(wm__attempt_exit, 1);
}

enum { WM__ONLY_THE_CALL_ENDS = 2 };

[[noreturn]] static inline void wm__leave_call() {
    _longjmp(wm__attempt_exit, WM__ONLY_THE_CALL_ENDS);
}

static inline uint64_t wm__load(const char *bytes, size_t count) {
    uint64_t word = 0;
#ifndef WM__DEBUG
    // Branching on the size is what makes short keys slow. A whole word is safe to read if it lies
    // in one page, provided that the compiler does not know the object's size.
    if (__builtin_expect(count && (uintptr_t)bytes % 4096 <= 4096 - 8, 1)) {
        const char *unbounded = bytes;
        asm("" : "+r"(unbounded));
        __builtin_memcpy(&word, unbounded, 8);
        return word & ~0ul >> (64 - 8 * count);
    }
#endif
    while (count--)
        word = word << 8 | (uint8_t)bytes[count];
    return word;
}

constexpr size_t wm__far_bytes = 32;

static inline uint64_t wm__peek(const char *bytes) {
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t wm__high_product(uint64_t a, uint64_t b) {
    return (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
}

static inline void wm__prefetch(const void *address) {
    __builtin_prefetch(address);
}

static inline void wm__prefetch_to_write(const void *address) {
#ifdef __x86_64__
    asm("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

static inline size_t wm__find_byte(const char *bytes, size_t size, char byte) {
    const char *found = size ? (const char *)__builtin_memchr(bytes, byte, size) : nullptr;
    return found ? found - bytes : size;
}

// clang-format off
static inline uint64_t wm__swap(uint64_t word) { return __builtin_bswap64(word); }
static inline int wm__leading_zeros(uint64_t word) { return __builtin_clzll(word); }
static inline int wm__trailing_zeros(uint64_t word) { return __builtin_ctzll(word); }

static inline uint32_t wm__block_index() { return 0; }
static inline uint32_t wm__blocks() { return 1; }
static inline uint32_t wm__thread_in_block() { return 0; }
static inline uint32_t wm__block_threads() { return 1; }
static inline void wm__sync_block() {}
template <class... Args> static inline bool wm__lead_peers(const Args &...) { return true; }

static inline bool wm__any_in_warp(bool holds) { return holds; }
static inline bool wm__any_here(bool holds) { return holds; }
static inline void wm__copy_in_warp(uint64_t *to, const uint64_t *from, uint64_t words) { __builtin_memcpy(to, from, 8 * words); }
static inline uint64_t wm__claim(uint64_t *cursor, uint64_t n) { return (*cursor += n) - n; }
static inline uint64_t wm__claim_one(uint64_t *cursor) { return (*cursor)++; }
static inline void wm__set_flags(uint32_t *flags, uint32_t more) { *flags |= more; }
// clang-format on

template <bool Shared> static inline uint32_t wm__acquire(uint32_t *state) {
    return Shared ? __atomic_load_n(state, __ATOMIC_ACQUIRE) : *state;
}

template <bool Shared> static inline void wm__release(uint32_t *state, uint32_t value) {
    __atomic_store_n(state, value, Shared ? __ATOMIC_RELEASE : __ATOMIC_RELAXED);
}

template <bool Shared, class T> static inline bool wm__swap_if(T *place, T expected, T value) {
    if constexpr (Shared)
        return __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_ACQUIRE,
                                           __ATOMIC_RELAXED);
    return *place == expected && (*place = value, true);
}

template <bool Shared, class T> static inline T wm__atomic_add(T *place, T value) {
    if constexpr (Shared)
        return __atomic_fetch_add(place, value, __ATOMIC_RELAXED);
    const T before = *place;
    *place = (T)((uint64_t)before + (uint64_t)value);
    return before;
}

template <bool Shared> static inline void wm__atomic_add(double *place, double value) {
    double seen, sum;
    __atomic_load(place, &seen, __ATOMIC_RELAXED);
    do
        sum = seen + value;
    while (Shared && !__atomic_compare_exchange(place, &seen, &sum, true, __ATOMIC_RELAXED,
                                                __ATOMIC_RELAXED));
    if (!Shared)
        *place = sum;
}

template <bool Shared, bool Greatest, class T>
static inline void wm__atomic_keep(T *place, T value) {
    for (T seen;
         seen = __atomic_load_n(place, __ATOMIC_RELAXED),
         (Greatest ? value > seen : value < seen) && !wm__swap_if<Shared>(place, seen, value);) {
    }
}

#endif
