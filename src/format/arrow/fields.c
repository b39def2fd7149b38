#include "format/arrow/fields.h"

#include "base/common.h"
#include "format/arrow/nodes.h"

enum { MOST_PLACES = 76, MOST_DEPTH = 64 };

// By how their formats start. A time of day or a duration is a number of seconds.
static const struct {
    const char *format;
    wm__arrow_type type;
} types[] = {
    {"n", {WM__SIGNED_CELLS, WM__ALL_NULL, 1, .scale = 0}},
    {"b", {WM__BOOL_CELLS, WM__IN_BITS, 1, .scale = 0}},
    {"c", {WM__SIGNED_CELLS, WM__IN_A_ROW, 1, .scale = 0}},
    {"C", {WM__UNSIGNED_CELLS, WM__IN_A_ROW, 1, .scale = 0}},
    {"s", {WM__SIGNED_CELLS, WM__IN_A_ROW, 2, .scale = 0}},
    {"S", {WM__UNSIGNED_CELLS, WM__IN_A_ROW, 2, .scale = 0}},
    {"i", {WM__SIGNED_CELLS, WM__IN_A_ROW, 4, .scale = 0}},
    {"I", {WM__UNSIGNED_CELLS, WM__IN_A_ROW, 4, .scale = 0}},
    {"l", {WM__SIGNED_CELLS, WM__IN_A_ROW, 8, .scale = 0}},
    {"L", {WM__UNSIGNED_CELLS, WM__IN_A_ROW, 8, .scale = 0}},
    {"e", {WM__FLOAT_CELLS, WM__IN_A_ROW, 2, .scale = 0}},
    {"f", {WM__FLOAT_CELLS, WM__IN_A_ROW, 4, .scale = 0}},
    {"g", {WM__FLOAT_CELLS, WM__IN_A_ROW, 8, .scale = 0}},
    {"u", {WM__TEXT_CELLS, WM__BY_OFFSETS, 4, .scale = 0}},
    {"U", {WM__TEXT_CELLS, WM__BY_OFFSETS, 8, .scale = 0}},
    {"z", {WM__TEXT_CELLS, WM__BY_OFFSETS, 4, .scale = 0}},
    {"Z", {WM__TEXT_CELLS, WM__BY_OFFSETS, 8, .scale = 0}},
    {"vu", {WM__TEXT_CELLS, WM__BY_VIEWS, 16, .scale = 0}},
    {"vz", {WM__TEXT_CELLS, WM__BY_VIEWS, 16, .scale = 0}},
    {"tdD", {WM__DATE_CELLS, WM__IN_A_ROW, 4, .scale = 0}},
    {"tdm", {WM__DATE_CELLS, WM__IN_A_ROW, 8, .scale = 3}},
    {"tts", {WM__SIGNED_CELLS, WM__IN_A_ROW, 4, .scale = 0}},
    {"ttm", {WM__SIGNED_CELLS, WM__IN_A_ROW, 4, .scale = 0}},
    {"tt", {WM__SIGNED_CELLS, WM__IN_A_ROW, 8, .scale = 0}},
    {"tD", {WM__SIGNED_CELLS, WM__IN_A_ROW, 8, .scale = 0}},
    {"ts", {WM__LOCAL_CELLS, WM__IN_A_ROW, 8, .scale = 0}},
};
static const wm__arrow_type unreadable = {WM__OTHER_CELLS, .storage = WM__ALL_NULL};

static const struct {
    const char *format;
    wm__field_shape shape;
    uint32_t width;
} shapes[] = {{"+s", WM__STRUCT_FIELD, 0},     {"+l", WM__LIST_FIELD, 4},
              {"+L", WM__LIST_FIELD, 8},       {"+vl", WM__LIST_VIEW_FIELD, 4},
              {"+vL", WM__LIST_VIEW_FIELD, 8}, {"+w:", WM__FIXED_LIST_FIELD, 0},
              {"+m", WM__MAP_FIELD, 4}};

