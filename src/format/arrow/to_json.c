#include "format/arrow/to_json.h"

#include "base/common.h"
#include "format/arrow/cells.h"
#include "format/arrow/scalars.h"
#include "format/json_values.h"

typedef struct {
    uint64_t first, end;
} items;

static bool is_whole(const wm__field *field, const ArrowArray *array) {
    const int buffers = field->shape == WM__LIST_VIEW_FIELD                               ? 3
                        : field->shape == WM__LIST_FIELD || field->shape == WM__MAP_FIELD ? 2
                                                                                          : 0;
    return wm__has_buffers(array, field->type.storage) && array->n_buffers >= buffers &&
           (uint64_t)array->n_children >= WM__SIZE(field->children);
}

// Moves to where the row's value lies: its place in the buffers, perhaps of a dictionary. False for
// a null.
static bool locate(const wm__field *field, const ArrowArray **array, uint64_t *at,
                   bool *is_broken) {
    for (bool is_index = field->index.width;; is_index = false) {
        const ArrowArray *own = *array;
        if (!own || *at >= (uint64_t)own->length ||
            !(is_index ? wm__has_buffers(own, WM__IN_A_ROW) : is_whole(field, own))) {
            *is_broken = true;
            return false;
        }
        *at += (uint64_t)own->offset;
        if (field->type.storage == WM__ALL_NULL ||
            (wm__may_have_nulls(own) && !wm__bit_at(own->buffers[0], *at)))
            return false;
        if (!is_index)
            return true;
        *at = wm__integer_at(own->buffers[1], &field->index, *at);
        *array = own->dictionary;
    }
}

static items items_at(const wm__field *field, const ArrowArray *array, uint64_t at) {
    if (field->shape == WM__FIXED_LIST_FIELD)
        return (items){at * field->type.width, (at + 1) * field->type.width};
    const uint64_t first = wm__integer_at(array->buffers[1], &field->type, at);
    return (items){first, field->shape == WM__LIST_VIEW_FIELD
                              ? first + wm__integer_at(array->buffers[2], &field->type, at)
                              : wm__integer_at(array->buffers[1], &field->type, at + 1)};
}

static void put(wm__json_printer *out, char byte) {
    wm__append(&out->text, &byte, 1);
}

static void put_string(wm__json_printer *out, const wm__field *field, wm__slice text,
                       bool is_binary) {
    if (!wm__put_json_string(&out->text, text, is_binary))
        out->not_utf8 = field;
}

static void print_plain(wm__json_printer *out, const wm__field *field, const ArrowArray *array,
                        uint64_t at) {
    const wm__arrow_type *type = &field->type;
    char text[WM__SCALAR_TEXT_BYTES + 2] = "\"";
    uint64_t size;
    const char *value = wm__value_bytes_at(array, type, at, &size, &out->is_broken);
    if (type->kind == WM__TEXT_CELLS) {
        put_string(out, field, (wm__slice){value, size}, type->is_binary);
        return;
    }
    char *end = wm__print_scalar(type, value, text + wm__is_moment(type));
    if (wm__is_moment(type))
        *end++ = '"';
    wm__append(&out->text, text, (size_t)(end - text));
}

static void print_struct(wm__json_printer *out, const wm__field *field, const ArrowArray *array,
                         uint64_t at) {
    put(out, '{');
    for (size_t i = 0; i < WM__SIZE(field->children); i++) {
        const wm__field *child = field->children.items + i;
        if (i)
            put(out, ',');
        put_string(out, child, (wm__slice){child->name, child->name_bytes}, false);
        put(out, ':');
        wm__print_json(out, child, array->children[i], at);
    }
    put(out, '}');
}

