// Seeded random numbers (SplitMix64). Integers only, so every machine draws the same ones.
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t state;
} random_stream;

static inline uint64_t mix_bits(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

// One seed gives many unrelated streams, told apart by their numbers.
static inline random_stream random_start(uint64_t seed, uint64_t number) {
    return (random_stream){mix_bits(mix_bits(seed) + number)};
}

static inline uint64_t random_bits(random_stream *random) {
    return mix_bits(random->state += 0x9E3779B97F4A7C15u);
}

static inline uint32_t random_below(random_stream *random, uint32_t bound) {
    return (uint32_t)((random_bits(random) >> 32) * bound >> 32);
}

#endif
