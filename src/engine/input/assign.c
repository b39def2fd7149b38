#include "engine/input/assign.h"

#include "engine/exec/exec.h"
#include "engine/input/splits.h"

#define ANYONE UINT32_MAX

// With so many blocks for each rank, a slow one holds up little of the work. The input's size is
// only a guess, so blocks grow as they become many.
enum { BLOCKS_PER_RANK = 32, LEAST_BLOCKS_PER_DOUBLING = 2048, MOST_DOUBLINGS = 32 };

wm_status wm__begin_assigning(wm__split_assigner *assigner, wm__comm *comm, const wm_policy *policy,
                              uint64_t splits, bool wants_sample) {
    if (!comm)
        return WM_OK;
    const uint64_t ranks = wm__rank_info_of(comm).ranks;
    const uint64_t blocks = wm__min(BLOCKS_PER_RANK * ranks, WM__MOST_BLOCKS / 3);
    *assigner = (wm__split_assigner){.block_splits = wm__max(splits / blocks, 1)};
    return wm__begin_dealing(&assigner->dealer, comm, policy,
                             wm__divide_up(splits, assigner->block_splits), wants_sample);
}

static wm_status begin_block(wm__split_assigner *assigner, uint32_t holder, uint64_t whole_input) {
    wm__dealer *dealer = &assigner->dealer;
    uint64_t beyond = dealer->blocks - wm__min(dealer->blocks, WM__MOST_BLOCKS / 3);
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
    if (holder == ANYONE)
        return wm__deal(dealer, &assigner->walk.is_own);
    assigner->walk.is_own = holder == wm__rank_info_of(dealer->comm).rank;
    return WM_OK;
}

wm_status wm__assign_split(wm__split_assigner *assigner, wm__split *split, bool *is_kept) {
    uint32_t holder = split->holder ? split->holder - 1 : ANYONE;
    split->turn = split->number;
    *is_kept = true;
    if (!assigner->dealer.comm)
        return WM_OK;
    if (holder != assigner->walk.holder || split->whole_input != assigner->walk.whole_input)
        assigner->walk.splits_left = 0;
    if (!assigner->walk.splits_left)
        WM__TRY(begin_block(assigner, holder, split->whole_input));
    assigner->walk.splits_left--;
    if ((*is_kept = assigner->walk.is_own)) {
        split->turn = assigner->taken++;
        split->block = (uint32_t)assigner->walk.blocks - 1;
    }
    return WM_OK;
}
