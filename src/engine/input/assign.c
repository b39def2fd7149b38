#include "engine/input/assign.h"

#include "engine/exec/exec.h"
#include "engine/input/splits.h"

#define ANYONE UINT32_MAX

// With so many blocks for each rank, a slow one holds up little of the work. The input's size is
// only a guess, so blocks grow as they become many.
enum { BLOCKS_PER_RANK = 32, LEAST_BLOCKS_PER_DOUBLING = 2048, MOST_DOUBLINGS = 32 };

wm_status wm__begin_assigning(wm__split_assigner *assigner, wm__comm *comm, uint64_t splits,
                              bool samples) {
    const wm__rank_info rank_info = wm__rank_info_of(comm);
    if (!comm)
        return WM_OK;
    uint64_t blocks = wm__min((uint64_t)BLOCKS_PER_RANK * rank_info.ranks, WM__MOST_BLOCKS / 3);
    *assigner =
        (wm__split_assigner){comm, wm__max(splits / blocks, 1), .stride = 1, .has_wanted = true};
    uint64_t stride = splits / assigner->block_splits / rank_info.ranks;
    if ((assigner->is_sampling = samples && stride > 1))
        assigner->stride = stride;
    assigner->wanted = rank_info.rank * assigner->stride;
    return wm__begin_tickets(comm);
}

// Tickets count the blocks that no rank starts with.
static wm_status want_next(wm__split_assigner *assigner) {
    const uint64_t ranks = wm__rank_info_of(assigner->comm).ranks, between = assigner->stride - 1;
    uint64_t ticket;
    WM__TRY(wm__take_ticket(assigner->comm, &ticket));
    assigner->wanted = ticket < ranks * between ? ticket + ticket / between + 1 : ticket + ranks;
    assigner->has_wanted = true;
    return WM_OK;
}

static wm_status begin_block(wm__split_assigner *assigner, uint32_t holder, uint64_t whole_input) {
    const wm__rank_info rank_info = wm__rank_info_of(assigner->comm);
    uint64_t beyond =
        assigner->walk.free_blocks - wm__min(assigner->walk.free_blocks, WM__MOST_BLOCKS / 3);
    if (++assigner->walk.blocks > WM__MOST_BLOCKS)
        return wm__fail(WM_EINPUT,
                        "the inputs lie in over %d pieces on the ranks; give fewer datasets",
                        WM__MOST_BLOCKS);
    assigner->walk.holder = holder;
    assigner->walk.whole_input = whole_input;
    assigner->walk.splits_left =
        holder != ANYONE || whole_input
            ? UINT64_MAX
            : assigner->block_splits << wm__min(beyond / LEAST_BLOCKS_PER_DOUBLING, MOST_DOUBLINGS);
    if (holder != ANYONE) {
        assigner->walk.is_own = holder == rank_info.rank;
        return WM_OK;
    }
    if (!assigner->has_wanted)
        WM__TRY(want_next(assigner));
    assigner->walk.is_own = assigner->walk.free_blocks++ == assigner->wanted;
    assigner->has_wanted = !assigner->walk.is_own;
    return WM_OK;
}

wm_status wm__assign_split(wm__split_assigner *assigner, wm__split *split, bool *is_kept) {
    uint32_t holder = split->holder ? split->holder - 1 : ANYONE;
    split->turn = split->number;
    *is_kept = true;
    if (!assigner->comm)
        return WM_OK;
    if (holder != assigner->walk.holder || split->whole_input != assigner->walk.whole_input)
        assigner->walk.splits_left = 0;
    // The sample's block has ended before this split, which will be cut again.
    if (wm__has_assigned_sample(assigner)) {
        *is_kept = false;
        return WM_OK;
    }
    if (!assigner->walk.splits_left)
        WM__TRY(begin_block(assigner, holder, split->whole_input));
    assigner->walk.splits_left--;
    if ((*is_kept = assigner->walk.is_own)) {
        split->turn = assigner->taken++;
        split->block = (uint32_t)assigner->walk.blocks - 1;
    }
    return WM_OK;
}

bool wm__has_assigned_sample(const wm__split_assigner *assigner) {
    return assigner->is_sampling && assigner->walk.is_own && !assigner->walk.splits_left;
}

void wm__end_sample(wm__split_assigner *assigner) {
    assigner->is_sampling = assigner->has_wanted = false;
    assigner->walk.blocks = assigner->walk.free_blocks = assigner->walk.splits_left = 0;
}
