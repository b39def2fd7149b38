#include "format/arrow/schema.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PLACES = 38, MOST_NAME_BYTES = 16 << 20 };

// By how their formats start. A time of day or a duration is a number of seconds.
static const struct {
    const char *format;
    wm__arrow_type type;
} types[] = {
    {"n", {WM__SIGNED_CELLS, WM__ALL_NULL, 1, 0}},
    {"b", {WM__BOOL_CELLS, WM__IN_BITS, 1, 0}},
    {"c", {WM__SIGNED_CELLS, WM__IN_A_ROW, 1, 0}},
    {"C", {WM__UNSIGNED_CELLS, WM__IN_A_ROW, 1, 0}},
    {"s", {WM__SIGNED_CELLS, WM__IN_A_ROW, 2, 0}},
    {"S", {WM__UNSIGNED_CELLS, WM__IN_A_ROW, 2, 0}},
    {"i", {WM__SIGNED_CELLS, WM__IN_A_ROW, 4, 0}},
    {"I", {WM__UNSIGNED_CELLS, WM__IN_A_ROW, 4, 0}},
    {"l", {WM__SIGNED_CELLS, WM__IN_A_ROW, 8, 0}},
    {"L", {WM__UNSIGNED_CELLS, WM__IN_A_ROW, 8, 0}},
    {"f", {WM__FLOAT_CELLS, WM__IN_A_ROW, 4, 0}},
    {"g", {WM__FLOAT_CELLS, WM__IN_A_ROW, 8, 0}},
    {"u", {WM__TEXT_CELLS, WM__BY_OFFSETS, 4, 0}},
    {"U", {WM__TEXT_CELLS, WM__BY_OFFSETS, 8, 0}},
    {"z", {WM__TEXT_CELLS, WM__BY_OFFSETS, 4, 0}},
    {"Z", {WM__TEXT_CELLS, WM__BY_OFFSETS, 8, 0}},
    {"vu", {WM__TEXT_CELLS, WM__BY_VIEWS, 16, 0}},
    {"vz", {WM__TEXT_CELLS, WM__BY_VIEWS, 16, 0}},
    {"tdD", {WM__DATE_CELLS, WM__IN_A_ROW, 4, 0}},
    {"tdm", {WM__DATE_CELLS, WM__IN_A_ROW, 8, 3}},
    {"tts", {WM__SIGNED_CELLS, WM__IN_A_ROW, 4, 0}},
    {"ttm", {WM__SIGNED_CELLS, WM__IN_A_ROW, 4, 0}},
    {"tt", {WM__SIGNED_CELLS, WM__IN_A_ROW, 8, 0}},
    {"tD", {WM__SIGNED_CELLS, WM__IN_A_ROW, 8, 0}},
    {"ts", {WM__LOCAL_CELLS, WM__IN_A_ROW, 8, 0}},
};
static const wm__arrow_type unreadable = {WM__OTHER_CELLS, WM__ALL_NULL, 0, 0};

// "d:precision,scale" and perhaps ",bits".
static wm__arrow_type decimal_type(const char *format) {
    char *rest = strchr(format, ',');
    const long scale = rest ? strtol(rest + 1, &rest, 10) : -1;
    const long bits = rest && *rest == ',' ? strtol(rest + 1, NULL, 10) : 128;
    return scale < 0 || scale > MOST_PLACES || (bits != 32 && bits != 64 && bits != 128)
               ? unreadable
               : (wm__arrow_type){WM__SIGNED_CELLS, WM__IN_A_ROW, bits / 8, scale};
}

static wm__arrow_type type_of(const char *format) {
    static const char units[] = "smun";
    if (wm__starts_with(format, "d:"))
        return decimal_type(format);
    if (wm__starts_with(format, "w:"))
        return (wm__arrow_type){WM__TEXT_CELLS, WM__IN_A_ROW, strtoul(format + 2, NULL, 10), 0};
    for (size_t i = 0; i < WM__COUNT(types); i++) {
        if (!wm__starts_with(format, types[i].format))
            continue;
        wm__arrow_type type = types[i].type;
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

static wm__arrow_column with_type(wm__arrow_column column, const ArrowSchema *field) {
    column.type = type_of((field->dictionary ? field->dictionary : field)->format);
    if (!field->dictionary)
        return column;
    if (field->dictionary->dictionary || !*field->format || !strchr("cCsSiIlL", *field->format))
        column.type = unreadable;
    else
        column.index = type_of(field->format);
    return column;
}

// `path` is the field's name so far.
static wm_status add_field(const ArrowSchema *field, wm__arrow_column column, wm__buffer *path,
                           const char *table, wm__arrow_schema *schema) {
    const size_t before = path->size;
    const bool is_struct = strcmp(field->format, "+s") == 0;
    if (column.depth || !is_struct)
        wm__appendf(path, "%s%s", column.depth > 1 ? "." : "", field->name ? field->name : "");
    WM__TRY(wm__buffer_status(path));
    if (is_struct && column.depth < WM__MOST_ARROW_DEPTH) {
        for (uint32_t *child = &column.path[column.depth++]; *child < field->n_children; ++*child)
            WM__TRY(add_field(field->children[*child], column, path, table, schema));
    } else if (WM__LENGTH(schema->columns, wm__arrow_column) == WM__MOST_ARROW_COLUMNS ||
               schema->names.size + path->size > MOST_NAME_BYTES) {
        return wm__fail(
            WM_EINPUT,
            "%s has over %d columns, or 16 MiB of names; select those that the job reads", table,
            WM__MOST_ARROW_COLUMNS);
    } else {
        column = with_type(column, field);
        column.name = (wm__span){(uint32_t)schema->names.size, (uint32_t)path->size};
        wm__append(&schema->names, path->data, path->size);
        wm__append(&schema->columns, &column, sizeof column);
    }
    wm__resize(path, before);
    return wm__allocated(!schema->names.failed && !schema->columns.failed);
}

wm_status wm__read_arrow_schema(const ArrowSchema *given, const char *name,
                                wm__arrow_schema *schema) {
    wm__buffer path = {0};
    const wm_status status = add_field(given, (wm__arrow_column){0}, &path, name, schema);
    wm__buffer_free(&path);
    return status;
}

void wm__arrow_schema_free(wm__arrow_schema *schema) {
    wm__buffer_free(&schema->columns);
    wm__buffer_free(&schema->names);
}
