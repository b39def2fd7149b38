#ifndef WM_ENGINE_INPUT_ARROW_SPLITS_H
#define WM_ENGINE_INPUT_ARROW_SPLITS_H

#include "engine/input/splits.h"

bool wm__any_has_columns(const wm__buffer *sources);
/* Refuses a table that this map cannot read. */
wm_status wm__fit_columns(const wm__exec *exec, const wm_data *data, const wm__port *port);

wm_status wm__open_columns(wm__splitter *splitter, const wm_data *data);
/* Fills an empty split. After the last row it leaves that empty, and closes the table. */
wm_status wm__add_columns(wm__splitter *splitter, wm__split *split);
/* With the stream released: the split's table, in unit memory; or NULL if it is for the CPU
 * fallback. */
const char *wm__bring_columns(wm__lane *lane, const wm__split *split, bool *any_long);

#endif
