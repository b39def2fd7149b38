#include "format/arrow/from_json.h"

#include "base/common.h"
#include "format/arrow/nodes.h"
#include "format/arrow/scalars.h"

static const char misfit[] = "the value does not fit the column's type";

// 0 for a field with no offsets.
static size_t offset_bytes(const wm__field *field) {
    if (field->type.storage == WM__BY_VIEWS || field->shape == WM__LIST_VIEW_FIELD)
        return sizeof(int32_t);
    return field->type.storage == WM__BY_OFFSETS || field->shape == WM__LIST_FIELD ||
                   field->shape == WM__MAP_FIELD
               ? field->type.width
               : 0;
}

static void add_zeros(wm__buffer *buffer, size_t size) {
    char *room = wm__reserve(buffer, size);
    if (!room)
        return;
    memset(room, 0, size);
    wm__resize(buffer, buffer->size + size);
}

wm_status wm__begin_array(const wm__field *field, ArrowArray *array) {
    const int buffers =
        field->type.storage == WM__ALL_NULL ? 0 : 1 + !field->shape + !!offset_bytes(field);
    WM__TRY(wm__make_arrow_array(buffers, WM__SIZE(field->children), array));
    add_zeros(wm__buffers_of(array), offset_bytes(field));
    for (int64_t i = 0; i < array->n_children; i++)
        WM__TRY(wm__begin_array(field->children.items + i, array->children[i]));
    return WM_OK;
}

wm_status wm__finish_array(ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        WM__TRY(wm__finish_array(array->children[i]));
    return wm__finish_arrow_array(array, array->length);
}

static void add_bit(wm__buffer *bits, int64_t index, bool is_set) {
    if (index % 8 == 0)
        wm__append(bits, "", 1);
    if (!bits->failed)
        ((uint8_t *)bits->data)[index / 8] |= (uint8_t)(is_set << index % 8);
}

static void end_value(wm__json_builder *builder, const wm__field *field, ArrowArray *array,
                      bool is_present) {
    if (offset_bytes(field)) {
        const uint64_t end =
            field->shape ? (uint64_t)array->children[0]->length : wm__buffers_of(array)[1].size;
        wm__require(&builder->in, end <= INT32_MAX, "the column is over Arrow's limit of 2 GiB");
        wm__append(wm__buffers_of(array), &end, offset_bytes(field));
    }
    add_bit(wm__mask_of(array), array->length++, is_present);
    array->null_count += !is_present;
}

static void add_null(wm__json_builder *builder, const wm__field *field, ArrowArray *array) {
    if (field->type.storage == WM__IN_BITS)
        add_bit(wm__buffers_of(array), array->length, false);
    else if (field->type.storage == WM__IN_A_ROW)
        add_zeros(wm__buffers_of(array), field->type.width);
    for (int64_t i = 0; field->shape == WM__STRUCT_FIELD && i < array->n_children; i++)
        add_null(builder, field->children.items + i, array->children[i]);
    for (uint32_t i = 0; field->shape == WM__FIXED_LIST_FIELD && i < field->type.width; i++)
        add_null(builder, field->children.items, array->children[0]);
    end_value(builder, field, array, false);
}

static void add_text(wm__json_builder *builder, const wm__field *field, ArrowArray *array) {
    const bool is_fixed = field->type.storage == WM__IN_A_ROW;
    wm__buffer *bytes = wm__buffers_of(array) + !is_fixed;
    const size_t start = bytes->size;
    if (field->takes_any && wm__peek_json(&builder->in) != '"') {
        const wm__slice json = wm__take_json_value(&builder->in);
        wm__append(bytes, json.data, json.size);
    } else {
        wm__take_json_text(&builder->in, bytes);
    }
    if (field->type.is_binary && bytes->size > start) {
        char *text = bytes->data + start;
        wm__resize(bytes, start + wm__unescape_binary(text, bytes->size - start, text));
    }
    wm__require(&builder->in, !is_fixed || bytes->size - start == field->type.width, misfit);
}

