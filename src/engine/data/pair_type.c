#include "engine/data/pair_type.h"

#include <stdio.h>
#include <string.h>

void wm__pair_type_free(wm__pair_type *type) {
    wm__buffer_free(&type->fields);
    wm__buffer_free(&type->key);
    wm__buffer_free(&type->value);
}

static void add_to_spelling(void *text, const char *format, uint64_t number) {
    wm__appendf(text, format, number);
}

wm_status wm__spell_type(const wm__port *port, wm__pair_type *type) {
    port->spell_key(&(wm__speller){add_to_spelling, &type->key});
    port->spell_value(&(wm__speller){add_to_spelling, &type->value});
    type->value_bytes = port->value_bytes;
    return wm__allocated(!type->key.failed && !type->value.failed);
}

wm_status wm__check_pair_type(const wm_job *job, const char *name, const wm__pair_type *held, const char *port,
                            const wm__pair_type *wanted) {
    char array[64];
    if (strcmp(held->key.data, wanted->key.data) == 0 &&
        (held->value.size ? strcmp(held->value.data, wanted->value.data) == 0
                          : held->value_bytes == wanted->value_bytes))
        return WM_OK;
    snprintf(array, sizeof array, "any value of %u bytes", held->value_bytes);
    return wm__fail(WM_EARGUMENT,
                    "%s declares %s as (%s, %s), but %s holds (%s, %s); give both the same types",
                    job->name, port, wanted->key.data, wanted->value.data, name,
                    held->key.data, held->value.size ? held->value.data : array);
}

wm_status wm__check_sequence_types(const wm_job *job, const wm__source *source,
                                   const wm__port *port) {
    const wm__pair_type held = {.key.data = (char *)source->key_type, .value = {.data = (char *)source->value_type, .size = 1}};
wm__pair_type wanted = {0};
    wm_status status = wm__spell_type(port, &wanted);
    if (status == WM_OK && wm__check_pair_type(job, source->input->path, &held, port->name, &wanted) != WM_OK)
        status = WM_EINPUT;
    wm__pair_type_free(&wanted);
    return status;
}
