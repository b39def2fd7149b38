/* Turns a launch's pieces into this rank's tasks. They come in an order in which none waits for a
 * later one on any rank: what is sent to be read, the pieces, and what others have written. */
#include "array/queue.h"

#include <string.h>

static wm__task *add_task(wm__work *work, int shares) {
    wm__task *task = calloc(1, sizeof *task + (size_t)shares * sizeof *task->shares);
    work->lacks_memory |= !task;
    if (task) {
        task->work = work;
        *work->end = task;
        work->end = &task->next;
    }
    return task;
}

static void add_move(wm__task *task, wm__move move) {
    task->work->lacks_memory |= !WM__PUSH(task->moves, move);
    task->work->has_messages |= move.from.kind == WM__BY_MESSAGE;
}

void wm__plan_move(wm__work *work, wm__move move) {
    wm__task *task = add_task(work, 0);
    if (task)
        add_move(task, move);
}

static uint64_t number_of(const wm__work *work, const wm__grid_piece *piece) {
    return (uint64_t)(piece - work->pieces.items) + 1;
}

static wm__end source_of(const wm__work *work, wm__chunk *chunk) {
    return wm__rank_has(work->queue->rank_info.rank, chunk) ? wm__in_chunk(chunk)
                                                            : wm__by_message(0, 0);
}

// ---- Other ranks' pieces ----

typedef struct {
    uint64_t rank;
    wm__box box;
    wm__chunk *chunk;
} wanted_box;

static int by_bytes(const void *a, const void *b) {
    return memcmp(a, b, offsetof(wanted_box, chunk));
}

// A rank gets a box once, however many of its pieces read it.
static void plan_sends(wm__work *work, int operand) {
    const unsigned rank = work->queue->rank_info.rank;
    wm__buffer wanted = {0};
    WM__FOR (piece, work->pieces) {
        if (piece->rank == rank)
            continue;
        const wm__box needed = wm__share_of(work, operand, &piece->threads).needed;
        WM__EACH_CHUNK (chunk, work->operands[operand].array, &needed)
            if (chunk->owner == rank)
                wm__append(&wanted,
                           &(wanted_box){piece->rank, wm__overlap(&chunk->core, &needed), chunk},
                           sizeof(wanted_box));
    }
    wm__buffer_sort(&wanted, sizeof(wanted_box), by_bytes);
    WM__EACH (const wanted_box, each, wanted)
        if ((const char *)each == wanted.data || by_bytes(each - 1, each) != 0)
            wm__plan_move(work, (wm__move){operand, each->box, wm__in_chunk(each->chunk),
                                           wm__by_message((unsigned)each->rank, 0)});
    work->lacks_memory |= wanted.failed;
    wm__buffer_free(&wanted);
}

static void plan_receipts(wm__work *work, int operand) {
    const unsigned rank = work->queue->rank_info.rank;
    WM__FOR (piece, work->pieces) {
        if (piece->rank == rank)
            continue;
        const wm__box written = wm__share_of(work, operand, &piece->threads).written;
        WM__EACH_CHUNK (chunk, work->operands[operand].array, &written)
            if (wm__rank_has(rank, chunk))
                wm__plan_move(work, (wm__move){operand, wm__overlap(&chunk->core, &written),
                                               wm__by_message(0, number_of(work, piece)),
                                               wm__in_chunk(chunk)});
    }
}

// ---- This rank's ----

static wm__chunk *find_home(const wm__work *work, int index, const wm__share_of_operand *share) {
    const wm__operand *operand = &work->operands[index];
    if (operand->is_reduced)
        return NULL;
    WM__EACH_CHUNK (chunk, operand->array, &share->needed)
        if (wm__rank_has(work->queue->rank_info.rank, chunk) &&
            wm__holds(&chunk->with_halo, &share->needed) &&
            wm__holds(&chunk->core, &share->written))
            return chunk;
    return NULL;
}

// How many of this rank's pieces, from this one on, need the same box.
static uint64_t count_readers(const wm__work *work, int index, const wm__grid_piece *piece,
                              const wm__box *box) {
    uint64_t readers = 1;
    while ((const char *)++piece != wm__buffer_end(&work->pieces.buffer)) {
        if (piece->rank != work->queue->rank_info.rank)
            continue;
        const wm__box needed = wm__share_of(work, index, &piece->threads).needed;
        if (memcmp(&needed, box, sizeof needed) != 0)
            break;
        readers++;
    }
    return readers;
}

