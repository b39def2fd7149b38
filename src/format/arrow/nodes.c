#include "format/arrow/nodes.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_BUFFERS = 3, MAY_BE_NULL = 2 };

// In both, pointers to the children follow the children.
typedef struct {
    char name[WM__ARROW_NAME_BYTES];
    ArrowSchema children[];
} field_memory;

typedef struct {
    wm__buffer buffers[MOST_BUFFERS - 1];
    const void *starts[MOST_BUFFERS];
    ArrowArray children[];
} array_memory;

static void release_field(ArrowSchema *field) {
    for (int64_t i = 0; i < field->n_children; i++)
        if (field->children[i]->release)
            field->children[i]->release(field->children[i]);
    free(field->private_data);
    field->release = NULL;
}

wm_status wm__make_arrow_field(const char *format, const char *name, size_t children,
                               ArrowSchema *field) {
    field_memory *own = calloc(1, sizeof *own + children * (sizeof *field + sizeof field));
    if (!own) {
        field->release = NULL;
        return wm__fail_memory();
    }
    snprintf(own->name, sizeof own->name, "%s", name);
    // As tools make their own columns, so that schemas compare equal.
    *field = (ArrowSchema){format,
                           own->name,
                           .flags = *name ? MAY_BE_NULL : 0,
                           .n_children = (int64_t)children,
                           .children = (ArrowSchema **)(own->children + children),
                           .release = release_field,
                           .private_data = own};
    for (size_t i = 0; i < children; i++)
        field->children[i] = &own->children[i];
    return WM_OK;
}

wm__buffer *wm__buffers_of(const ArrowArray *array) {
    return ((array_memory *)array->private_data)->buffers;
}

static void release_array(ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    for (int i = 0; i < MOST_BUFFERS - 1; i++)
        wm__buffer_free(wm__buffers_of(array) + i);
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
    for (int i = 1; i < array->n_buffers; i++) {
        wm__buffer *buffer = wm__buffers_of(array) + i - 1;
        // An empty one needs an aligned address too.
        WM__TRY(wm__allocated(wm__reserve(buffer, 1) && !buffer->failed));
        array->buffers[i] = buffer->data;
    }
    return WM_OK;
}
