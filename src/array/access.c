#include "array/access.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t blocks_of(const wm__grid *grid, int d) {
    return (grid->size[d] + grid->block[d] - 1) / grid->block[d];
}

// In this dimension, it depends only on the thread's global index.
static bool is_global(const wm__linear *form, const wm__grid *grid, int d) {
    return form->block[d] == form->local[d] * grid->block[d];
}

bool wm__is_modest(const wm__linear *form, const wm__grid *grid) {
    double most = fabs((double)form->constant);
    for (int d = 0; d < WM__AXES; d++)
        most += fabs((double)form->block[d]) * (double)(blocks_of(grid, d) + 1) +
                fabs((double)form->local[d]) * (double)grid->block[d];
    return most < 0x1p59;
}

static int64_t extreme_of(const wm__linear *form, const wm__grid *grid, const wm__box *threads,
                          bool greatest) {
    int64_t sum = form->constant;
    for (int d = 0; d < WM__AXES; d++) {
        const int64_t thread =
            (form->block[d] > 0) == greatest ? threads->to[d] - 1 : threads->from[d];
        if (is_global(form, grid, d))
            sum += form->local[d] * thread;
        else
            sum += form->block[d] * (thread / grid->block[d]) +
                   ((form->local[d] > 0) == greatest ? form->local[d] * (grid->block[d] - 1) : 0);
    }
    return sum;
}

wm__box wm__accessed_box(const wm__access_range *range, const wm__grid *grid,
                         const wm__box *threads, const wm__box *whole) {
    wm__box box = {0};
    for (int axis = 0; wm__volume(threads) && axis < WM__AXES; axis++) {
        box.from[axis] = extreme_of(&range->from[axis], grid, threads, false);
        box.to[axis] = extreme_of(&range->to[axis], grid, threads, true);
    }
    return wm__overlap(&box, whole);
}

// ---- What tells threads apart ----

// A global index, or else a block's and a local one.
typedef struct {
    int dimension;
    bool is_local;
    int64_t count, steps[WM__AXES];
} variable;

typedef struct {
    variable all[2 * WM__AXES];
    int count;
    bool overshoots; // The last block has threads that do not run.
} variables;

static void add_variable(variables *found, const wm__access_range *range, variable added,
                         bool of_blocks) {
    const int d = added.dimension;
    for (int axis = 0; axis < WM__AXES; axis++)
        added.steps[axis] = (of_blocks ? range->from[axis].block : range->from[axis].local)[d];
    if (added.count > 1)
        found->all[found->count++] = added;
}

static variables find_variables(const wm__access_range *range, const wm__grid *grid) {
    variables found = {.count = 0};
    for (int d = 0; d < WM__AXES; d++) {
        bool all_global = true, has_local = false;
        for (int axis = 0; axis < WM__AXES; axis++) {
            const wm__linear *from = &range->from[axis], *to = &range->to[axis];
            all_global &= is_global(from, grid, d) && is_global(to, grid, d);
            has_local |= from->local[d] || to->local[d];
        }
        const bool is_shared = grid->shares_in_blocks && !has_local;
        if (all_global && !is_shared) {
            add_variable(&found, range, (variable){d, .count = grid->size[d]}, false);
            continue;
        }
        add_variable(&found, range, (variable){d, .count = blocks_of(grid, d)}, true);
        add_variable(&found, range, (variable){d, true, .count = is_shared ? 1 : grid->block[d]},
                     false);
        found.overshoots |= has_local && grid->size[d] % grid->block[d];
    }
    return found;
}

static int64_t width_of(const wm__access_range *range, int axis) {
    return range->to[axis].constant - range->from[axis].constant;
}

static bool move_together(const wm__linear *a, const wm__linear *b) {
    return memcmp(a->block, b->block, sizeof a->block) == 0 &&
           memcmp(a->local, b->local, sizeof a->local) == 0;
}

bool wm__has_one_width(const wm__access_range *range, int axis) {
    return move_together(&range->from[axis], &range->to[axis]);
}

