#include "format/leaves.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t size, alignment;
} extent;

static uint64_t take_number(const char **text) {
    char *end;
    const uint64_t number = strtoull(*text, &end, 10);
    *text = end;
    return number;
}

static wm__leaf take_plain_type(const char **text) {
    const bool is_unsigned = wm__take_prefix(text, "uint");
    if (is_unsigned || wm__take_prefix(text, "int")) {
        const uint32_t bits = take_number(text);
        wm__take_prefix(text, "_t");
        return (wm__leaf){is_unsigned ? WM__UNSIGNED_CELLS : WM__SIGNED_CELLS, .width = bits / 8};
    }
    return wm__take_prefix(text, "double")  ? (wm__leaf){WM__FLOAT_CELLS, .width = 8}
           : wm__take_prefix(text, "float") ? (wm__leaf){WM__FLOAT_CELLS, .width = 4}
           : wm__take_prefix(text, "bool")  ? (wm__leaf){WM__BOOL_CELLS, .width = 1}
           : wm__take_prefix(text, "char")  ? (wm__leaf){WM__TEXT_CELLS, 1, .is_char = true}
           : wm__take_prefix(text, "wm_bytes")
               ? (wm__leaf){WM__TEXT_CELLS, .width = 0}
               : (wm__take_prefix(text, "wm_none"), (wm__leaf){WM__OTHER_CELLS, .width = 1});
}

static wm_status take_type(const char **text, size_t most, wm__buffer *leaves, extent *whole);

// Adds the field to its struct. `own` is empty, and gains the leaves of one element.
static wm_status take_field(const char **text, size_t most, wm__buffer *own, wm__buffer *leaves,
                            extent *whole) {
    const bool is_char = strncmp(*text, "char", 4) == 0;
    uint64_t count = 1, last = 0;
    extent element;
    WM__TRY(take_type(text, most, own, &element));
    const uint32_t field = (wm__take_prefix(text, " f"), take_number(text)) - 1;
    for (; wm__take_prefix(text, "["); wm__take_prefix(text, "]"))
        count *= last = take_number(text);
    wm__take_prefix(text, "; ");
    if (is_char && last) {
        *(wm__leaf *)own->data = (wm__leaf){WM__TEXT_CELLS, .width = element.size = last};
        count /= last;
    }
    if (leaves->size + count * own->size > most * sizeof(wm__leaf))
        return wm__fail(WM_EARGUMENT,
                        "a key or value of over %zu numbers and texts cannot become columns; fetch "
                        "the values as an array",
                        most);
    const uint64_t start = wm__round_up(whole->size, element.alignment);
    for (uint64_t i = 0; i < count && own->size; i++) {
        WM__EACH (const wm__leaf, leaf, *own) {
            wm__leaf placed = *leaf;
            placed.offset += start + i * element.size;
            placed.field = field;
            wm__append(leaves, &placed, sizeof placed);
        }
    }
    *whole = (extent){start + count * element.size, wm__max(whole->alignment, element.alignment)};
    return wm__buffer_status(leaves);
}

static wm_status take_type(const char **text, size_t most, wm__buffer *leaves, extent *whole) {
    if (!wm__take_prefix(text, "struct { ")) {
        const wm__leaf leaf = take_plain_type(text);
        // A type with a wm_bytes is stored leaf after leaf, so its layout does not matter.
        *whole = (extent){leaf.width, wm__max(leaf.width, 1)};
        return wm__allocated(leaf.kind == WM__OTHER_CELLS ||
                             wm__append(leaves, &leaf, sizeof leaf));
    }
    wm_status status = WM_OK;
    for (*whole = (extent){0, 1}; status == WM_OK && **text && !wm__take_prefix(text, "}");) {
        wm__buffer own = {0};
        status = take_field(text, most, &own, leaves, whole);
        wm__buffer_free(&own);
    }
    whole->size = wm__round_up(whole->size, whole->alignment);
    return status;
}

wm_status wm__list_leaves(const char *spelling, size_t most, wm__leaves *type) {
    type->is_bytes = strcmp(spelling, "wm_bytes") == 0;
    type->has_bytes = strstr(spelling, "wm_bytes") != NULL;
    return take_type(&spelling, most, &type->leaves, &(extent){0});
}

static bool take_key_text(char invert, wm__leaf_cursor *key, wm__buffer *to) {
    for (; key->next != key->end; key->next++) {
        const char byte = *key->next ^ invert;
        if (!byte && ++key->next == key->end)
            return false;
        if (!byte && *key->next == invert) {
            key->next++;
            return true;
        }
        wm__append(to, &byte, 1);
    }
    return false;
}

bool wm__take_key_leaf(const wm__leaves *type, const wm__leaf *leaf, bool is_descending,
                       wm__leaf_cursor *key, wm__buffer *to) {
    const char invert = is_descending ? -1 : 0;
    if (type->is_bytes && !is_descending) {
        wm__append(to, key->next, key->end - key->next);
        return true;
    }
    if (leaf->kind == WM__TEXT_CELLS && !leaf->is_char)
        return take_key_text(invert, key, to);
    if (key->end - key->next < leaf->width)
        return false;
    uint64_t rank = 0, sign = 0;
    for (uint32_t i = 0; i < leaf->width; i++) {
        rank = rank << 8 | (uint8_t)(*key->next++ ^ invert);
        sign = i ? sign << 8 : 0x80;
    }
    if (leaf->kind != WM__UNSIGNED_CELLS && leaf->kind != WM__BOOL_CELLS)
        rank = leaf->kind == WM__FLOAT_CELLS && !(rank & sign) ? ~rank : rank ^ sign;
    wm__append(to, &rank, leaf->width);
    return true;
}

void wm__take_value_leaf(const wm__leaves *type, const wm__leaf *leaf, wm__leaf_cursor *value,
                         wm__buffer *to) {
    const char *at = type->has_bytes ? value->next : value->start + leaf->offset;
    uint32_t size = leaf->width;
    if (!size) {
        memcpy(&size, at, sizeof size);
        at += sizeof size;
    }
    value->next = at + size;
    const bool is_string = leaf->kind == WM__TEXT_CELLS && leaf->width && !leaf->is_char;
    wm__append(to, at, is_string ? strnlen(at, size) : size);
}
