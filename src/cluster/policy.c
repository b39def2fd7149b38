#include "cluster/policy.h"

#include "base/error.h"

#include <dlfcn.h>

// With input in key order, an edge may be off by the gap between two sampled blocks. These keep
// that to a seventh of a rank's share.
enum { SAMPLED_ONE_IN = 4, LEAST_SAMPLED_PER_RANK = 7 };

void wm__change_policy(wm_policy *policy, const wm_policy *changes) {
    policy->assign = changes->assign ? changes->assign : policy->assign;
    policy->cut = changes->cut ? changes->cut : policy->cut;
    policy->route = changes->hops ? changes->route : policy->route;
    policy->hops = changes->hops ? changes->hops : policy->hops;
}

wm_status wm__load_policy(const char *library, const char *name, wm_policy *policy) {
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle)
        return wm__fail(WM_ECOMPILE,
                        "cannot load the policy %s: %s; it is linked with the C library alone",
                        name, dlerror());
    const wm_policy *changes = dlsym(handle, "wm_this_policy");
    if (!changes)
        return wm__fail(WM_ECOMPILE,
                        "%s is not a policy: it must include <warpmill/policy.h> and end with "
                        "WM_POLICY(...)",
                        name);
    if (changes->hops > WM_MOST_HOPS || (changes->hops > 1) != (changes->route != NULL))
        return wm__fail(WM_ECOMPILE,
                        "the policy %s has .hops = %u and %s .route; give a route and 2 to %d "
                        "hops, or neither",
                        name, changes->hops, changes->route ? "a" : "no", WM_MOST_HOPS);
    wm__change_policy(policy, changes);
    return WM_OK;
}

static wm_status check_rank(const char *function, unsigned rank, unsigned ranks) {
    return rank < ranks
               ? WM_OK
               : wm__fail(WM_EARGUMENT, "the policy's %s gives the rank %u; keep it from 0 to %u",
                          function, rank, ranks - 1);
}

wm_status wm__next_rank(const wm_policy *policy, unsigned hop, wm__rank_info at, unsigned to,
                        unsigned *next) {
    *next = hop + 1 < policy->hops ? policy->route(hop, at.rank, to, at.ranks) : to;
    return check_rank("route", *next, at.ranks);
}

wm_status wm__cut_keys(const wm_policy *policy, const uint64_t *weights, size_t count,
                       unsigned ranks, size_t *firsts) {
    for (unsigned rank = 0; rank < ranks; rank++)
        firsts[rank] = 0;
    if (count)
        policy->cut(weights, count, ranks, firsts);
    for (unsigned rank = 0; rank < ranks; rank++)
        if (rank ? firsts[rank] < firsts[rank - 1] || firsts[rank] > count : firsts[0] != 0)
            return wm__fail(WM_EARGUMENT,
                            "the policy's cut starts rank %u at key %zu of %zu; start the first "
                            "at 0, and no other before the one it follows or past the count",
                            rank, firsts[rank], count);
    return WM_OK;
}

// ---- Blocks ----

static bool suffice_for_sample(const wm__dealer *dealer, uint64_t blocks) {
    return blocks / SAMPLED_ONE_IN / LEAST_SAMPLED_PER_RANK >= wm__rank_info_of(dealer->comm).ranks;
}

wm_status wm__begin_dealing(wm__dealer *dealer, wm__comm *comm, const wm_policy *policy,
                            uint64_t expected_blocks, bool wants_sample) {
    *dealer = (wm__dealer){comm, policy, .expected_blocks = expected_blocks};
    dealer->has_sample = wants_sample && suffice_for_sample(dealer, expected_blocks);
    dealer->is_sampling = dealer->has_sample;
    return wm__begin_tickets(comm);
}

static wm_status deal_by_ticket(wm__dealer *dealer, bool *is_own) {
    if (!dealer->has_ticket)
        WM__TRY(wm__take_ticket(dealer->comm, &dealer->ticket));
    *is_own = dealer->open_blocks++ == dealer->ticket;
    dealer->has_ticket = !*is_own;
    return WM_OK;
}

wm_status wm__deal(wm__dealer *dealer, bool *is_own) {
    const wm__rank_info rank_info = wm__rank_info_of(dealer->comm);
    const uint64_t block = dealer->blocks++;
    const bool is_sampled = dealer->has_sample && block % SAMPLED_ONE_IN == 0;
    *is_own = false;
    if (is_sampled != dealer->is_sampling)
        return WM_OK;
    unsigned rank = dealer->policy->assign(block, dealer->expected_blocks, rank_info.ranks);
    dealer->answers = (dealer->answers + rank + 1) * 0x9e3779b97f4a7c15;
    if (rank == WM_ANY_RANK && !is_sampled)
        return deal_by_ticket(dealer, is_own);
    // A ticket that is taken ahead would lie unused until the second walk.
    if (rank == WM_ANY_RANK)
        rank = (unsigned)(block / SAMPLED_ONE_IN % rank_info.ranks);
    *is_own = rank == rank_info.rank;
    return check_rank("assign", rank, rank_info.ranks);
}

bool wm__end_sample(wm__dealer *dealer) {
    const bool is_fair = suffice_for_sample(dealer, dealer->blocks);
    dealer->is_sampling = false;
    dealer->blocks = 0;
    return is_fair;
}
