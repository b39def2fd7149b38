/* The type of a key or a value, as its compiled job has listed it. */
#ifndef WM_FORMAT_TYPES_H
#define WM_FORMAT_TYPES_H

#include "base/buffer.h"
#include "job/abi.h"

typedef struct {
    wm__buffer nodes; /* Of wm__type_node, each before its parts. Empty if the type is unknown. */
    wm__buffer name;  /* In C, with field names of its own. Equal types have equal names. */
} wm__type;

/* Both fill an empty type, which is to be freed even after a failure. */
wm_status wm__read_type(wm__type_lister *list, wm__type *type);
wm_status wm__make_plain_type(wm__type_kind kind, uint32_t bytes, wm__type *type);
/* For one that has only its nodes. */
wm_status wm__name_type(wm__type *type);
void wm__type_free(wm__type *type);

static inline wm__type_kind wm__kind_of_type(const wm__type *type) {
    return ((const wm__type_node *)type->nodes.data)->kind;
}

#endif
