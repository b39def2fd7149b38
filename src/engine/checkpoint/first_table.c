#include "engine/checkpoint/first_table.h"

// Its shape and its type follow from its format. The width of a dictionary's index does not
// matter to an output.
static void put_field(wm__buffer *to, const wm__field *field) {
    wm__put_name(to, field->name);
    wm__put_name(to, field->format);
    wm__put_buffer(to, &field->metadata);
    wm__put_number(to, WM__SIZE(field->children));
    WM__FOR (child, field->children)
        put_field(to, child);
}

static wm_status take_field(wm__fields *from, wm__field *field) {
    const char *name = wm__take_bytes(from).data;
    WM__TRY(wm__make_field(name, wm__take_bytes(from).data, field));
    WM__TRY(wm__take_copy(from, &field->metadata));
    for (uint64_t left = wm__take_number(from); left && wm__has_fields(from); left--) {
        WM__TRY(wm__allocated(WM__PUSH(field->children, {0})));
        WM__TRY(take_field(from, WM__LAST(field->children)));
    }
    return WM_OK;
}

void wm__put_first_table(wm__buffer *to, const wm__row_source *rows) {
    wm__put_number(to, rows->kind);
    wm__put_buffer(to, &rows->name);
    wm__put_buffer(to, &rows->head);
    wm__put_number(to, (uint8_t)rows->format.csv.separator);
    wm__put_number(to, rows->format.csv.quoting);
    if (rows->kind == WM__TYPED_ROWS)
        put_field(to, &rows->typed);
}

wm_status wm__take_first_table(wm__fields *from, wm__row_source *rows) {
    rows->kind = (wm__row_kind)wm__take_number(from);
    WM__TRY(wm__take_copy(from, &rows->name));
    WM__TRY(wm__take_copy(from, &rows->head));
    rows->format.csv.separator = (char)wm__take_number(from);
    rows->format.csv.quoting = (uint8_t)wm__take_number(from);
    return rows->kind == WM__TYPED_ROWS ? take_field(from, &rows->typed) : WM_OK;
}
