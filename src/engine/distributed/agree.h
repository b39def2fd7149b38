/* What ranks agree on before a job, and what they tell each other after it. Every rank runs the
 * same code on the same list of inputs. For a run that has no team, these do what one rank needs.
 */
#ifndef WM_ENGINE_DISTRIBUTED_AGREE_H
#define WM_ENGINE_DISTRIBUTED_AGREE_H

#include "cluster/exchange.h"
#include "storage/inputs.h"

/* ---- together.c ---- */

/* Refuses ranks that differ in their job, settings or inputs, and settles the size of splits. */
wm_status wm__agree(wm_run *run, unsigned workers);
/* Every rank gets the whole job's counts, and its result. */
wm_status wm__conclude(wm_run *run);
/* Refuses lists that differ between ranks. */
wm_status wm__compare_lists(wm_run *run, const wm__input_list *list);

/* With the budget and the way of the run. Each rank's traffic is added up for --traffic. */
wm_status wm__open_exchange(wm_run *run, wm__exchange_options options, wm__exchange **exchange);
uint64_t wm__exchange_bytes(const wm_run *run);

/* ---- tally.c ---- */

/* Appends this rank's totals, its counters and what it has skipped. */
void wm__give_tally(wm_run *run, wm__buffer *gift);
/* Makes the run's those of all ranks together. Each rank's gift starts with its tally. */
wm_status wm__take_tallies(wm_run *run, const wm__gathering *all);
/* What follows the tally in a rank's gift. */
wm__gift wm__after_tally(wm__gift gift);
/* Rank 0 writes the file of --traffic. */
wm_status wm__save_traffic(wm_run *run);

/* ---- spread.c ---- */

/* A stretch of a rank's text. Stretches with lower numbers come first. */
typedef struct {
    uint64_t number, start, end;
} wm__stretch_of_text;

/* Replaces each rank's text by `head` and the stretches of all ranks in order: on every rank, or
 * only on rank 0. */
wm_status wm__join_texts(wm_run *run, wm_data **text, const wm__buffer *stretches,
                         const wm__buffer *head, bool for_all);
/* Appends the list of the result's batches that lie here. */
void wm__give_batches(const wm_run *run, wm__buffer *gift);
/* Lists those of all ranks, in order. */
wm_status wm__list_all_batches(wm_run *run, const wm__gift *gifts);
/* Brings every rank a whole copy of each dataset that is side data. */
wm_status wm__copy_side_data(wm_run *run);

#endif
