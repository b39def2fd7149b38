/* Shares the splits among ranks. Each rank cuts all of them alike, and keeps those of its blocks.
 *
 * A block is splits that follow each other. One of a dataset belongs to the rank that holds its
 * pairs, and the policy deals out the others. All the splits of a long compressed file are one
 * block, which only its rank decodes. */
#ifndef WM_ENGINE_INPUT_ASSIGN_H
#define WM_ENGINE_INPUT_ASSIGN_H

#include "cluster/policy.h"

typedef struct wm__split wm__split;

/* A map-only job's part has the number of its block, in five digits. */
enum { WM__MOST_BLOCKS = 100000 };

typedef struct {
    wm__dealer dealer; /* Without a communicator if every split is this process's. */
    uint64_t block_splits;
    uint64_t taken; /* Splits. */

    struct {
        uint64_t blocks, splits_left, whole_input;
        uint32_t holder;
        bool is_own;
    } walk;
} wm__split_assigner;

/* After the ranks have agreed. `splits` is a guess, or 0. */
wm_status wm__begin_assigning(wm__split_assigner *assigner, wm__comm *comm, const wm_policy *policy,
                              uint64_t splits, bool wants_sample);
/* With the splitter's lock held, for each split in turn. Gives one that is kept its block and turn.
 */
wm_status wm__assign_split(wm__split_assigner *assigner, wm__split *split, bool *is_kept);

#endif
