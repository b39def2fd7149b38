/* Reads keys and values on the host, by their types (see job/pairs.h).
 * A leaf is one number or text of a type. */
#ifndef WM_FORMAT_LEAVES_H
#define WM_FORMAT_LEAVES_H

#include "base/buffer.h"
#include "format/types.h"
#include "job/cells.h"

enum { WM__MOST_LEAVES = 4096 };

typedef struct {
    wm__cell_kind kind;
    uint32_t width;  /* 0 for wm_bytes. */
    bool is_char;    /* One char, which a key holds as a number. */
    uint32_t offset; /* In the struct. */
    uint32_t field;  /* The outermost one that holds it, from 0. */
} wm__leaf;

typedef struct {
    wm__buffer leaves;
    bool is_bytes, has_bytes; /* It is, or holds, a wm_bytes. */
} wm__leaves;

/* Free the leaves even after a failure. */
wm_status wm__list_leaves(const wm__type *of, size_t most, wm__leaves *type);

/* As Arrow spells its type. */
const char *wm__format_of_leaf(const wm__leaf *leaf);

typedef struct {
    const char *start, *next, *end;
} wm__leaf_cursor;

/* Each appends the next leaf's bytes, as C holds a number, or those of a text. A key that ends too
 * soon gives false, and as much of a text as it has. */
bool wm__take_key_leaf(const wm__leaves *type, const wm__leaf *leaf, bool is_descending,
                       wm__leaf_cursor *key, wm__buffer *to);
void wm__take_value_leaf(const wm__leaves *type, const wm__leaf *leaf, wm__leaf_cursor *value,
                         wm__buffer *to);

#endif