// From "precision,scale" and perhaps ",bits".
static wm__arrow_type decimal_type(const char *format) {
    char *rest;
    const long precision = strtol(format, &rest, 10);
    const long scale = *rest == ',' ? strtol(rest + 1, &rest, 10) : -1;
    const long bits = *rest == ',' ? strtol(rest + 1, NULL, 10) : 128;
    return scale < 0 || scale > MOST_PLACES || bits < 32 || bits > 256 || bits & (bits - 1)
               ? unreadable
               : (wm__arrow_type){WM__SIGNED_CELLS, WM__IN_A_ROW, bits / 8, scale,
                                  precision,        false};
}

static wm__arrow_type type_of(const char *format) {
    static const char units[] = "smun";
    if (wm__take_prefix(&format, "d:"))
        return decimal_type(format);
    if (wm__take_prefix(&format, "w:"))
        return (wm__arrow_type){WM__TEXT_CELLS, WM__IN_A_ROW, strtoul(format, NULL, 10),
                                .is_binary = true};
    for (size_t i = 0; i < WM__COUNT(types); i++) {
        if (!wm__starts_with(format, types[i].format))
            continue;
        wm__arrow_type type = types[i].type;
        type.is_binary = type.kind == WM__TEXT_CELLS && strpbrk(format, "zZ");
        if (*format != 't' || type.kind == WM__DATE_CELLS)
            return type;
        const char *unit = format[2] ? strchr(units, format[2]) : NULL;
        if (!unit)
            break;
        type.scale = 3 * (uint32_t)(unit - units);
        // With any zone, it counts from 1970 in UTC.
        if (type.kind == WM__LOCAL_CELLS && format[3] && format[4])
            type.kind = WM__UTC_CELLS;
        return type;
    }
    return unreadable;
}

wm_status wm__set_format(wm__field *field, const char *format) {
    char *copy = strdup(format);
    WM__TRY(wm__allocated(copy));
    free(field->format);
    field->format = copy;
    field->shape = WM__PLAIN_FIELD;
    field->type = type_of(copy);
    for (size_t i = 0; i < WM__COUNT(shapes); i++) {
        const char *rest = copy;
        if (!wm__take_prefix(&rest, shapes[i].format))
            continue;
        field->shape = shapes[i].shape;
        field->type = (wm__arrow_type){WM__JSON_CELLS, WM__IN_CHILDREN,
                                       .width = *rest ? strtoul(rest, NULL, 10) : shapes[i].width};
    }
    return WM_OK;
}

wm_status wm__make_field(const char *name, const char *format, wm__field *field) {
    field->name_bytes = strlen(name);
    field->name = strdup(name);
    WM__TRY(wm__allocated(field->name));
    return wm__set_format(field, format);
}

void wm__field_free(wm__field *field) {
    WM__FOR (child, field->children)
        wm__field_free(child);
    wm__buffer_free(&field->children.buffer);
    wm__buffer_free(&field->metadata);
    free(field->name);
    free(field->format);
    *field = (wm__field){0};
}

wm_status wm__add_child(wm__field *parent, const char *name, const char *format) {
    WM__TRY(wm__allocated(WM__PUSH(parent->children, {0})));
    return wm__make_field(name, format, WM__LAST(parent->children));
}

// A count of pairs, and then each key and each value after its size.
static size_t measure_metadata(const char *metadata) {
    int32_t pairs, bytes;
    size_t size = sizeof pairs;
    memcpy(&pairs, metadata, sizeof pairs);
    for (int64_t i = 0; i < 2 * (int64_t)pairs; i++) {
        memcpy(&bytes, metadata + size, sizeof bytes);
        size += sizeof bytes + (size_t)bytes;
    }
    return size;
}

static bool has_its_children(const wm__field *field) {
    if (field->shape == WM__PLAIN_FIELD || field->shape == WM__STRUCT_FIELD)
        return true;
    const wm__field *child = field->children.items;
    return WM__SIZE(field->children) == 1 &&
           (field->shape != WM__MAP_FIELD ||
            (child->shape == WM__STRUCT_FIELD && WM__SIZE(child->children) == 2));
}

