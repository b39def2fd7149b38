/* Where each rank's range of keys starts. All ranks choose the same, from the samples of all. */
#ifndef WM_ENGINE_DISTRIBUTED_EDGES_H
#define WM_ENGINE_DISTRIBUTED_EDGES_H

#include "cluster/comm.h"
#include "engine/batch/sample.h"

typedef struct {
    wm__sample key;
    bool is_inside; /* If so, the key's pairs before `origin` lie before the edge. */
    wm__origin origin;
} wm__edge;

typedef struct {
    WM__ARRAY(wm__edge) list; /* From rank 1. The ranks after its end have no keys. */
    uint64_t answers;         /* A hash of the policy's. */
} wm__edges;

/* With the stream released: this rank's payload for the allgather. */
void wm__offer_samples(wm__lane *lane, const wm__batches *runs, wm__buffer *payload);
wm_status wm__choose_edges(const wm__exec *exec, const wm__gathered *all, wm__edges *edges);

/* In a set of one run. `near` is a position close by. */
wm__position wm__find_edge(wm__lane *lane, const wm__batch_set *run, const wm__edge *edge,
                           wm__position near);
/* Whether the rank has pairs of a key that an earlier rank has too. */
bool wm__starts_inside_key(const wm__edges *edges, unsigned rank);

#endif
