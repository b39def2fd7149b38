#include "engine/input/assign.h"

#include "engine/exec/exec.h"
#include "engine/input/splits.h"

#define ANYONE UINT32_MAX

// With so many blocks for each rank, a slow one holds up little of the work. The input's size is
// only a guess, so blocks grow as they become many.
enum { BLOCKS_PER_RANK = 32, LEAST_BLOCKS_PER_DOUBLING = 2048, MOST_DOUBLINGS = 32 };

wm_status wm__begin_dealing(wm__dealer *dealer, wm__team *team, uint64_t splits, bool samples) {
    const wm__seat seat = wm__seat_in(team);
    if (!team)
        return WM_OK;
    uint64_t blocks = wm__min((uint64_t)BLOCKS_PER_RANK * seat.ranks, WM__MOST_BLOCKS / 3);
    *dealer = (wm__dealer){team, wm__max(splits / blocks, 1), .stride = 1, .has_wanted = true};
    uint64_t stride = splits / dealer->block_splits / seat.ranks;
    if ((dealer->is_sampling = samples && stride > 1))
        dealer->stride = stride;
    dealer->wanted = seat.rank * dealer->stride;
    return wm__begin_tickets(team);
}

// Tickets count the blocks that no rank starts with.
static wm_status want_next(wm__dealer *dealer) {
    const uint64_t ranks = wm__seat_in(dealer->team).ranks, between = dealer->stride - 1;
    uint64_t ticket;
    WM__TRY(wm__take_ticket(dealer->team, &ticket));
    dealer->wanted = ticket < ranks * between ? ticket + ticket / between + 1 : ticket + ranks;
    dealer->has_wanted = true;
    return WM_OK;
}

static wm_status begin_block(wm__dealer *dealer, uint32_t holder) {
    const wm__seat seat = wm__seat_in(dealer->team);
    uint64_t beyond =
        dealer->walk.free_blocks - wm__min(dealer->walk.free_blocks, WM__MOST_BLOCKS / 3);
    if (++dealer->walk.blocks > WM__MOST_BLOCKS)
        return wm__fail(WM_EINPUT,
                        "the inputs lie in over %d pieces on the ranks; give fewer datasets",
                        WM__MOST_BLOCKS);
    dealer->walk.holder = holder;
    dealer->walk.splits_left =
        holder != ANYONE
            ? UINT64_MAX
            : dealer->block_splits << wm__min(beyond / LEAST_BLOCKS_PER_DOUBLING, MOST_DOUBLINGS);
    if (holder != ANYONE)
        return dealer->walk.is_own = holder == seat.rank, WM_OK;
    if (!dealer->has_wanted)
        WM__TRY(want_next(dealer));
    dealer->walk.is_own = dealer->walk.free_blocks++ == dealer->wanted;
    dealer->has_wanted = !dealer->walk.is_own;
    return WM_OK;
}

wm_status wm__deal(wm__dealer *dealer, wm__split *split, bool *is_kept) {
    uint32_t holder = split->batch && split->dataset->is_spread ? split->batch->rank : ANYONE;
    split->turn = split->number, *is_kept = true;
    if (!dealer->team)
        return WM_OK;
    if (!dealer->walk.splits_left || holder != dealer->walk.holder)
        WM__TRY(begin_block(dealer, holder));
    dealer->walk.splits_left--;
    if ((*is_kept = dealer->walk.is_own))
        split->turn = dealer->taken++, split->block = (uint32_t)dealer->walk.blocks - 1;
    return WM_OK;
}

bool wm__has_dealt_sample(const wm__dealer *dealer) {
    return dealer->is_sampling && dealer->walk.is_own && !dealer->walk.splits_left;
}

void wm__end_sample(wm__dealer *dealer) {
    dealer->is_sampling = dealer->has_wanted = false;
    dealer->walk.blocks = dealer->walk.free_blocks = dealer->walk.splits_left = 0;
}