static wm_status import(const ArrowSchema *given, unsigned depth, wm__field *field) {
    const ArrowSchema *values = given->dictionary ? given->dictionary : given;
    WM__TRY(wm__make_field(given->name ? given->name : "", values->format, field));
    if (given->metadata && depth)
        wm__append(&field->metadata, given->metadata, measure_metadata(given->metadata));
    for (int64_t i = 0; field->shape && depth < MOST_DEPTH && i < values->n_children; i++) {
        WM__TRY(wm__allocated(WM__PUSH(field->children, {0})));
        WM__TRY(import(values->children[i], depth + 1, WM__LAST(field->children)));
    }
    const bool has_index = *given->format && strchr("cCsSiIlL", *given->format);
    if (given->dictionary && has_index && !values->dictionary) {
        field->index = type_of(given->format);
    } else if (given->dictionary) {
        field->shape = WM__PLAIN_FIELD;
        field->type = unreadable;
    }
    if (field->shape && (depth == MOST_DEPTH || !has_its_children(field))) {
        field->shape = WM__PLAIN_FIELD;
        field->type = unreadable;
    }
    return wm__buffer_status(&field->metadata);
}

wm_status wm__import_field(const ArrowSchema *given, wm__field *field) {
    return import(given, 0, field);
}

wm_status wm__copy_field_tree(const wm__field *from, wm__field *field) {
    WM__TRY(wm__make_field(from->name, from->format, field));
    field->shape = from->shape;
    field->type = from->type;
    field->index = from->index;
    WM__FOR (child, from->children) {
        WM__TRY(wm__allocated(WM__PUSH(field->children, {0})));
        WM__TRY(wm__copy_field_tree(child, WM__LAST(field->children)));
    }
    return wm__allocated(!from->metadata.size ||
                         wm__append(&field->metadata, from->metadata.data, from->metadata.size));
}

wm__field *wm__find_child(const wm__field *parent, const wm__buffer *name, size_t expected) {
    const size_t count = WM__SIZE(parent->children);
    for (size_t tried = 0, at = expected; tried < count; tried++, at++) {
        at = at < count ? at : 0;
        wm__field *child = parent->children.items + at;
        if (child->name_bytes == name->size &&
            memcmp(child->name, wm__buffer_text(name), name->size) == 0)
            return child;
    }
    return NULL;
}

// How texts and lists are laid out makes no difference to their values.
static const char *usual_format(const wm__field *field) {
    if (field->type.kind == WM__TEXT_CELLS && field->type.storage != WM__IN_A_ROW)
        return field->type.is_binary ? "z" : "u";
    return field->shape == WM__LIST_FIELD || field->shape == WM__LIST_VIEW_FIELD ? "+l"
                                                                                 : field->format;
}

bool wm__are_alike(const wm__field *a, const wm__field *b) {
    bool are_alike = strcmp(usual_format(a), usual_format(b)) == 0 &&
                     WM__SIZE(a->children) == WM__SIZE(b->children);
    for (size_t i = 0; are_alike && i < WM__SIZE(a->children); i++) {
        const wm__field *x = a->children.items + i, *y = b->children.items + i;
        are_alike =
            (a->shape != WM__STRUCT_FIELD || strcmp(x->name, y->name) == 0) && wm__are_alike(x, y);
    }
    return are_alike;
}

const wm__field *wm__find_unreadable(const wm__field *field) {
    WM__FOR (child, field->children)
        if (wm__find_unreadable(child))
            return child;
    return field->type.kind == WM__OTHER_CELLS ? field : NULL;
}

static wm_status export(const wm__field *field, ArrowSchema *schema) {
    const bool keeps_layout =
        field->type.storage != WM__BY_VIEWS && field->shape != WM__LIST_VIEW_FIELD;
    WM__TRY(wm__make_arrow_field(keeps_layout ? field->format : usual_format(field), field->name,
                                 &field->metadata, WM__SIZE(field->children), schema));
    for (int64_t i = 0; i < schema->n_children; i++)
        WM__TRY(export(field->children.items + i, schema->children[i]));
    if (field->shape == WM__MAP_FIELD) {
        schema->children[0]->flags = 0;
        schema->children[0]->children[0]->flags = 0;
    }
    return WM_OK;
}

wm_status wm__export_field(const wm__field *field, ArrowSchema *schema) {
    const wm_status status = export(field, schema);
    if (status != WM_OK && schema->release)
        schema->release(schema);
    schema->flags = 0;
    return status;
}
