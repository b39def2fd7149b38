#include "format/fields.h"

#include "base/common.h"
#include "format/leaves.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every integer");

typedef struct {
    wm_value_field from, to;
} step;

static bool is_known(wm_value_field field) {
    const uint32_t bytes = field.bytes;
    if (field.kind == 'i' || field.kind == 'u')
        return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
    return field.kind == 'f'   ? bytes == 4 || bytes == 8
           : field.kind == 'b' ? bytes == 1
                               : field.kind == 'S' && bytes > 0;
}

wm_status wm__add_fields(const wm_value_field *fields, size_t count, size_t value_bytes,
                         wm__buffer *layout) {
    for (const wm_value_field *each = fields; each < fields + count; each++) {
        if (!is_known(*each) || each->offset + (uint64_t)each->bytes * each->count > value_bytes)
            return wm__fail(WM_EARGUMENT,
                            "field %td is no type of C's, or lies outside a value of %zu bytes",
                            each - fields + 1, value_bytes);
        for (uint32_t i = 0; i < each->count; i++)
            wm__append(
                layout,
                &(wm_value_field){each->kind, each->bytes, each->offset + i * each->bytes, 1},
                sizeof *each);
    }
    return wm__buffer_status(layout);
}

wm_status wm__add_fields_of_type(const wm__type *of, wm__buffer *layout) {
    static const char kinds[] = {[WM__TEXT_CELLS] = 'S',
                                 [WM__BOOL_CELLS] = 'b',
                                 [WM__FLOAT_CELLS] = 'f',
                                 [WM__UNSIGNED_CELLS] = 'u',
                                 [WM__SIGNED_CELLS] = 'i'};
    wm__leaves type = {0};
    const wm_status status = wm__list_leaves(of, 64 * WM__MIB, &type);
    WM__EACH (const wm__leaf, leaf, type.leaves)
        wm__append(layout, &(wm_value_field){kinds[leaf->kind], leaf->width, leaf->offset, 1},
                   sizeof(wm_value_field));
    wm__buffer_free(&type.leaves);
    return status == WM_OK ? wm__buffer_status(layout) : status;
}

// ---- Planning ----

typedef struct {
    char text[32];
} type_name;

static type_name name_of(wm_value_field field) {
    type_name name;
    const char *kind = field.kind == 'f' ? "float" : field.kind == 'u' ? "uint" : "int";
    if (field.kind == 'S' || field.kind == 'b')
        snprintf(name.text, sizeof name.text, field.kind == 'b' ? "bool" : "S%u", field.bytes);
    else
        snprintf(name.text, sizeof name.text, "%s%u", kind, 8 * field.bytes);
    return name;
}

wm_status wm__find_field(const wm__buffer *layout, wm_value_field wanted) {
    WM__EACH (const wm_value_field, field, *layout)
        if (field->bytes == wanted.bytes && (field->kind == 'f') == (wanted.kind == 'f'))
            return WM_OK;
    return wm__fail(WM_EARGUMENT, "holds %s, not %s; give both one type",
                    name_of(*(const wm_value_field *)layout->data).text, name_of(wanted).text);
}

typedef struct {
    const wm_value_field *next, *end;
    uint32_t taken; // Of the next field's bytes.
} cursor;

static cursor cursor_in(const wm__buffer *layout) {
    return (cursor){(const wm_value_field *)layout->data,
                    (const wm_value_field *)wm__buffer_end(layout), 0};
}

static wm_value_field take(cursor *at, bool is_one_byte) {
    wm_value_field field = *at->next;
    if (is_one_byte)
        field = (wm_value_field){'S', 1, field.offset + at->taken, 1};
    at->taken += field.bytes;
    if (at->taken == at->next->bytes) {
        at->next++;
        at->taken = 0;
    }
    return field;
}

static bool holds_bytes(wm_value_field field) {
    return field.kind == 'S' || (field.bytes == 1 && field.kind != 'b');
}

// A char array and numbers of one byte stand for each other, byte by byte.
wm_status wm__plan_conversion(const wm__buffer *from, const wm__buffer *to, wm__conversion *plan) {
    cursor source = cursor_in(from), target = cursor_in(to);
    *plan = (wm__conversion){.changes_nothing = true};
    while (source.next != source.end && target.next != target.end) {
        const bool is_mixed = (source.next->kind == 'S') != (target.next->kind == 'S');
        if (is_mixed && !(holds_bytes(*source.next) && holds_bytes(*target.next)))
            return wm__fail(WM_EARGUMENT, "a field that is %s cannot become %s; give both one type",
                            name_of(*source.next).text, name_of(*target.next).text);
        const bool by_byte = is_mixed || source.taken || target.taken;
        const step next = {take(&source, by_byte), take(&target, by_byte)};
        plan->changes_nothing &= next.from.kind == next.to.kind &&
                                 next.from.bytes == next.to.bytes &&
                                 next.from.offset == next.to.offset;
        wm__append(&plan->steps, &next, sizeof next);
    }
    if (source.next != source.end || target.next != target.end)
        return wm__fail(WM_EARGUMENT,
                        "a value with %zu fields cannot become one with %zu; give both the same",
                        WM__LENGTH(*from, wm_value_field), WM__LENGTH(*to, wm_value_field));
    return wm__buffer_status(&plan->steps);
}

// ---- Converting ----

static long double load(wm_value_field field, const char *value) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } as = {0};
    const unsigned spare_bits = 64 - 8 * field.bytes;
    memcpy(&as, value + field.offset, field.bytes);
    if (field.kind == 'f')
        return field.bytes == 8 ? as.wide : as.narrow;
    return field.kind == 'i' ? (long double)((int64_t)(as.bits << spare_bits) >> spare_bits)
                             : (long double)as.bits;
}

// False if the number does not stay the same.
static bool store(wm_value_field field, long double number, char *value) {
    if (field.kind == 'f') {
        const double wide = (double)number;
        const float narrow = (float)number;
        memcpy(value + field.offset, field.bytes == 8 ? (const void *)&wide : &narrow, field.bytes);
        return isnan(number) || load(field, value) == number;
    }
    if (!(number >= -0x1p63L && number < (field.kind == 'b' ? 2 : 0x1p64L)))
        return false;
    const uint64_t bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    memcpy(value + field.offset, &bits, field.bytes);
    return load(field, value) == number;
}

wm_status wm__convert_value(const wm__conversion *plan, uint64_t row, const char *from, char *to) {
    WM__EACH (const step, each, plan->steps) {
        const char *text = from + each->from.offset;
        const bool is_text = each->from.kind == 'S';
        if (is_text)
            memcpy(to + each->to.offset, text, wm__min(each->from.bytes, each->to.bytes));
        if (is_text && strnlen(text, each->from.bytes) > each->to.bytes)
            return wm__fail(WM_EARGUMENT,
                            "a text of row %" PRIu64 " does not fit %u bytes; widen that", row,
                            each->to.bytes);
        if (!is_text && !store(each->to, load(each->from, from), to))
            return wm__fail(WM_EARGUMENT,
                            "row %" PRIu64 " has the %s %.19Lg, which would change as %s; give "
                            "both one type, or round it first",
                            row, name_of(each->from).text, load(each->from, from),
                            name_of(each->to).text);
    }
    return WM_OK;
}
