#include "engine/run/typed_values.h"

#include "base/common.h"
#include "engine/data/data.h"
#include "engine/run/flows/flow.h"
#include "engine/run/flows/replay.h"
#include "engine/run/run.h"
#include "format/fields.h"

static wm_status convert_all(const wm_data *data, const wm__conversion *plan, size_t size,
                             char *from, char *to, wm_data **converted) {
    const size_t from_size = data->type.value_bytes;
    WM__TRY(wm__allocated(from && to));
    WM__TRY(wm__get_values(data, from, from_size, data->count));
    for (uint64_t row = 0; row < data->count; row++)
        WM__TRY(wm__convert_value(plan, row, from + row * from_size, to + row * size));
    return wm_data_from_values(data->engine, to, size, data->count, converted);
}

static wm_status set_layout(wm_data *array, const wm__buffer *layout) {
    return wm__allocated(wm__append(&array->type.fields, layout->data, layout->size));
}

static wm_status follow_plan(wm_data *data, const wm__conversion *plan, const wm__buffer *to,
                             size_t size, wm_data **converted) {
    if (plan->changes_nothing && size == data->type.value_bytes) {
        data->references++;
        *converted = data;
        return WM_OK;
    }
    char *from_values = calloc(data->count + 1, data->type.value_bytes + 1);
    char *to_values = calloc(data->count + 1, size + 1);
    const wm_status status = convert_all(data, plan, size, from_values, to_values, converted);
    free(from_values);
    free(to_values);
    return status == WM_OK ? set_layout(*converted, to) : status;
}

// `*converted` may be set even after a failure.
static wm_status convert(wm_data *data, const wm__buffer *from, const wm__buffer *to, size_t size,
                         wm_data **converted) {
    wm__conversion plan;
    wm_status status = wm__plan_conversion(from, to, &plan);
    if (status == WM_OK)
        status = follow_plan(data, &plan, to, size, converted);
    wm__buffer_free(&plan.steps);
    return status;
}

wm_status wm__fit_array(wm_data **array, const wm__pair_type *type) {
    wm__buffer to = {0};
    wm_data *converted = NULL;
    wm_status status = wm__add_fields_of_type(&type->value, &to);
    if (status == WM_OK)
        status = convert(*array, &(*array)->type.fields, &to, type->value_bytes, &converted);
    wm__buffer_free(&to);
    wm_data_destroy(status == WM_OK ? *array : converted);
    if (status == WM_OK)
        *array = converted;
    return status;
}

wm_status wm__check_has_field(const wm_data *data, wm_value_field wanted) {
    const wm__pair_type *type = &data->type;
    wm__buffer declared = {0};
    const wm__buffer *layout = type->value.name.size ? &declared : &type->fields;
    wm_status status =
        type->value.name.size ? wm__add_fields_of_type(&type->value, &declared) : WM_OK;
    if (status == WM_OK && layout->size && wanted.bytes > 1)
        status = wm__find_field(layout, wanted);
    wm__buffer_free(&declared);
    return status == WM_EARGUMENT ? wm__fail(status, "%s %s", data->name, wm_last_error()) : status;
}

// `from` is empty for an array whose type is not known.
static wm_status convert_to_fields(wm_data *data, const wm__buffer *from,
                                   const wm_value_field *fields, size_t nfields, size_t size,
                                   wm__buffer *to, wm_data **converted) {
    const bool is_known = from->size || data->type.value.name.size;
    wm_value_field repeated;
    if (!size && nfields == 1 && fields->bytes) {
        repeated = (wm_value_field){fields->kind, fields->bytes, 0,
                                    is_known ? (uint32_t)WM__LENGTH(*from, wm_value_field)
                                             : data->type.value_bytes / fields->bytes};
        fields = &repeated;
        size = (size_t)repeated.bytes * repeated.count;
    }
    WM__TRY(wm__add_fields(fields, nfields, size, to));
    if (is_known)
        return convert(data, from, to, size, converted);
    if (size != data->type.value_bytes)
        return wm__fail(WM_EARGUMENT, "%s has values of %u bytes, not of %zu; give both one type",
                        data->name, data->type.value_bytes, size);
    WM__TRY(set_layout(data, to));
    return convert(data, to, to, size, converted);
}

wm_status wm_data_convert(wm_data *data, const wm_value_field *fields, size_t nfields, size_t size,
                          wm_data **converted) {
    const wm__pair_type *type = &data->type;
    wm__buffer declared = {0}, to = {0};
    *converted = NULL;
    if (data->engine->main || wm__has_journal(data->flow))
        return wm__fail(WM_EARGUMENT, "a flow on several ranks, or with a checkpoint, cannot "
                                      "convert data; use a step");
    WM__TRY(wm__check_has_values(data));
    wm_status status =
        type->value.name.size ? wm__add_fields_of_type(&type->value, &declared) : WM_OK;
    if (status == WM_OK)
        status = convert_to_fields(data, type->value.name.size ? &declared : &type->fields, fields,
                                   nfields, size, &to, converted);
    wm__buffer_free(&declared);
    wm__buffer_free(&to);
    if (status == WM_OK)
        return WM_OK;
    wm_data_destroy(*converted);
    *converted = NULL;
    return status == WM_EARGUMENT && type->value.name.size
               ? wm__fail(status, "%s holds values of %s, and %s", data->name,
                          type->value.name.data, wm_last_error())
               : status;
}
