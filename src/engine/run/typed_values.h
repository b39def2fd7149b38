/* Checks the values of an array or a dataset against another type, and converts them on the host.
 */
#ifndef WM_ENGINE_RUN_TYPED_VALUES_H
#define WM_ENGINE_RUN_TYPED_VALUES_H

#include "engine/data/pair_type.h"

/* Replaces an array with fields by one whose values have the type. */
wm_status wm__fit_array(wm_data **array, const wm__pair_type *type);
/* Refuses values whose type is known and has no such number. Any values may be taken as bytes. */
wm_status wm__check_has_field(const wm_data *data, wm_value_field wanted);

#endif
