// Replaces all three policies.
#include <warpmill/policy.h>

static unsigned first_in_turn(uint64_t block, uint64_t blocks, unsigned ranks) {
    return block < blocks / 2 ? (unsigned)(block % ranks) : WM_ANY_RANK;
}

static void by_count(const uint64_t *weights, size_t count, unsigned ranks, size_t *firsts) {
    (void)weights;
    for (unsigned rank = 0; rank < ranks; rank++)
        firsts[rank] = count * rank / ranks;
}

static unsigned by_the_next(unsigned hop, unsigned at, unsigned to, unsigned ranks) {
    (void)hop;
    (void)to;
    return (at + 1) % ranks;
}

WM_POLICY(.assign = first_in_turn, .cut = by_count, .hops = 2, .route = by_the_next);
