/* What ranks agree on before a job. Every rank runs the
 * same code on the same list of inputs. For a run that has one rank, these do what one rank needs.
 */
#ifndef WM_ENGINE_DISTRIBUTED_AGREE_H
#define WM_ENGINE_DISTRIBUTED_AGREE_H

#include "cluster/exchange.h"
#include "engine/input/splits.h"
#include "engine/output/parts.h"
#include "storage/inputs.h"

/* Refuses ranks that differ in their job, settings or inputs, and settles the size of splits. */
wm_status wm__agree(wm__run_inputs *input, wm__run_output *output, unsigned workers);
/* Refuses lists that differ between ranks. */
wm_status wm__compare_lists(wm__exec *exec, const wm__input_list *list);
/* Of a hash of what the user's policy has decided. Records would be lost if the ranks differed. */
wm_status wm__compare_answers(wm__exec *exec, uint64_t hash);

/* With the budget and the route of the run. Each rank's traffic is added up for --traffic. */
wm_status wm__open_exchange(wm__exec *exec, wm__exchange_options options, wm__exchange **exchange);
uint64_t wm__exchange_bytes(const wm__exec *exec);

#endif
