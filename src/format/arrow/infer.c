#include "format/arrow/infer.h"

#include "base/common.h"
#include "format/arrow/from_json.h"
#include "format/arrow/scalars.h"

enum {
    BOOLEAN = 1 << 0,
    INTEGER = 1 << 1,
    NEGATIVE = 1 << 2,
    OVER_SIGNED = 1 << 3, // Only a uint64_t holds it.
    OVER_DOUBLE = 1 << 4,
    REAL = 1 << 5,
    TEXT = 1 << 6, // Or whatever else only a text can hold.
    LIST = 1 << 7,
    OBJECT = 1 << 8,
    MISFIT = 1 << 9, // For the hint.
};
// An object with more keys is a table of its own.
enum { MOST_INNER_KEYS = 1000, MOST_DEPTH = 32 };

static const wm__arrow_type signed_type = {WM__SIGNED_CELLS, WM__IN_A_ROW, .width = 8},
                            unsigned_type = {WM__UNSIGNED_CELLS, WM__IN_A_ROW, .width = 8},
                            double_type = {WM__FLOAT_CELLS, WM__IN_A_ROW, .width = 8};

// Most are too short to need parsing.
static bool fits_double(wm__slice text) {
    const bool is_short = text.size <= 18 && strspn(text.data, "-.0123456789") >= text.size;
    return is_short || wm__parse_scalar(&double_type, text, (char *)&(double){0});
}

static uint32_t kind_of_scalar(wm__slice text) {
    const int64_t most_exact = (int64_t)1 << 53;
    int64_t number;
    if (!text.size || *text.data == 'n')
        return 0;
    if (*text.data == '"')
        return TEXT;
    if (*text.data == 't' || *text.data == 'f')
        return BOOLEAN;
    if (wm__parse_scalar(&signed_type, text, (char *)&number))
        return INTEGER | (number < 0 ? NEGATIVE : 0) |
               (number > most_exact || number < -most_exact ? OVER_DOUBLE : 0);
    if (wm__parse_scalar(&unsigned_type, text, (char *)&number))
        return INTEGER | OVER_SIGNED | OVER_DOUBLE;
    return strspn(text.data, "-0123456789") < text.size && fits_double(text) ? REAL : TEXT;
}

static bool is_mixed(uint32_t seen) {
    return seen & TEXT || (seen & (LIST | OBJECT)) == (LIST | OBJECT);
}

// NULL in `*child` if the parent has too many.
static wm_status child_called(wm__field *parent, const wm__buffer *name, size_t expected,
                              size_t most, wm__field **child) {
    *child = wm__find_child(parent, name, expected);
    if (*child || WM__SIZE(parent->children) == most)
        return WM_OK;
    WM__TRY(wm__add_child(parent, wm__buffer_text(name), "n"));
    *child = WM__LAST(parent->children);
    return WM_OK;
}

typedef struct {
    wm__json_cursor *in;
    wm__buffer key;
} observer;

static wm_status observe(observer *self, wm__field *field, unsigned depth) {
    wm__json_cursor *in = self->in;
    const char first = wm__peek_json(in);
    if (first != '[' && first != '{') {
        field->seen |= kind_of_scalar(wm__take_json_scalar(in));
        return WM_OK;
    }
    field->seen |= depth == MOST_DEPTH ? TEXT : first == '[' ? LIST : OBJECT;
    if (is_mixed(field->seen)) {
        wm__take_json_value(in);
        return WM_OK;
    }
    for (size_t count = 0; wm__next_json_item(in, first == '[' ? ']' : '}', count); count++) {
        const wm__buffer item = {"item", .size = strlen("item")};
        wm__field *child;
        if (first == '{')
            wm__take_json_key(in, &self->key);
        WM__TRY(
            child_called(field, first == '{' ? &self->key : &item, count, MOST_INNER_KEYS, &child));
        field->seen |=
            child && child->name_bytes == (first == '{' ? self->key : item).size ? 0 : TEXT;
        if (child)
            WM__TRY(observe(self, child, depth + 1));
        else
            wm__take_json_value(in);
    }
    return WM_OK;
}

static wm_status try_hint(const wm__field *hint, wm__json_cursor value, wm__field *column) {
    wm__json_builder builder = {.in = value};
    ArrowArray array = {0};
    if (column->seen & MISFIT)
        return WM_OK;
    // The usual value needs no array to tell.
    if (!hint->shape && hint->type.storage >= WM__BY_OFFSETS && wm__peek_json(&builder.in) == '"')
        return WM_OK;
    const wm_status status = wm__begin_array(hint, &array);
    if (status == WM_OK)
        wm__add_json(&builder, hint, &array);
    if (array.release)
        array.release(&array);
    wm__buffer_free(&builder.text);
    column->seen |= builder.in.problem ? MISFIT : 0;
    return status;
}

