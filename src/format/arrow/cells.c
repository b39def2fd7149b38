#include "format/arrow/cells.h"

enum { VIEW_BYTES = 16, MOST_INLINE_BYTES = 12 };

bool wm__has_buffers(const ArrowArray *array, wm__storage storage) {
    return array &&
           (storage <= WM__ALL_NULL || array->n_buffers >= (storage >= WM__BY_OFFSETS ? 3 : 2));
}

wm__arrow_cells wm__find_cells(const wm__arrow_column *column, const ArrowArray *batch) {
    const wm__storage storage = column->type.storage;
    wm__arrow_cells cells = {column, batch, .is_broken = true};
    for (uint32_t depth = 0;; cells.own = cells.own->children[column->path[depth++]]) {
        const bool is_leaf = depth == column->depth;
        // A struct's offset counts for its children too.
        if ((uint64_t)cells.own->length < cells.offset + batch->length ||
            (!is_leaf && column->path[depth] >= cells.own->n_children))
            return cells;
        cells.offset += cells.own->offset;
        // A union's first buffer is no mask.
        if ((!is_leaf || storage != WM__ALL_NULL) && wm__may_have_nulls(cells.own)) {
            cells.masks[cells.nmasks].bits = cells.own->buffers[0];
            cells.masks[cells.nmasks++].offset = cells.offset;
        }
        if (is_leaf)
            break;
    }
    cells.values = column->index.width ? cells.own->dictionary : cells.own;
    cells.is_broken = !wm__has_buffers(cells.values, storage) ||
                      !wm__has_buffers(cells.own, column->index.storage);
    cells.has_nulls = !cells.is_broken &&
                      (cells.nmasks || storage == WM__ALL_NULL || wm__may_have_nulls(cells.values));
    return cells;
}

// A view is a size, and then the text itself or else its start, its buffer and its offset. The
// array's last buffer has the sizes of the others.
static const char *viewed_bytes(const ArrowArray *array, uint64_t at, uint64_t *size,
                                bool *is_broken) {
    const char *start = (const char *)array->buffers[1] + at * VIEW_BYTES;
    uint32_t view[4];
    memcpy(view, start, sizeof view);
    if ((*size = view[0]) <= MOST_INLINE_BYTES)
        return start + sizeof *view;
    const wm__arrow_type sizes = {.width = sizeof(int64_t)};
    if (view[2] < array->n_buffers - 3 &&
        view[3] + *size <= wm__integer_at(array->buffers[array->n_buffers - 1], &sizes, view[2]))
        return (const char *)array->buffers[2 + view[2]] + view[3];
    *is_broken = true;
    *size = 0;
    return "";
}

const char *wm__value_bytes_at(const ArrowArray *array, const wm__arrow_type *type, uint64_t at,
                               uint64_t *size, bool *is_broken) {
    const void *const *buffers = array->buffers;
    *size = type->width;
    if (type->storage == WM__IN_BITS)
        return wm__bit_at(buffers[1], at) ? "\1" : "";
    if (type->storage == WM__IN_A_ROW)
        return *size ? (const char *)buffers[1] + at * *size : "";
    if (type->storage == WM__BY_VIEWS)
        return viewed_bytes(array, at, size, is_broken);
    const uint64_t start = wm__integer_at(buffers[1], type, at);
    const uint64_t end = wm__integer_at(buffers[1], type, at + 1);
    *is_broken |= end < start || end == UINT64_MAX;
    *size = *is_broken ? 0 : end - start;
    return *size ? (const char *)buffers[2] + start : "";
}
