/* The text of a gzip file that the GPU inflates, and keeps. The host looks at it only where it
 * cuts. If the GPU gives up, the source's own decoder takes over, from the file's start. */
#ifndef WM_ENGINE_INPUT_DEVICE_TEXT_H
#define WM_ENGINE_INPUT_DEVICE_TEXT_H

#include "engine/input/splits.h"

/* Once the source's format is settled. It does nothing unless the GPU would be faster. */
wm_status wm__try_device_text(wm__splitter *splitter);

/* As wm__source_take, for a source with outside text. The block is the primary device's. */
wm_status wm__take_device_text(wm__source *source, uint64_t end, wm__block *block);

#endif
