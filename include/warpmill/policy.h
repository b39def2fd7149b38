/* A policy decides how ranks share a job: who maps each block of the input, where the keys are cut
 * into ranges, and how bytes travel. It is a file of ordinary C, given with --policy:
 *
 *     #include <warpmill/policy.h>
 *
 *     static unsigned in_turn(uint64_t block, uint64_t blocks, unsigned ranks) {
 *         return block % ranks;
 *     }
 *
 *     WM_POLICY(.assign = in_turn);
 *
 * What it leaves out stays as usual, which `warpmill examples policies/usual` prints. No policy
 * changes a job's output.
 *
 * Every rank calls these functions for itself, from any thread. So the same arguments must give the
 * same answer: a run whose ranks disagree fails.
 */
#ifndef WARPMILL_POLICY_H
#define WARPMILL_POLICY_H

#include <stddef.h>
#include <stdint.h>

/* Whichever rank is free first. */
#define WM_ANY_RANK UINT32_MAX
#define WM_MOST_HOPS 3

typedef struct {
    /* The rank that maps a block, or WM_ANY_RANK. A block is splits that follow each other, and
     * there are about 32 for each rank. `blocks` is a guess at their number, or 0, so `block` may
     * pass it. Pairs of a flow's dataset are always mapped where they lie. */
    unsigned (*assign)(uint64_t block, uint64_t blocks, unsigned ranks);

    /* `weights` is a sample of `count` keys in their order, each with the work that it stands for.
     * Sets `firsts[rank]` to the index of each rank's first key. Those start at 0 and never fall,
     * and `count` leaves a rank without keys. In a job with no reduce, a frequent key comes several
     * times, so that a cut can go through it. It is not called with --reducers. */
    void (*cut)(const uint64_t *weights, size_t count, unsigned ranks, size_t *firsts);

    /* A message takes up to `hops` hops, of which the last reaches `to`. For each before that, from
     * 0, `route` gives the rank that it goes to. That may be `at`, where it is. */
    unsigned hops;
    unsigned (*route)(unsigned hop, unsigned at, unsigned to, unsigned ranks);
} wm_policy;

#define WM_POLICY(...) const wm_policy wm_this_policy = {__VA_ARGS__}

#endif
