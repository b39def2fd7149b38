#include "format/leaves.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t size, alignment;
} extent;

static wm__leaf leaf_of(wm__type_node node) {
    static const wm__cell_kind kinds[] = {
        [WM__SIGNED_TYPE] = WM__SIGNED_CELLS, [WM__UNSIGNED_TYPE] = WM__UNSIGNED_CELLS,
        [WM__FLOAT_TYPE] = WM__FLOAT_CELLS,   [WM__BOOL_TYPE] = WM__BOOL_CELLS,
        [WM__CHAR_TYPE] = WM__TEXT_CELLS,     [WM__BYTES_TYPE] = WM__TEXT_CELLS};
    return (wm__leaf){kinds[node.kind], node.size, .is_char = node.kind == WM__CHAR_TYPE};
}

// Adds `count` elements to what holds them. `own` are the leaves of one.
static wm_status place(const wm__buffer *own, extent element, uint64_t count, uint32_t field,
                       size_t most, wm__buffer *leaves, extent *whole) {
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

// Moves `*next` past the type.
static wm_status take_type(const wm__type_node **next, size_t most, wm__buffer *leaves,
                           extent *whole) {
    const wm__type_node node = *(*next)++;
    const bool is_array = node.kind == WM__ARRAY_TYPE;
    if (is_array && (*next)->kind == WM__CHAR_TYPE) {
        ++*next;
        *whole = (extent){node.size, 1};
        return wm__allocated(
            wm__append(leaves, &(wm__leaf){WM__TEXT_CELLS, .width = node.size}, sizeof(wm__leaf)));
    }
    if (node.kind == WM__NO_TYPE) {
        *whole = (extent){1, 1};
        return WM_OK;
    }
    if (!is_array && node.kind != WM__STRUCT_TYPE) {
        const wm__leaf leaf = leaf_of(node);
        // A type with a wm_bytes is stored leaf after leaf, so its layout does not matter.
        *whole = (extent){leaf.width, wm__max(leaf.width, 1)};
        return wm__allocated(wm__append(leaves, &leaf, sizeof leaf));
    }
    wm_status status = WM_OK;
    *whole = (extent){0, 1};
    for (uint32_t field = 0; status == WM_OK && field < (is_array ? 1 : node.size); field++) {
        wm__buffer own = {0};
        extent element;
        status = take_type(next, most, &own, &element);
        if (status == WM_OK)
            status = place(&own, element, is_array ? node.size : 1, field, most, leaves, whole);
        wm__buffer_free(&own);
    }
    whole->size = wm__round_up(whole->size, whole->alignment);
    return status;
}

wm_status wm__list_leaves(const wm__type *of, size_t most, wm__leaves *type) {
    const wm__type_node *first = (const wm__type_node *)of->nodes.data;
    type->is_bytes = first->kind == WM__BYTES_TYPE;
    WM__EACH (const wm__type_node, node, of->nodes)
        type->has_bytes |= node->kind == WM__BYTES_TYPE;
    return take_type(&first, most, &type->leaves, &(extent){0});
}

const char *wm__format_of_leaf(const wm__leaf *leaf) {
    static const char *const integers[][2] = {
        [1] = {"c", "C"}, [2] = {"s", "S"}, [4] = {"i", "I"}, [8] = {"l", "L"}};
    return leaf->kind == WM__TEXT_CELLS   ? "u"
           : leaf->kind == WM__BOOL_CELLS ? "b"
           : leaf->kind == WM__FLOAT_CELLS
               ? (leaf->width == 4 ? "f" : "g")
               : integers[leaf->width][leaf->kind == WM__UNSIGNED_CELLS];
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
