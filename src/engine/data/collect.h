/* Adds a job's pairs to the dataset that its run collects. */
#ifndef WM_ENGINE_DATA_COLLECT_H
#define WM_ENGINE_DATA_COLLECT_H

#include "engine/data/data.h"

wm__placement wm__for_dataset(wm_data *dataset);

/* Takes the batch. */
void wm__keep_pairs(wm_data *dataset, wm__lane *lane, wm__batch *batch);

#endif
