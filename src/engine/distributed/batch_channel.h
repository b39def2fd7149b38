/* Batches on their way between ranks. Each message becomes a batch on the host or the disk, or
 * if it comes straight from another device's runs, one on this device while there is room. */
#ifndef WM_ENGINE_DISTRIBUTED_BATCH_CHANNEL_H
#define WM_ENGINE_DISTRIBUTED_BATCH_CHANNEL_H

#include "cluster/exchange.h"
#include "engine/batch/batch.h"

typedef struct {
    wm__exchange *exchange;
    wm__worker receiver; /* For its status and its files. It has no thread. */
    wm__placement placement;
    wm__receive_allocator receive_allocator; /* Empty if the link cannot reach the run's device. */
    wm__batches batches; /* What has come. Sorted, they are in the order of what was sent. */
} wm__batch_channel;

wm_status wm__batch_channel_open(wm__exec *exec, wm__placement placement, bool are_runs,
                                 wm__batch_channel *channel);
/* Frees the batches that are still in it. Accepts a zeroed one. */
void wm__batch_channel_close(wm__batch_channel *channel);

/* With the stream released. `on_gpu` says what WM__ON_DEVICE means for the batch. */
void wm__send_pairs(wm__batch_channel *channel, wm__lane *lane, const wm__batch *batch, bool on_gpu,
                    wm__position from, wm__position to, unsigned rank);

#endif
