/* Says where in the inputs a record of a split lies. */
#ifndef WM_ENGINE_INPUT_LOCATION_H
#define WM_ENGINE_INPUT_LOCATION_H

#include "engine/input/splits.h"

/* The extent that holds a byte of the split's text. `*start` then counts from the extent's. */
const wm__extent *wm__find_extent(const wm__split *split, uint64_t *start);
void wm__describe_byte(const wm__input *input, uint64_t offset, char place[WM__PLACE_BYTES]);

/* These three are in the table of wm__text_input. */
void wm__name_byte(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]);
void wm__name_extents(const wm__split *split, char *text, size_t size);
void wm__add_line(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]);
/* As in "sales, rows 5 to 9". `data` may be NULL. With a `count` of 0, it names only the first. */
void wm__name_rows(const char *data, const char *noun, uint64_t first, uint64_t count, char *text,
                   size_t size);
/* A record of any kind of split. To find its line, this may read the file up to there. */
void wm__describe_record(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]);
/* The options to raise. */
const char *wm__long_record_remedy(const wm__exec *exec);
wm_status wm__refuse_long_record(const wm__exec *exec, const char *place);

#endif