// What a series of pieces reads, such as the centres of k-means or a strip of a matrix, becomes a
// chunk of its own. So it reaches the device once. Returns for how many pieces that is settled.
static uint64_t gather_if_shared(wm__work *work, int index, const wm__grid_piece *piece,
                                 wm__chunk **gathered) {
    const wm__operand *operand = &work->operands[index];
    *gathered = NULL;
    if (operand->is_written || operand->is_reduced)
        return UINT64_MAX;
    const wm__share_of_operand share = wm__share_of(work, index, &piece->threads);
    const uint64_t readers = count_readers(work, index, piece, &share.needed);
    if (readers < 2 || !wm__volume(&share.needed) || find_home(work, index, &share))
        return readers;
    wm__chunk *made = malloc(sizeof *made);
    if (!made || !WM__PUSH(work->gathered, made)) {
        free(made);
        work->lacks_memory = true;
        return UINT64_MAX;
    }
    *made = (wm__chunk){share.needed, share.needed, .element_bytes = operand->array->element_bytes,
                        .readers = readers};
    WM__EACH_CHUNK (chunk, operand->array, &share.needed)
        wm__plan_move(work, (wm__move){index, wm__overlap(&chunk->core, &share.needed),
                                       source_of(work, chunk), wm__in_chunk(made)});
    *gathered = made;
    return readers;
}

static void plan_share(wm__task *task, int index, wm__chunk *gathered) {
    const wm__work *work = task->work;
    const wm__operand *operand = &work->operands[index];
    const wm__rank_info rank_info = work->queue->rank_info;
    const wm__end own = {WM__IN_OPERAND, .rank = 0};
    wm__share_of_operand *share = &task->shares[index];
    *share = wm__share_of(work, index, &task->piece->threads);
    share->home = gathered ? gathered : find_home(work, index, share);
    if (operand->is_read && !gathered)
        WM__EACH_CHUNK (chunk, operand->array, &share->needed)
            if (chunk != share->home)
                add_move(task, (wm__move){index, wm__overlap(&chunk->core, &share->needed),
                                          source_of(work, chunk), own});
    WM__EACH_CHUNK (chunk, operand->array, &share->written) {
        const wm__box box = wm__overlap(&chunk->core, &share->written);
        const bool is_everywhere = chunk->owner == WM__EVERY_RANK;
        for (unsigned rank = is_everywhere ? 0 : chunk->owner;
             rank < rank_info.ranks && wm__rank_has(rank, chunk); rank++) {
            if (rank != rank_info.rank)
                add_move(task, (wm__move){index, box, own,
                                          wm__by_message(rank, number_of(work, task->piece))});
            else if (chunk != share->home)
                add_move(task, (wm__move){index, box, own, wm__in_chunk(chunk)});
        }
    }
}

static void plan_own_pieces(wm__work *work) {
    wm__chunk *gathered[WM__MOST_PARAMETERS] = {0};
    uint64_t settled[WM__MOST_PARAMETERS] = {0};
    WM__FOR (piece, work->pieces) {
        if (piece->rank != work->queue->rank_info.rank)
            continue;
        for (int i = 0; i < work->noperands; i++)
            settled[i] =
                (settled[i] ? settled[i] : gather_if_shared(work, i, piece, &gathered[i])) - 1;
        wm__task *task = add_task(work, work->noperands);
        for (int i = 0; task && i < work->noperands; i++) {
            task->piece = piece;
            plan_share(task, i, gathered[i]);
        }
    }
}

static void plan_blanking(wm__work *work, int operand) {
    const wm_array *array = work->operands[operand].array;
    WM__EACH_CHUNK (chunk, array, &array->whole) {
        wm__task *task =
            wm__rank_has(work->queue->rank_info.rank, chunk) ? add_task(work, 0) : NULL;
        if (task) {
            task->blanked = chunk;
            add_move(task, (wm__move){.operand = operand});
        }
    }
}

void wm__plan_pieces(wm__work *work) {
    const wm__rank_info rank_info = work->queue->rank_info;
    for (int i = 0; rank_info.ranks > 1 && i < work->noperands; i++)
        if (work->operands[i].is_read)
            plan_sends(work, i);
    for (int i = 0; i < work->noperands; i++)
        if (work->operands[i].is_reduced)
            plan_blanking(work, i);
    plan_own_pieces(work);
    for (int i = 0; rank_info.ranks > 1 && i < work->noperands; i++)
        if (work->operands[i].is_written || work->operands[i].is_reduced)
            plan_receipts(work, i);
}
