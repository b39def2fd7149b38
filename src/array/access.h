/* What an annotation says, once a launch has given it numbers. */
#ifndef WM_ARRAY_ACCESS_H
#define WM_ARRAY_ACCESS_H

#include "array/box.h"

typedef struct {
    int64_t size[WM__AXES], block[WM__AXES];
    /* A block's threads may write the same elements, since they have barriers. */
    bool shares_in_blocks;
} wm__grid;

/* Whether the numbers stay far from the ends of 64 bits, for all of the grid. */
bool wm__is_modest(const wm__linear *form, const wm__grid *grid);

/* The least box that holds what these threads reach, of those in `whole`. */
wm__box wm__accessed_box(const wm__access_range *range, const wm__grid *grid,
                         const wm__box *threads, const wm__box *whole);

/* False unless it can be shown that no two threads meet, with one access range each. They may be
 * the same. */
bool wm__are_apart(const wm__access_range *a, const wm__access_range *b, const wm__grid *grid,
                   const wm__box *whole);
/* Whether the threads of any piece reach all of their box. */
bool wm__is_dense(const wm__access_range *range, const wm__grid *grid);
/* Widens `hull` to hold the other, for each thread. False if they do not move together. */
bool wm__widen_range(wm__access_range *hull, const wm__access_range *other);
/* Whether pieces that differ in this dimension reach boxes that do not overlap. */
bool wm__separates(const wm__access_range *range, const wm__grid *grid, int dimension);
/* Whether all threads reach as many indices of the axis. */
bool wm__has_one_width(const wm__access_range *range, int axis);

#endif
