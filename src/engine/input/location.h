/* Says where in the inputs a record of a split lies. */
#ifndef WM_ENGINE_INPUT_LOCATION_H
#define WM_ENGINE_INPUT_LOCATION_H

#include "engine/input/splits.h"

/* The extent that holds a byte of the split's text. `*start` then counts from the extent's. */
const wm__extent *wm__find_extent(const wm__split *split, uint64_t *start);
void wm__describe_byte(const wm__input *input, uint64_t offset, char place[WM__PLACE_BYTES]);

/* Names a byte of the split's text, in which extents follow each other, or one of its rows. A
 * signal handler may call this. */
void wm__describe_place(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]);

/* The same with the line's number, for which it may read the file up to there. */
void wm__describe_record(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]);

/* The options to raise. */
const char *wm__long_record_remedy(const wm__exec *exec);
wm_status wm__refuse_long_record(const wm__exec *exec, const char *place);

#endif
