/* The table whose format a flow's rows keep, as its journal holds it. */
#ifndef WM_ENGINE_CHECKPOINT_FIRST_TABLE_H
#define WM_ENGINE_CHECKPOINT_FIRST_TABLE_H

#include "engine/checkpoint/fields.h"
#include "engine/input/row_source.h"

void wm__put_first_table(wm__buffer *to, const wm__row_source *rows);
/* Into a source that has no table yet. */
wm_status wm__take_first_table(wm__fields *from, wm__row_source *rows);

#endif
