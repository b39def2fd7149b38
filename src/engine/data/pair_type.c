#include "engine/data/pair_type.h"

#include <stdio.h>
#include <string.h>

void wm__pair_type_free(wm__pair_type *type) {
    wm__buffer_free(&type->fields);
    wm__type_free(&type->key);
    wm__type_free(&type->value);
}

wm_status wm__read_pair_type(const wm__port *port, wm__pair_type *type) {
    type->value_bytes = port->value_bytes;
    WM__TRY(wm__read_type(port->key_type, &type->key));
    return wm__read_type(port->value_type, &type->value);
}

wm_status wm__check_pair_type(const wm_job *job, const char *name, const wm__pair_type *held,
                              const char *port, const wm__pair_type *wanted) {
    char array[64];
    if (strcmp(held->key.name.data, wanted->key.name.data) == 0 &&
        (held->value.name.size ? strcmp(held->value.name.data, wanted->value.name.data) == 0
                               : held->value_bytes == wanted->value_bytes))
        return WM_OK;
    snprintf(array, sizeof array, "any value of %u bytes", held->value_bytes);
    return wm__fail(WM_EARGUMENT,
                    "%s declares %s as (%s, %s), but %s holds (%s, %s); give both the same types",
                    job->name, port, wanted->key.name.data, wanted->value.name.data, name,
                    held->key.name.data, held->value.name.size ? held->value.name.data : array);
}

wm_status wm__check_sequence_types(const wm_job *job, const wm__source *source,
                                   const wm__port *port) {
    const wm__pair_type held = {.key.name.data = (char *)source->key_type,
                                .value.name = {.data = (char *)source->value_type, .size = 1}};
    wm__pair_type wanted = {0};
    wm_status status = wm__read_pair_type(port, &wanted);
    if (status == WM_OK &&
        wm__check_pair_type(job, source->input->path, &held, port->name, &wanted) != WM_OK)
        status = WM_EINPUT;
    wm__pair_type_free(&wanted);
    return status;
}