static void add_scalar(wm__json_builder *builder, const wm__field *field, ArrowArray *array) {
    const wm__arrow_type *type = &field->type;
    char value[WM__MOST_SCALAR_BYTES] = "";
    wm__slice text;
    if (wm__is_moment(type)) {
        wm__resize(&builder->text, 0);
        wm__take_json_text(&builder->in, &builder->text);
        text = (wm__slice){builder->text.data, builder->text.size};
    } else {
        text = wm__take_json_scalar(&builder->in);
    }
    wm__require(&builder->in, type->storage != WM__ALL_NULL && wm__parse_scalar(type, text, value),
                misfit);
    if (type->storage == WM__IN_BITS)
        add_bit(wm__buffers_of(array), array->length, *value);
    else
        wm__append(wm__buffers_of(array), value, type->width);
}

static void add_members(wm__json_builder *builder, const wm__field *field, ArrowArray *array) {
    size_t count = 0;
    for (size_t next = 0; wm__next_json_item(&builder->in, '}', count); count++, next++) {
        wm__take_json_key(&builder->in, &builder->text);
        const wm__field *child = wm__find_child(field, &builder->text, next);
        if (!wm__require(&builder->in, child, "it has a member that no column is for"))
            return;
        next = (size_t)(child - field->children.items);
        if (wm__require(&builder->in, array->children[next]->length == array->length,
                        "it has the same key twice"))
            wm__add_json(builder, child, array->children[next]);
    }
    for (int64_t i = 0; count < (size_t)array->n_children && i < array->n_children; i++)
        if (array->children[i]->length == array->length)
            add_null(builder, field->children.items + i, array->children[i]);
}

// A key that is no text is the JSON inside one.
static void add_key(wm__json_builder *builder, const wm__field *key, ArrowArray *array) {
    wm__json_cursor ahead = builder->in;
    if (key->type.kind == WM__TEXT_CELLS || wm__is_moment(&key->type)) {
        wm__add_json(builder, key, array);
        builder->in = builder->in.problem ? builder->in : ahead;
        wm__take_json_key(&builder->in, NULL);
        return;
    }
    wm__buffer text = {0};
    wm__take_json_key(&builder->in, &text);
    wm__json_builder inner = {
        .in = {wm__buffer_text(&text), wm__buffer_text(&text) + text.size, NULL}};
    wm__add_json(&inner, key, array);
    wm__require(&builder->in, !inner.in.problem && !wm__peek_json(&inner.in) && !array->null_count,
                misfit);
    wm__buffer_free(&inner.text);
    wm__buffer_free(&text);
}

static void add_items(wm__json_builder *builder, const wm__field *field, ArrowArray *array) {
    const bool is_map = field->shape == WM__MAP_FIELD;
    const wm__field *item = field->children.items;
    ArrowArray *items = array->children[0];
    size_t count = 0;
    for (; wm__next_json_item(&builder->in, is_map ? '}' : ']', count); count++) {
        if (!is_map) {
            wm__add_json(builder, item, items);
            continue;
        }
        add_key(builder, item->children.items, items->children[0]);
        wm__add_json(builder, item->children.items + 1, items->children[1]);
        end_value(builder, item, items, true);
    }
    wm__require(&builder->in, field->shape != WM__FIXED_LIST_FIELD || count == field->type.width,
                misfit);
}

void wm__add_json(wm__json_builder *builder, const wm__field *field, ArrowArray *array) {
    if (wm__peek_json(&builder->in) == 'n') {
        wm__take_json_scalar(&builder->in);
        add_null(builder, field, array);
    } else {
        (field->shape == WM__STRUCT_FIELD     ? add_members
         : field->shape != WM__PLAIN_FIELD    ? add_items
         : field->type.kind == WM__TEXT_CELLS ? add_text
                                              : add_scalar)(builder, field, array);
        end_value(builder, field, array, true);
    }
}
