// The policy that ranks follow unless --policy names another.
#include <warpmill/policy.h>

#include <stdbool.h>

// Each rank starts without asking. After that, a slow one does less.
static unsigned to_whoever_is_free(uint64_t block, uint64_t blocks, unsigned ranks) {
    (void)blocks;
    return block < ranks ? (unsigned)block : WM_ANY_RANK;
}

// Gives each rank in turn keys up to the weight `most`, or one heavier key by itself. False if keys
// are left over.
static bool fill(const uint64_t *weights, size_t count, unsigned ranks, size_t *firsts,
                 uint64_t most) {
    size_t next = 0;
    for (unsigned rank = 0; rank < ranks; rank++) {
        firsts[rank] = next;
        for (uint64_t load = 0; next < count && (!load || load + weights[next] <= most); next++)
            load += weights[next];
    }
    return next == count;
}

// The busiest rank gets as little as any cut allows. The bound may be far below a hot key's weight,
// so the ranks beside that key's are level too.
static void level_the_load(const uint64_t *weights, size_t count, unsigned ranks, size_t *firsts) {
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < count; i++)
        high += weights[i];
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (fill(weights, count, ranks, firsts, middle))
            high = middle;
        else
            low = middle + 1;
    }
    fill(weights, count, ranks, firsts, high);
}

WM_POLICY(.assign = to_whoever_is_free, .cut = level_the_load, .hops = 1);
