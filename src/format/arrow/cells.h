/* Finds the cells of one column in one Arrow batch. */
#ifndef WM_FORMAT_ARROW_CELLS_H
#define WM_FORMAT_ARROW_CELLS_H

#include "format/arrow/schema.h"

#include <string.h>

typedef struct {
    const wm__arrow_column *column;
    const ArrowArray *own, *values; /* They differ if there is a dictionary. */
    uint64_t offset;                /* Of row 0, in its own buffers. */
    struct {
        const uint8_t *bits;
        uint64_t offset;
    } masks[WM__MOST_ARROW_DEPTH + 1]; /* Its own, and those of the structs above it. */
    unsigned nmasks;
    bool has_nulls;
    bool is_broken; /* The batch does not fit the schema, or an index was out of range. */
} wm__arrow_cells;

wm__arrow_cells wm__find_cells(const wm__arrow_column *column, const ArrowArray *batch);

static inline bool wm__bit_at(const void *bits, uint64_t index) {
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

/* One that is negative comes out as too large. Buffers need not be aligned. */
static inline uint64_t wm__integer_at(const void *buffer, const wm__arrow_type *type, uint64_t at) {
    const char *bytes = (const char *)buffer + at * type->width;
    uint64_t number = 0;
    if (type->width == 8)
        memcpy(&number, bytes, 8);
    else if (type->width == 4)
        memcpy(&number, bytes, 4);
    else
        number = (uint8_t)bytes[0] | (type->width == 2 ? (uint8_t)bytes[1] << 8 : 0);
    return type->kind != WM__UNSIGNED_CELLS && number >> (8 * type->width - 1) ? UINT64_MAX
                                                                               : number;
}

static inline bool wm__may_have_nulls(const ArrowArray *array) {
    return array->null_count && array->n_buffers && array->buffers[0];
}

/* Where a row's value lies in the buffers of `values`. False for a null. */
static inline bool wm__locate_cell(wm__arrow_cells *cells, uint64_t row, uint64_t *at) {
    const ArrowArray *values = cells->values;
    for (unsigned i = 0; i < cells->nmasks; i++)
        if (!wm__bit_at(cells->masks[i].bits, cells->masks[i].offset + row))
            return false;
    if (cells->column->type.storage == WM__ALL_NULL)
        return false;
    *at = cells->offset + row;
    if (values == cells->own)
        return true;
    *at = wm__integer_at(cells->own->buffers[1], &cells->column->index, *at);
    if (*at >= (uint64_t)values->length) {
        cells->is_broken = true;
        return false;
    }
    *at += values->offset;
    return !wm__may_have_nulls(values) || wm__bit_at(values->buffers[0], *at);
}

/* Whether the array has the buffers that such values lie in. */
bool wm__has_buffers(const ArrowArray *array, wm__storage storage);
/* The bytes of the value at a place in the array's buffers. A bit becomes one byte. */
const char *wm__value_bytes_at(const ArrowArray *array, const wm__arrow_type *type, uint64_t at,
                               uint64_t *size, bool *is_broken);

/* The same for a cell that has been located. */
static inline const char *wm__cell_bytes(wm__arrow_cells *cells, uint64_t at, uint64_t *size) {
    return wm__value_bytes_at(cells->values, &cells->column->type, at, size, &cells->is_broken);
}

/* Whether the values of rows that follow each other do so too. */
static inline bool wm__are_in_order(const wm__arrow_cells *cells, wm__storage storage) {
    return cells->values == cells->own && cells->column->type.storage == storage;
}

#endif
