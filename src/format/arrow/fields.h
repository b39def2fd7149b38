/* An Arrow schema as a tree that warpmill owns, with each format worked out. */
#ifndef WM_FORMAT_ARROW_FIELDS_H
#define WM_FORMAT_ARROW_FIELDS_H

#include "base/buffer.h"
#include "format/arrow/abi.h"
#include "job/cells.h"

enum { WM__MOST_ARROW_COLUMNS = 10000 };

typedef enum {
    WM__IN_CHILDREN,
    WM__ALL_NULL,
    WM__IN_BITS,
    WM__IN_A_ROW,
    WM__BY_OFFSETS,
    WM__BY_VIEWS
} wm__storage;

typedef struct {
    wm__cell_kind kind;
    wm__storage storage;
    uint32_t width; /* Of a value, or of an offset; or the length of a list that has a fixed one. */
    uint32_t scale;
    uint32_t precision; /* A decimal's most digits; otherwise 0. */
    bool is_binary;
} wm__arrow_type;

typedef enum {
    WM__PLAIN_FIELD,
    WM__STRUCT_FIELD,
    WM__LIST_FIELD,
    WM__LIST_VIEW_FIELD,
    WM__FIXED_LIST_FIELD,
    WM__MAP_FIELD /* Its child is a struct of a key and a value. */
} wm__field_shape;

typedef struct wm__field {
    char *name, *format; /* For a dictionary, the format and all below it are its values'. */
    size_t name_bytes;
    wm__buffer metadata;
    wm__field_shape shape;
    wm__arrow_type type;
    wm__arrow_type index; /* If the values are in a dictionary, this has a width. */
    WM__ARRAY(struct wm__field) children;

    /* For a field whose type comes from its values: see infer.h. */
    uint32_t seen;
    bool takes_any; /* It is text, and a value of another kind becomes its JSON. */
} wm__field;

/* Each of these fills a zeroed field, which is to be freed even after a failure. */
wm_status wm__import_field(const ArrowSchema *given, wm__field *field);
wm_status wm__copy_field_tree(const wm__field *from, wm__field *field);
wm_status wm__make_field(const char *name, const char *format, wm__field *field);
void wm__field_free(wm__field *field);

wm_status wm__set_format(wm__field *field, const char *format);
wm_status wm__add_child(wm__field *parent, const char *name, const char *format);
/* Members mostly come in order, so the search starts at `expected`. NULL if there is none. */
wm__field *wm__find_child(const wm__field *parent, const wm__buffer *name, size_t expected);

/* Whether the two have the same names and types throughout. */
bool wm__are_alike(const wm__field *a, const wm__field *b);
/* The first field whose values cannot be read, or NULL. */
const wm__field *wm__find_unreadable(const wm__field *field);

/* Without dictionaries or views, and with nulls wherever Arrow allows them. */
wm_status wm__export_field(const wm__field *field, ArrowSchema *schema);

#endif
