/* Data on several ranks. A text is whole on each. A dataset's batches stay where they were made,
 * and every rank has the list of them all. */
#ifndef WM_ENGINE_DISTRIBUTED_DATASETS_H
#define WM_ENGINE_DISTRIBUTED_DATASETS_H

#include "cluster/comm.h"
#include "engine/exec/gauges.h"
#include "engine/output/kinds.h"

/* Replaces each rank's text by `head` and the segments of all ranks in order: on every rank, or
 * only on rank 0. */
wm_status wm__join_texts(wm__exec *exec, wm_data **text, const wm__text_segments *segments,
                         const wm__buffer *head, bool for_all);
/* Appends the list of the result's batches that lie here. */
void wm__give_batches(const wm_data *data, wm__buffer *payload);
/* Lists those of all ranks, in order. */
wm_status wm__list_all_batches(wm__exec *exec, wm_data *data, const wm__payload *payloads);
/* Brings every rank a whole copy of each dataset that is side data. */
wm_status wm__copy_side_data(wm__exec *exec, const wm__data_list *side_data);

#endif
