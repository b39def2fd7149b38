/* Brings pairs to the ranks that reduce them. Ranks own ranges of keys, or with --reducers of
 * parts. A run is cut at the ranges' edges, and each piece becomes a run of its owner's, under the
 * same split.
 */
#ifndef WM_ENGINE_DISTRIBUTED_SHUFFLE_H
#define WM_ENGINE_DISTRIBUTED_SHUFFLE_H

#include "engine/batch/sorted_runs.h"
#include "engine/distributed/batch_channel.h"
#include "engine/distributed/edges.h"

typedef struct {
    wm__exec *exec;
    wm__sorted_runs *runs;
    wm__batch_channel channel;
    pthread_mutex_t lock;
    bool has_sent_samples;
    atomic_bool has_edges;
    wm__edges edges;
} wm__shuffle;

/* These do nothing for a run that has one rank, or no groups. */
wm_status wm__shuffle_open(wm__shuffle *shuffle);
void wm__shuffle_close(wm__shuffle *shuffle);

/* For one worker while the others rest: offers samples of the runs so far, unless it has done so.
 */
void wm__send_samples(wm__worker *worker, void *context);
/* Sends the runs that are here, if the edges are known by now. */
void wm__send_sorted_runs(wm__worker *worker, void *context);
wm_status wm__wait_for_edges(wm__shuffle *shuffle);
/* Narrows a range of keys to those of this rank, which may leave it empty or reversed. */
void wm__clip_to_own_keys(const wm__shuffle *shuffle, wm__sample *from, wm__sample *to);
/* After the last run is sent: what has come becomes the run's runs. */
wm_status wm__shuffle_finish(wm__shuffle *shuffle);

#endif
