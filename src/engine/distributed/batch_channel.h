/* Batches on their way between ranks. Each parcel becomes a batch on the host or the disk, or
 * if it comes straight from another device's runs, one on this device while there is room. */
#ifndef WM_ENGINE_DISTRIBUTED_BATCH_CHANNEL_H
#define WM_ENGINE_DISTRIBUTED_BATCH_CHANNEL_H

#include "cluster/exchange.h"
#include "engine/batch/batch.h"

typedef struct {
    wm__exchange *exchange;
    wm__worker receiver; /* For its status and its files. It has no thread. */
    wm__placement placement;
    wm__landing landing; /* Empty if the link cannot reach the run's device. */
    wm__buffer batches;  /* What has come. Sorted, they are in the order of what was sent. */
} wm__post;

wm_status wm__post_open(wm__exec *exec, wm__placement placement, bool are_runs, wm__post *post);
/* Frees the batches that are still in it. Accepts a zeroed one. */
void wm__post_close(wm__post *post);

/* Outside a step. `on_gpu` says what WM__ON_DEVICE means for the batch. */
void wm__post_pairs(wm__post *post, wm__lane *lane, const wm__batch *batch, bool on_gpu,
                    wm__position from, wm__position to, unsigned rank);

#endif