// Whether, on some axis, its step is longer than all that the other variables can add.
static bool outsteps(const wm__access_range *range, const variables *found, const variable *own) {
    for (int axis = 0; axis < WM__AXES; axis++) {
        int64_t span = wm__greater(width_of(range, axis), 1);
        for (const variable *other = found->all; other < found->all + found->count; other++)
            span += other == own ? 0 : llabs(other->steps[axis]) * (other->count - 1);
        if (wm__has_one_width(range, axis) && llabs(own->steps[axis]) >= span)
            return true;
    }
    return false;
}

// Like digits: an element settles one variable, and what is left of it the next.
static bool tells_threads_apart(const wm__access_range *range, const wm__grid *grid) {
    variables left = find_variables(range, grid);
    for (int i = 0; i < left.count; i++) {
        if (outsteps(range, &left, &left.all[i])) {
            left.all[i] = left.all[--left.count];
            i = -1;
        }
    }
    return !left.count;
}

bool wm__separates(const wm__access_range *range, const wm__grid *grid, int dimension) {
    const variables found = find_variables(range, grid);
    for (const variable *each = found.all; each < found.all + found.count; each++)
        if (each->dimension == dimension && !each->is_local)
            return outsteps(range, &found, each);
    return false;
}

bool wm__is_dense(const wm__access_range *range, const wm__grid *grid) {
    variables left = find_variables(range, grid);
    for (int axis = 0; axis < WM__AXES; axis++) {
        int64_t span = width_of(range, axis);
        if (span < 1 || !wm__has_one_width(range, axis))
            return false;
        for (int i = 0; i < left.count; i++) {
            const variable *each = &left.all[i];
            const int moved_axes = !!each->steps[0] + !!each->steps[1] + !!each->steps[2];
            if (moved_axes == 1 && llabs(each->steps[axis]) == span) {
                span *= each->count;
                left.all[i] = left.all[--left.count];
                i = -1;
            }
        }
    }
    return !left.count && !left.overshoots;
}

bool wm__widen_range(wm__access_range *hull, const wm__access_range *other) {
    for (int axis = 0; axis < WM__AXES; axis++) {
        wm__linear *from = &hull->from[axis], *to = &hull->to[axis];
        if (!move_together(from, &other->from[axis]) || !move_together(to, &other->to[axis]))
            return false;
        from->constant = wm__lesser(from->constant, other->from[axis].constant);
        to->constant = wm__greater(to->constant, other->to[axis].constant);
    }
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : llabs(a);
}

// As the even elements and the odd ones do.
static bool interleave(const wm__access_range *a, const wm__access_range *b, const wm__grid *grid,
                       int axis) {
    const variables both[] = {find_variables(a, grid), find_variables(b, grid)};
    int64_t period = 0;
    for (const variables *each = both; each < both + 2; each++)
        for (int i = 0; i < each->count; i++)
            period = common_divisor(period, each->all[i].steps[axis]);
    if (!period || !wm__has_one_width(a, axis) || !wm__has_one_width(b, axis))
        return false;
    const int64_t gap =
        ((b->from[axis].constant - a->from[axis].constant) % period + period) % period;
    return gap >= width_of(a, axis) && gap + width_of(b, axis) <= period;
}

bool wm__are_apart(const wm__access_range *a, const wm__access_range *b, const wm__grid *grid,
                   const wm__box *whole) {
    const wm__box all = {.to = {grid->size[0], grid->size[1], grid->size[2]}};
    const wm__box first = wm__accessed_box(a, grid, &all, whole);
    const wm__box both = wm__accessed_box(b, grid, &all, &first);
    wm__access_range hull = *a;
    for (int axis = 0; axis < WM__AXES; axis++)
        if (interleave(a, b, grid, axis))
            return true;
    return !wm__volume(&both) || wm__volume(&all) == 1 ||
           (wm__widen_range(&hull, b) && tells_threads_apart(&hull, grid));
}
