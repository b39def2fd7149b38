/* Opens an input of text for the splitter, and cuts it into extents of whole records. */
#ifndef WM_ENGINE_INPUT_TEXT_SPLITS_H
#define WM_ENGINE_INPUT_TEXT_SPLITS_H

#include "engine/input/splits.h"

/* Opens the latest input, unless it is a bad file that may be skipped. */
wm_status wm__open_text(wm__splitter *splitter);
/* Adds what fits of the open input. `*full` says that nothing more will fit. */
wm_status wm__add_text(wm__splitter *splitter, wm__split *split, bool *full);
void wm__wait_for_oversize_room(wm__splitter *splitter, wm__split *split, uint64_t bytes);

#endif