static void print_entry(wm__json_printer *out, const wm__field *field, const ArrowArray *array,
                        uint64_t at) {
    const wm__field *key = field->children.items;
    const bool is_text = key->type.kind == WM__TEXT_CELLS || wm__is_moment(&key->type);
    wm__json_printer printed = {0};
    if (!locate(field, &array, &at, &out->is_broken)) {
        out->is_broken = true;
        return;
    }
    wm__print_json(is_text ? out : &printed, key, array->children[0], at);
    if (!is_text) {
        put_string(out, key, (wm__slice){wm__buffer_text(&printed.text), printed.text.size}, false);
        out->is_broken |= printed.is_broken;
        out->not_utf8 = printed.not_utf8 ? printed.not_utf8 : out->not_utf8;
        out->text.failed |= printed.text.failed;
        wm__buffer_free(&printed.text);
    }
    put(out, ':');
    wm__print_json(out, key + 1, array->children[1], at);
}

static void print_items(wm__json_printer *out, const wm__field *field, const ArrowArray *array,
                        uint64_t at) {
    const bool is_map = field->shape == WM__MAP_FIELD;
    const items all = items_at(field, array, at);
    out->is_broken |= all.end < all.first;
    put(out, is_map ? '{' : '[');
    for (uint64_t item = all.first; item < all.end && !out->is_broken; item++) {
        if (item > all.first)
            put(out, ',');
        (is_map ? print_entry : wm__print_json)(out, field->children.items, array->children[0],
                                                item);
    }
    put(out, is_map ? '}' : ']');
}

void wm__print_json(wm__json_printer *out, const wm__field *field, const ArrowArray *array,
                    uint64_t row) {
    if (!locate(field, &array, &row, &out->is_broken))
        wm__append(&out->text, "null", strlen("null"));
    else if (field->shape == WM__PLAIN_FIELD)
        print_plain(out, field, array, row);
    else
        (field->shape == WM__STRUCT_FIELD ? print_struct : print_items)(out, field, array, row);
}

// For `rows` values that follow each other in the buffers, from `at`.
static uint64_t estimate_located(const wm__field *field, const ArrowArray *array, uint64_t at,
                                 uint64_t rows) {
    const wm__arrow_type *type = &field->type;
    uint64_t bytes = 0;
    bool is_broken = false;
    if (field->shape == WM__STRUCT_FIELD) {
        for (size_t i = 0; i < WM__SIZE(field->children); i++)
            bytes += rows * (field->children.items[i].name_bytes + strlen("\"\":")) +
                     wm__estimate_json(field->children.items + i, array->children[i], at, rows);
    } else if (field->shape != WM__PLAIN_FIELD) {
        const items all = {items_at(field, array, at).first,
                           items_at(field, array, at + rows - 1).end};
        bytes = wm__estimate_json(field->children.items, array->children[0], all.first,
                                  all.end - all.first);
    } else if (type->storage == WM__BY_OFFSETS) {
        bytes = wm__integer_at(array->buffers[1], type, at + rows) -
                wm__integer_at(array->buffers[1], type, at);
    } else if (type->storage == WM__BY_VIEWS) {
        wm__value_bytes_at(array, type, at, &bytes, &is_broken);
    } else {
        bytes = 2 * rows * type->width;
    }
    return bytes;
}

// An array that is broken counts for little. Printing finds it out.
uint64_t wm__estimate_json(const wm__field *field, const ArrowArray *array, uint64_t first,
                           uint64_t rows) {
    enum { BYTES_AROUND_VALUE = 4 };
    if (!array || !rows || first > (uint64_t)array->length ||
        rows > (uint64_t)array->length - first)
        return 0;
    uint64_t bytes = BYTES_AROUND_VALUE * rows;
    bool is_broken = false;
    if (!field->index.width && field->type.storage != WM__BY_VIEWS &&
        field->shape != WM__LIST_VIEW_FIELD)
        return is_whole(field, array)
                   ? bytes + estimate_located(field, array, first + (uint64_t)array->offset, rows)
                   : 0;
    for (uint64_t row = first; row < first + rows; row++) {
        const ArrowArray *values = array;
        uint64_t at = row;
        bytes +=
            locate(field, &values, &at, &is_broken) ? estimate_located(field, values, at, 1) : 0;
    }
    return bytes;
}
