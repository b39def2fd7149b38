/* Cuts a launch's grid into pieces: where its arrays' chunks end, and then in halves while a piece
 * is too large. A piece runs on the rank that has what it writes. */
#include "array/queue.h"

#include <inttypes.h>

enum { PIECES_PER_BUDGET = 8, LEAST_THREADS = 64, MOST_PIECES = 1 << 22 };

typedef struct {
    wm__work *work;
    bool may_cut[WM__AXES];
    wm__buffer edges[WM__AXES];
    const wm__access_range *lead; // NULL if no array suggests a rank.
} cutter;

static const wm__operand *operand_of(const wm__work *work, const wm__access_range *range) {
    return &work->operands[work->operand_of[range->parameter]];
}

wm__share_of_operand wm__share_of(const wm__work *work, int operand, const wm__box *threads) {
    wm__share_of_operand share = {.home = NULL};
    for (const wm__access_range *range = work->ranges; range < work->ranges + work->nranges;
         range++) {
        if (work->operand_of[range->parameter] != operand)
            continue;
        const wm__box box =
            wm__accessed_box(range, &work->grid, threads, &work->operands[operand].array->whole);
        share.needed = wm__hull(&share.needed, &box);
        share.written = range->mode == WM__READS ? share.written : wm__hull(&share.written, &box);
    }
    return share;
}

static bool writes(const wm__access_range *range) {
    return range->mode == WM__WRITES || range->mode == WM__UPDATES;
}

// A piece writes a whole box back, so no two pieces' may overlap.
static bool may_cut(const wm__work *work, int dimension) {
    const wm__access_range *const end = work->ranges + work->nranges;
    for (const wm__access_range *range = work->ranges; range < end; range++) {
        if (!writes(range))
            continue;
        wm__access_range hull = *range;
        for (const wm__access_range *other = work->ranges; other < end; other++)
            if (writes(other) && operand_of(work, other) == operand_of(work, range) &&
                !wm__widen_range(&hull, other))
                return false;
        if (!wm__separates(&hull, &work->grid, dimension))
            return false;
    }
    return work->grid.size[dimension] > work->grid.block[dimension];
}

// The dimension that moves the axis most, or -1 if that cannot be cut.
static int mover_of(const cutter *self, const wm__access_range *range, int axis) {
    const int64_t *strides = range->from[axis].block;
    int mover = 0;
    for (int d = 1; d < WM__AXES; d++)
        mover = llabs(strides[d]) > llabs(strides[mover]) ? d : mover;
    return strides[mover] && self->may_cut[mover] && wm__has_one_width(range, axis) ? mover : -1;
}

static void cut_at_chunks(cutter *self, const wm__access_range *range, int axis, int d) {
    const wm_array *array = operand_of(self->work, range)->array;
    const wm__linear *form = &range->from[axis];
    const int64_t block = self->work->grid.block[d], stride = form->block[d];
    const int64_t middle =
        (form->constant + range->to[axis].constant - 1 + form->local[d] * (block - 1)) / 2;
    for (int64_t i = 1; i < array->counts[axis]; i++) {
        // The first block whose middle has crossed the edge.
        const int64_t distance =
            stride > 0 ? array->edges[axis][i] - middle : middle - array->edges[axis][i] + 1;
        const int64_t blocks = (distance + llabs(stride) - 1) / llabs(stride);
        if (distance > 0 && blocks <= (self->work->grid.size[d] - 1) / block)
            wm__append(&self->edges[d], &(int64_t){blocks * block}, sizeof(int64_t));
    }
}

static bool leads_better(const wm__work *work, const wm__access_range *range,
                         const wm__access_range *lead) {
    const wm_array *array = operand_of(work, range)->array;
    if (!wm__volume(&array->whole) || array->chunks->owner == WM__EVERY_RANK)
        return false;
    if (!lead || writes(range) != writes(lead))
        return !lead || writes(range);
    const wm_array *other = operand_of(work, lead)->array;
    return wm__volume(&array->whole) * array->element_bytes >
           wm__volume(&other->whole) * other->element_bytes;
}

