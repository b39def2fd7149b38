// The last rank maps everything, rank 1 reduces everything, and all bytes pass ranks 0 and 2.
#include <warpmill/policy.h>

static unsigned to_the_last(uint64_t block, uint64_t blocks, unsigned ranks) {
    (void)block;
    (void)blocks;
    return ranks - 1;
}

static void all_to_the_second(const uint64_t *weights, size_t count, unsigned ranks,
                              size_t *firsts) {
    (void)weights;
    for (unsigned rank = 0; rank < ranks; rank++)
        firsts[rank] = rank < 2 ? 0 : count;
}

static unsigned by_the_first(unsigned hop, unsigned at, unsigned to, unsigned ranks) {
    (void)at;
    (void)to;
    (void)ranks;
    return hop ? 2 : 0;
}

WM_POLICY(.assign = to_the_last, .cut = all_to_the_second, .hops = 3, .route = by_the_first);