static wm_status refuse_width(void) {
    return wm__fail(
        WM_EJOB,
        "the rows have over %d different keys, which is the most columns; write --format jsonl",
        WM__MOST_ARROW_COLUMNS);
}

static wm_status observe_row(observer *self, const wm__field *hints, wm__field *seen) {
    for (size_t count = 0; wm__next_json_item(self->in, '}', count); count++) {
        wm__field *column;
        wm__take_json_key(self->in, &self->key);
        if (!wm__require(self->in, strlen(wm__buffer_text(&self->key)) == self->key.size,
                         "a key has a NUL"))
            break;
        WM__TRY(child_called(seen, &self->key, count, WM__MOST_ARROW_COLUMNS, &column));
        if (!column)
            return refuse_width();
        const wm__field *hint = hints ? wm__find_child(hints, &self->key, count) : NULL;
        WM__TRY(hint ? try_hint(hint, *self->in, column) : WM_OK);
        WM__TRY(observe(self, column, 1));
    }
    return wm__buffer_status(&self->key);
}

wm_status wm__observe_rows(wm__json_cursor *in, const wm__field *hints, wm__field *seen,
                           const char **row) {
    observer self = {.in = in};
    wm_status status = WM_OK;
    for (wm__peek_json(in); status == WM_OK && in->at != in->end; wm__peek_json(in)) {
        *row = in->at;
        status = observe_row(&self, hints, seen);
    }
    wm__buffer_free(&self.key);
    return status;
}

// ---- Merging ----

void wm__pack_seen(const wm__field *seen, wm__buffer *bytes) {
    const uint32_t facts[] = {seen->seen, (uint32_t)WM__SIZE(seen->children)};
    wm__append(bytes, facts, sizeof facts);
    WM__FOR (child, seen->children) {
        wm__append(bytes, child->name, child->name_bytes + 1);
        wm__pack_seen(child, bytes);
    }
}

static wm_status merge(const char **bytes, wm__field *seen, size_t most) {
    uint32_t facts[2];
    memcpy(facts, *bytes, sizeof facts);
    *bytes += sizeof facts;
    seen->seen |= facts[0];
    for (uint32_t i = 0; i < facts[1]; i++) {
        const wm__buffer name = {(char *)*bytes, .size = strlen(*bytes)};
        wm__field *child, dropped = {0};
        *bytes += name.size + 1;
        WM__TRY(child_called(seen, &name, i, most, &child));
        if (!child && most == WM__MOST_ARROW_COLUMNS)
            return refuse_width();
        seen->seen |= child ? 0 : TEXT;
        const wm_status status = merge(bytes, child ? child : &dropped, MOST_INNER_KEYS);
        wm__field_free(&dropped);
        WM__TRY(status);
    }
    return WM_OK;
}

wm_status wm__merge_seen(const char **bytes, wm__field *seen) {
    return merge(bytes, seen, WM__MOST_ARROW_COLUMNS);
}

// ---- Settling ----

static const char *format_for(const wm__field *field) {
    const uint32_t seen = field->seen & ~(uint32_t)MISFIT;
    if (seen == BOOLEAN)
        return "b";
    if (seen == LIST)
        return "+l";
    // Parquet has no struct without fields.
    if (seen == OBJECT && field->children.buffer.size)
        return "+s";
    if (!seen || seen & (BOOLEAN | TEXT | LIST | OBJECT))
        return "u";
    if (seen & REAL)
        return seen & OVER_DOUBLE ? "u" : "g";
    return !(seen & OVER_SIGNED) ? "l" : seen & NEGATIVE ? "u" : "L";
}

static wm_status settle(wm__field *field) {
    WM__TRY(wm__set_format(field, format_for(field)));
    field->takes_any = field->type.kind == WM__TEXT_CELLS;
    if (field->shape == WM__LIST_FIELD && !field->children.buffer.size)
        WM__TRY(wm__add_child(field, "item", "n"));
    WM__FOR (child, field->children) {
        if (field->shape)
            WM__TRY(settle(child));
        else
            wm__field_free(child);
    }
    if (!field->shape)
        wm__buffer_free(&field->children.buffer);
    return WM_OK;
}

wm_status wm__settle_types(wm__field *seen, const wm__field *hints) {
    WM__FOR (column, seen->children) {
        const wm__buffer name = {column->name, .size = column->name_bytes};
        const size_t index = (size_t)(column - seen->children.items);
        const wm__field *hint = hints ? wm__find_child(hints, &name, index) : NULL;
        if (hint && !(column->seen & MISFIT)) {
            wm__field_free(column);
            WM__TRY(wm__copy_field_tree(hint, column));
        } else {
            WM__TRY(settle(column));
        }
    }
    return WM_OK;
}
