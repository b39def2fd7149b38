/* Side data as a job finds it: all of a dataset's pairs in one block on its device, with a hash
 * index. A table is made when a device first needs it, and lasts as long as its dataset. */
#ifndef WM_ENGINE_DATA_SIDE_TABLE_H
#define WM_ENGINE_DATA_SIDE_TABLE_H

#include "engine/data/data.h"

/* False if the GPU has no room for the run's side data, which the host always has. */
bool wm__reserve_lookups_on_gpu(wm__exec *exec, const wm__data_list *side_data);
/* With the stream released, and one lane at a time. */
void wm__fill_lookups(wm__lane *lane, const wm__data_list *side_data, wm__lookup_table *tables);

#endif