static int longest_dimension(const cutter *self) {
    const wm__grid *grid = &self->work->grid;
    int longest = -1;
    for (int d = 0; d < WM__AXES; d++)
        if (self->may_cut[d] && (longest < 0 || grid->size[d] / grid->block[d] >
                                                    grid->size[longest] / grid->block[longest]))
            longest = d;
    return longest;
}

// Without a lead, each rank gets this many threads of that dimension.
static int64_t even_share(const cutter *self, int d) {
    const wm__grid *grid = &self->work->grid;
    const uint64_t blocks = wm__divide_up((uint64_t)grid->size[d], (uint64_t)grid->block[d]);
    return (int64_t)wm__divide_up(blocks, self->work->queue->rank_info.ranks) * grid->block[d];
}

static int by_value(const void *a, const void *b) {
    return wm__order(*(const uint64_t *)a, *(const uint64_t *)b);
}

static wm_status find_edges(cutter *self) {
    const wm__work *work = self->work;
    for (const wm__access_range *range = work->ranges; range < work->ranges + work->nranges;
         range++) {
        for (int axis = 0, d; range->mode != WM__REDUCES && axis < WM__AXES; axis++) {
            if ((d = mover_of(self, range, axis)) >= 0)
                cut_at_chunks(self, range, axis, d);
            if ((d >= 0 || writes(range)) && leads_better(work, range, self->lead))
                self->lead = range;
        }
    }
    for (int d = 0; d < WM__AXES; d++) {
        const int64_t size = work->grid.size[d];
        const int64_t share =
            !self->lead && d == longest_dimension(self) ? even_share(self, d) : size;
        for (int64_t edge = 0; edge < size; edge += share)
            wm__append(&self->edges[d], &edge, sizeof edge);
        wm__append(&self->edges[d], &size, sizeof size);
        WM__TRY(wm__buffer_status(&self->edges[d]));
        wm__buffer_sort(&self->edges[d], sizeof size, by_value);
        int64_t *const edges = (int64_t *)self->edges[d].data, *last = edges;
        WM__EACH (const int64_t, edge, self->edges[d])
            if (*edge != *last)
                *++last = *edge;
        self->edges[d].size = (size_t)(last + 1 - edges) * sizeof *edges;
    }
    return WM_OK;
}

static unsigned choose_rank(const cutter *self, const wm__box *threads) {
    const int d = longest_dimension(self);
    if (!self->lead)
        return d < 0 ? 0 : (unsigned)(threads->from[d] / even_share(self, d));
    const wm_array *array = operand_of(self->work, self->lead)->array;
    const wm__box box = wm__accessed_box(self->lead, &self->work->grid, threads, &array->whole);
    int64_t index = 0;
    for (int axis = 0; axis < WM__AXES; axis++)
        index = index * array->counts[axis] +
                wm__chunk_along(array, axis, (box.from[axis] + box.to[axis] - 1) / 2);
    return array->chunks[index].owner;
}

// ---- Halving ----

static uint64_t bytes_needed(const wm__work *work, const wm__box *threads) {
    uint64_t bytes = 0;
    for (int i = 0; i < work->noperands; i++) {
        const wm__share_of_operand share = wm__share_of(work, i, threads);
        bytes += wm__volume(&share.needed) * work->operands[i].array->element_bytes;
    }
    return bytes;
}

static bool halve(const cutter *self, const wm__box *threads, int d, wm__box halves[2]) {
    const int64_t block = self->work->grid.block[d];
    const int64_t blocks = (wm__width(threads, d) + block - 1) / block;
    halves[0] = halves[1] = *threads;
    halves[0].to[d] = halves[1].from[d] = threads->from[d] + (blocks + 1) / 2 * block;
    return self->may_cut[d] && blocks > 1;
}

// Along the dimension that leaves the larger half least to hold. Returns that, or `bytes`.
static uint64_t halve_for_memory(const cutter *self, const wm__box *threads, uint64_t bytes,
                                 wm__box best[2]) {
    wm__box halves[2];
    for (int d = 0; d < WM__AXES; d++) {
        if (!halve(self, threads, d, halves))
            continue;
        const uint64_t left =
            wm__max(bytes_needed(self->work, halves), bytes_needed(self->work, halves + 1));
        if (left < bytes) {
            bytes = left;
            best[0] = halves[0];
            best[1] = halves[1];
        }
    }
    return bytes;
}

