#include "format/arrow/nodes.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BUFFERS = 3, MAY_BE_NULL = 2 };

// In both, pointers to the children follow the children.
typedef struct {
    wm__buffer texts; // Its format, name and metadata.
    ArrowSchema children[];
} field_memory;

typedef struct {
    wm__buffer buffers[MOST_BUFFERS];
    const void *starts[MOST_BUFFERS];
    ArrowArray children[];
} array_memory;

static void release_field(ArrowSchema *field) {
    for (int64_t i = 0; i < field->n_children; i++)
        if (field->children[i]->release)
            field->children[i]->release(field->children[i]);
    wm__buffer_free(&((field_memory *)field->private_data)->texts);
    free(field->private_data);
    field->release = NULL;
}

wm_status wm__make_arrow_field(const char *format, const char *name, const wm__buffer *metadata,
                               size_t children, ArrowSchema *field) {
    field_memory *own = calloc(1, sizeof *own + children * (sizeof *field + sizeof field));
    field->release = NULL;
    WM__TRY(wm__allocated(own));
    const size_t name_at = metadata->size + strlen(format) + 1;
    if (!wm__append(&own->texts, wm__buffer_text(metadata), metadata->size) ||
        !wm__appendf(&own->texts, "%s%c%s", format, '\0', name)) {
        wm__buffer_free(&own->texts);
        free(own);
        return wm__fail_memory();
    }
    // Tools let their own columns be null, so schemas then compare equal.
    *field = (ArrowSchema){own->texts.data + metadata->size,
                           own->texts.data + name_at,
                           metadata->size ? own->texts.data : NULL,
                           MAY_BE_NULL,
                           .n_children = (int64_t)children,
                           .children = (ArrowSchema **)(own->children + children),
                           .release = release_field,
                           .private_data = own};
    for (size_t i = 0; i < children; i++)
        field->children[i] = &own->children[i];
    return WM_OK;
}

wm__buffer *wm__mask_of(const ArrowArray *array) {
    return ((array_memory *)array->private_data)->buffers;
}

wm__buffer *wm__buffers_of(const ArrowArray *array) {
    return wm__mask_of(array) + 1;
}

static void release_array(ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    for (int i = 0; i < MOST_BUFFERS; i++)
        wm__buffer_free(wm__mask_of(array) + i);
    free(array->private_data);
    array->release = NULL;
}

wm_status wm__make_arrow_array(int buffers, size_t children, ArrowArray *array) {
    array_memory *own = calloc(1, sizeof *own + children * (sizeof *array + sizeof array));
    if (!own) {
        array->release = NULL;
        return wm__fail_memory();
    }
    *array = (ArrowArray){.n_buffers = buffers,
                          .n_children = (int64_t)children,
                          .buffers = own->starts,
                          .children = (ArrowArray **)(own->children + children),
                          .release = release_array,
                          .private_data = own};
    for (size_t i = 0; i < children; i++)
        array->children[i] = &own->children[i];
    return WM_OK;
}

wm_status wm__finish_arrow_array(ArrowArray *array, int64_t length) {
    array->length = length;
    for (int i = !array->null_count; i < array->n_buffers; i++) {
        wm__buffer *buffer = wm__mask_of(array) + i;
        // An empty one needs an aligned address too.
        WM__TRY(wm__allocated(wm__reserve(buffer, 1) && !buffer->failed));
        array->buffers[i] = buffer->data;
    }
    return WM_OK;
}
