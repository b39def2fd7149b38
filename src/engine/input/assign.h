/* Shares the splits among ranks. Each rank cuts all of them alike, and keeps those of its blocks.
 *
 * A block is splits that follow each other. One of a dataset belongs to the rank that holds its
 * pairs. Of the others each rank has one to start with, and the rest go by ticket to whoever is
 * free. All the splits of a long compressed file are one block, which only its rank decodes. */
#ifndef WM_ENGINE_INPUT_ASSIGN_H
#define WM_ENGINE_INPUT_ASSIGN_H

#include "cluster/comm.h"

typedef struct wm__split wm__split;

/* A map-only job's part has the number of its block, in five digits. */
enum { WM__MOST_BLOCKS = 100000 };

typedef struct {
    wm__comm *comm; /* NULL if every split is this process's. */
    uint64_t block_splits;
    uint64_t stride;  /* Between the blocks that ranks start with. */
    bool is_sampling; /* The splits pause after that first block. */
    uint64_t wanted;  /* Of the blocks that anyone may take, the next that is this rank's. */
    bool has_wanted;
    uint64_t taken; /* Splits. */

    struct {
        uint64_t blocks, free_blocks, splits_left, whole_input;
        uint32_t holder;
        bool is_own;
    } walk;
} wm__split_assigner;

/* After the ranks have agreed. If `samples`, their first blocks are spread over the whole input, so
 * that their keys show how to share out all keys. */
wm_status wm__begin_assigning(wm__split_assigner *assigner, wm__comm *comm, uint64_t splits,
                              bool samples);
/* With the splitter's lock held, for each split in turn. Gives one that is kept its block and turn.
 */
wm_status wm__assign_split(wm__split_assigner *assigner, wm__split *split, bool *is_kept);
/* Whether the splits are to pause, for the sample. */
bool wm__has_assigned_sample(const wm__split_assigner *assigner);
/* For walking the splits again from the first. */
void wm__end_sample(wm__split_assigner *assigner);

#endif