static wm_status refuse_count(void) {
    return wm__fail(WM_ENOMEM,
                    "the launch would have over %d pieces; raise the memory's budget, or the "
                    "cyclic sizes of its arrays",
                    MOST_PIECES);
}

// `shares` is how many pieces this one should become, to keep the CPU's cores busy.
static wm_status add_piece(const cutter *self, wm__grid_piece piece, uint64_t shares) {
    wm__work *work = self->work;
    const uint64_t budget = work->queue->agreed.budget, threads = wm__volume(&piece.threads);
    const uint64_t bytes = bytes_needed(work, &piece.threads);
    wm__box halves[2];
    bool is_halved = false;
    // What every thread reads stays as large, so halving gains less and less.
    if (bytes > budget / PIECES_PER_BUDGET) {
        const uint64_t gain = bytes - halve_for_memory(self, &piece.threads, bytes, halves);
        is_halved = gain > (bytes > budget / 4 * 3 ? 0 : bytes / 16);
    }
    const bool is_long = (shares > 1 && threads >= 2 * LEAST_THREADS) ||
                         (work->most_threads && threads > work->most_threads);
    for (int d = 0; is_long && !is_halved && d < WM__AXES; d++)
        is_halved = halve(self, &piece.threads, d, halves);
    for (int i = 0; is_halved && i < 2; i++)
        WM__TRY(add_piece(self, (wm__grid_piece){halves[i], piece.rank}, (shares + 1) / 2));
    if (is_halved)
        return WM_OK;
    if (bytes > budget)
        return wm__fail(WM_ENOMEM,
                        "its least piece needs %" PRIu64 " bytes at once, and the budget for "
                        "arrays is %" PRIu64 "; narrow the annotation, launch on parts of the "
                        "arrays in turn, or raise %s",
                        bytes, budget, wm__is_on_gpu(work->queue) ? "--gpu-memory" : "--memory");
    return WM__SIZE(work->pieces) < MOST_PIECES ? wm__allocated(WM__PUSH(work->pieces, piece))
                                                : refuse_count();
}

static wm_status make_pieces(cutter *self) {
    const wm_queue *queue = self->work->queue;
    uint64_t counts[WM__AXES], total = 1;
    WM__TRY(find_edges(self));
    for (int d = 0; d < WM__AXES; d++)
        if ((total *= counts[d] = WM__LENGTH(self->edges[d], int64_t) - 1) > MOST_PIECES)
            return refuse_count();
    const uint64_t shares =
        wm__divide_up(queue->agreed.side_by_side * queue->rank_info.ranks, total);
    for (uint64_t i = 0; i < total; i++) {
        wm__grid_piece piece;
        for (uint64_t d = WM__AXES, rest = i; d--; rest /= counts[d]) {
            const int64_t *edge = (const int64_t *)self->edges[d].data + rest % counts[d];
            piece.threads.from[d] = edge[0];
            piece.threads.to[d] = edge[1];
        }
        piece.rank = choose_rank(self, &piece.threads);
        WM__TRY(add_piece(self, piece, shares));
    }
    return WM_OK;
}

// As the grid's threads are numbered, so that neighbours can share what they read.
static int by_first_thread(const void *a, const void *b) {
    const int64_t *x = ((const wm__grid_piece *)a)->threads.from,
                  *y = ((const wm__grid_piece *)b)->threads.from;
    const int d = x[0] != y[0] ? 0 : x[1] != y[1] ? 1 : 2;
    return wm__order((uint64_t)x[d], (uint64_t)y[d]);
}

wm_status wm__cut(wm__work *work) {
    cutter self = {work, .lead = NULL};
    const int64_t *size = work->grid.size;
    if (!size[0] || !size[1] || !size[2])
        return WM_OK;
    for (int d = 0; d < WM__AXES; d++)
        self.may_cut[d] = may_cut(work, d);
    wm_status status = make_pieces(&self);
    WM__SORT(work->pieces, by_first_thread);
    for (int d = 0; d < WM__AXES; d++)
        wm__buffer_free(&self.edges[d]);
    return status;
}
