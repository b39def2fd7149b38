/* Follows a policy of warpmill/policy.h, and checks its answers. */
#ifndef WM_CLUSTER_POLICY_H
#define WM_CLUSTER_POLICY_H

#include "cluster/comm.h"

#include <warpmill/policy.h>

/* The build gives these names to those of examples/policies. */
extern const wm_policy wm__usual_policy, wm__two_level_policy;

/* Takes what `changes` has. */
void wm__change_policy(wm_policy *policy, const wm_policy *changes);
/* The same from a compiled policy, which stays loaded. `name` is for messages. */
wm_status wm__load_policy(const char *library, const char *name, wm_policy *policy);

/* Where a message goes on that hop. */
wm_status wm__next_rank(const wm_policy *policy, unsigned hop, wm__rank_info at, unsigned to,
                        unsigned *next);
/* `firsts` has room for each rank. */
wm_status wm__cut_keys(const wm_policy *policy, const uint64_t *weights, size_t count,
                       unsigned ranks, size_t *firsts);

/* Deals out blocks, which every rank walks in the same order. Those that the policy leaves open go
 * by ticket. */
typedef struct {
    wm__comm *comm;
    const wm_policy *policy;
    uint64_t expected_blocks;
    /* If so, the blocks are walked twice. The first walk is for a sample of them, spread over the
     * whole input, whose keys show how to share out all keys. */
    bool has_sample, is_sampling;
    uint64_t blocks, open_blocks; /* So far in this walk. */
    uint64_t ticket;              /* The open block that is this rank's next. */
    bool has_ticket;
    uint64_t answers; /* A hash of the policy's. */
} wm__dealer;

/* On all ranks, with an allgather since the last time. */
wm_status wm__begin_dealing(wm__dealer *dealer, wm__comm *comm, const wm_policy *policy,
                            uint64_t expected_blocks, bool wants_sample);
/* One thread at a time. Says whether the next block is this rank's, in this walk. */
wm_status wm__deal(wm__dealer *dealer, bool *is_own);
/* Begins the second walk. False if the blocks were too few for the sample to be a fair one. */
bool wm__end_sample(wm__dealer *dealer);

#endif
