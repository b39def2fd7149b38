#include "array/box.h"

#include "base/common.h"

#include <inttypes.h>
#include <stdio.h>

uint64_t wm__volume(const wm__box *box) {
    return (uint64_t)wm__width(box, 0) * (uint64_t)wm__width(box, 1) * (uint64_t)wm__width(box, 2);
}

wm__box wm__overlap(const wm__box *a, const wm__box *b) {
    wm__box both;
    for (int axis = 0; axis < WM__AXES; axis++) {
        both.from[axis] = wm__greater(a->from[axis], b->from[axis]);
        both.to[axis] = wm__lesser(a->to[axis], b->to[axis]);
    }
    return wm__volume(&both) ? both : (wm__box){0};
}

wm__box wm__hull(const wm__box *a, const wm__box *b) {
    wm__box either = wm__volume(a) ? *a : *b;
    for (int axis = 0; wm__volume(b) && axis < WM__AXES; axis++) {
        either.from[axis] = wm__lesser(either.from[axis], b->from[axis]);
        either.to[axis] = wm__greater(either.to[axis], b->to[axis]);
    }
    return either;
}

bool wm__holds(const wm__box *outer, const wm__box *inner) {
    const wm__box both = wm__overlap(outer, inner);
    return wm__volume(&both) == wm__volume(inner);
}

void wm__index_in(const wm__box *box, uint64_t nth, int64_t index[WM__AXES]) {
    for (int axis = WM__AXES; axis--;) {
        const uint64_t width = (uint64_t)(box->to[axis] - box->from[axis]);
        index[axis] = box->from[axis] + (int64_t)(nth % width);
        nth /= width;
    }
}

bool wm__next_slice(const wm__box *box, uint64_t most, wm__box *slice) {
    bool carries = wm__volume(slice);
    if (!wm__volume(box))
        return false;
    if (!carries)
        *slice = *box;
    for (int axis = WM__AXES; axis--;) {
        const int64_t step = (int64_t)wm__min(wm__max(most, 1), (uint64_t)wm__width(box, axis));
        if (carries)
            slice->from[axis] =
                (carries = slice->to[axis] == box->to[axis]) ? box->from[axis] : slice->to[axis];
        slice->to[axis] = wm__lesser(slice->from[axis] + step, box->to[axis]);
        most /= (uint64_t)wm__width(box, axis);
    }
    return !carries;
}

static wm__rows rows_from(uintptr_t start, const wm__box *stored, const wm__box *box,
                          uint32_t element_bytes) {
    const uint64_t row = (uint64_t)wm__width(stored, 2) * element_bytes;
    const uint64_t plane = (uint64_t)wm__width(stored, 1) * row;
    return (wm__rows){(char *)(start + (uint64_t)(box->from[0] - stored->from[0]) * plane +
                               (uint64_t)(box->from[1] - stored->from[1]) * row +
                               (uint64_t)(box->from[2] - stored->from[2]) * element_bytes),
                      {(uint64_t)wm__width(box, 0), (uint64_t)wm__width(box, 1),
                       (uint64_t)wm__width(box, 2) * element_bytes},
                      {plane, row}};
}

wm__rows wm__rows_of(const wm__place *place, const wm__box *box, uint32_t element_bytes) {
    return rows_from((uintptr_t)place->at, &place->box, box, element_bytes);
}

static bool rows_touch(const wm__rows *rows) {
    return rows->widths[1] == 1 || rows->pitches[1] == rows->widths[2];
}

static void make_planes_rows(wm__rows *rows) {
    *rows = (wm__rows){rows->first,
                       {1, rows->widths[0], rows->widths[1] * rows->widths[2]},
                       {0, rows->pitches[0]}};
}

void wm__join_rows(wm__rows *a, wm__rows *b) {
    for (int round = 1; round < WM__AXES && rows_touch(a) && rows_touch(b); round++) {
        make_planes_rows(a);
        make_planes_rows(b);
    }
}

wm_status wm__read_rows(const wm__box *stored, const wm__box *box, uint32_t element_bytes, char *to,
                        wm__read_at *read, void *context) {
    wm__rows from = rows_from(0, stored, box, element_bytes);
    wm__join_rows(&from, (wm__rows[]){rows_from(0, box, box, element_bytes)});
    for (uint64_t plane = 0; plane < from.widths[0]; plane++)
        for (uint64_t row = 0; row < from.widths[1]; row++, to += from.widths[2])
            WM__TRY(read(context,
                         (uintptr_t)from.first + plane * from.pitches[0] + row * from.pitches[1],
                         to, from.widths[2]));
    return WM_OK;
}

const char *wm__print_numbers(const int64_t *numbers, int count, char *text) {
    char *end = text;
    *end = '\0';
    for (int i = 0; i < count && i < WM__AXES; i++)
        end += sprintf(end, "%s%" PRId64, i ? ", " : "", numbers[i]);
    return text;
}
