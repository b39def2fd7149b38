#ifndef WM_ENGINE_INPUT_ARROW_SPLITS_H
#define WM_ENGINE_INPUT_ARROW_SPLITS_H

#include "engine/input/splits.h"

bool wm__any_has_columns(const wm__data_list *sources);
/* Refuses a table that this map cannot read. */
wm_status wm__fit_columns(const wm__exec *exec, const wm_data *data, const wm__port *port);

#endif
