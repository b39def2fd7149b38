/* An Arrow schema as a flat list of columns. A struct's fields get names such as "user.id". */
#ifndef WM_FORMAT_ARROW_SCHEMA_H
#define WM_FORMAT_ARROW_SCHEMA_H

#include "format/arrow/fields.h"

enum { WM__MOST_ARROW_DEPTH = 16 };

typedef struct {
    const wm__field *field;
    wm__span name;
    wm__arrow_type type;  /* WM__JSON_CELLS if jobs get the column as its JSON. */
    wm__arrow_type index; /* If the values are in a dictionary, this has a width. */
    uint32_t depth, path[WM__MOST_ARROW_DEPTH]; /* Which child, in each struct above it. */
    uint32_t top;                               /* Which of the table's own fields holds it. */
    bool is_left_out;                           /* The batches do not have it. */
} wm__arrow_column;

typedef struct {
    wm__field root;
    /* The leaves, then the structs, and last the whole row. Each name is followed by a NUL. */
    WM__ARRAY(wm__arrow_column) columns;
    uint32_t leaves;
    wm__buffer names;
} wm__arrow_schema;

/* `name` is the table's, for messages. Free the schema even after a failure. */
wm_status wm__read_arrow_schema(const ArrowSchema *given, const char *name,
                                wm__arrow_schema *schema);
void wm__arrow_schema_free(wm__arrow_schema *schema);

/* From now on, batches have only those of the table's own fields that are marked. */
void wm__select_fields(wm__arrow_schema *schema, const bool *is_selected);

static inline const char *wm__name_of_column(const wm__arrow_schema *schema,
                                             const wm__arrow_column *column) {
    return schema->names.data + column->name.start;
}

static inline bool wm__is_one_text(const wm__arrow_schema *schema) {
    return schema->leaves == 1 && schema->columns.items->type.kind == WM__TEXT_CELLS;
}

#endif
