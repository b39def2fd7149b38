#include "format/types.h"

static void add_node(void *nodes, wm__type_node node) {
    wm__append(nodes, &node, sizeof node);
}

// Returns the node after the type's last.
static const wm__type_node *add_name(const wm__type_node *node, wm__buffer *name) {
    static const char *const names[] = {[WM__NO_TYPE] = "wm_none",
                                        [WM__BOOL_TYPE] = "bool",
                                        [WM__CHAR_TYPE] = "char",
                                        [WM__BYTES_TYPE] = "wm_bytes"};
    while (node->kind == WM__ARRAY_TYPE)
        node++;
    const wm__type_node *next = node + 1;
    if (node->kind == WM__STRUCT_TYPE) {
        wm__appendf(name, "struct { ");
        for (uint32_t number = 1; number <= node->size; number++) {
            const wm__type_node *field = next;
            next = add_name(field, name);
            wm__appendf(name, " f%u", number);
            for (; field->kind == WM__ARRAY_TYPE; field++)
                wm__appendf(name, "[%u]", field->size);
            wm__appendf(name, "; ");
        }
        wm__appendf(name, "}");
    } else if (node->kind == WM__SIGNED_TYPE || node->kind == WM__UNSIGNED_TYPE) {
        wm__appendf(name, "%sint%u_t", node->kind == WM__SIGNED_TYPE ? "" : "u", 8 * node->size);
    } else if (node->kind == WM__FLOAT_TYPE) {
        wm__appendf(name, "%s", node->size == sizeof(float) ? "float" : "double");
    } else {
        wm__appendf(name, "%s", names[node->kind]);
    }
    return next;
}

wm_status wm__name_type(wm__type *type) {
    WM__TRY(wm__buffer_status(&type->nodes));
    add_name((const wm__type_node *)type->nodes.data, &type->name);
    return wm__buffer_status(&type->name);
}

wm_status wm__read_type(wm__type_lister *list, wm__type *type) {
    list(add_node, &type->nodes);
    return wm__name_type(type);
}

wm_status wm__make_plain_type(wm__type_kind kind, uint32_t bytes, wm__type *type) {
    add_node(&type->nodes, (wm__type_node){kind, bytes});
    return wm__name_type(type);
}

void wm__type_free(wm__type *type) {
    wm__buffer_free(&type->nodes);
    wm__buffer_free(&type->name);
}
