/* A flow's data in its checkpoint. What kind of data it is goes into the journal at once, and its
 * contents into the files at the next save. A rerun first makes it *hollow*, from the journal. */
#ifndef WM_ENGINE_CHECKPOINT_DATASETS_H
#define WM_ENGINE_CHECKPOINT_DATASETS_H

#include "engine/checkpoint/fields.h"
#include "engine/checkpoint/stored.h"

void wm__put_data_kind(wm__buffer *to, const wm_data *data);
/* Release the data even after a failure. */
wm_status wm__make_hollow_data(wm__exec *exec, wm__fields *kind, wm_data **data);

/* On all ranks. `places` gets where all of the contents lie. */
wm_status wm__store_data(wm__checkpoint *checkpoint, const wm_data *data, wm__buffer *places);
void wm__keep_stored_data(wm__checkpoint *checkpoint, const wm__buffer *places);
/* Fills hollow data. The ranks share its pairs out, and each gets all of a text. */
wm_status wm__load_data(wm__checkpoint *checkpoint, const wm__buffer *places, wm_data *data);

#endif
