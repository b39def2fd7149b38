/* Runs a task whose turn has come. */
#include "array/queue.h"

#include <math.h>
#include <string.h>

// The bits of the element that changes nothing.
static uint64_t identity_of(const wm__operand *operand) {
    const wm__parameter_type type = wm__element_types[operand->array->type].as;
    const uint64_t all = UINT64_MAX >> (64 - 8 * type.bytes), greatest = all >> type.is_signed;
    const double real = (double[]){0, 1, 0, 0, INFINITY, -INFINITY}[operand->operation];
    uint64_t bits = 0;
    if (!type.is_float)
        return (uint64_t[]){0, 1, all, 0, greatest, all ^ greatest}[operand->operation];
    memcpy(&bits, type.bytes == sizeof real ? (const void *)&real : &(float){(float)real},
           type.bytes);
    return bits;
}

static uint64_t discarder_of(const wm__work *work, int operand, const wm__chunk *chunk) {
    const wm__operand *own = &work->operands[operand];
    return chunk->readers || wm__holds(&own->replaced, &chunk->core) ? work->number : 0;
}

// ---- Moves ----

typedef struct {
    wm__array_worker *worker;
    const wm__work *work;
    wm__move move;
    uint32_t element_bytes;
} moving;

static wm__address address_of(const wm__work *work, const wm__move *move, const wm__end *end) {
    return (wm__address){work->number, (uint64_t)move->operand, end->at.piece, move->box};
}

static wm_status fetch(void *context, const wm__box *box, const wm__place *to) {
    const moving *self = context;
    const wm__end *from = &self->move.from;
    if (from->kind == WM__IN_CHUNK)
        return wm__read_chunk(self->worker, from->at.chunk, box, to);
    if (from->kind == WM__SUPPLIED)
        return wm__supply_box(self->worker, self->work->supply, self->work->context, box,
                              self->element_bytes, to);
    if (from->kind == WM__IN_PLACE)
        return wm__copy_box(self->worker, &from->at.place, box, self->element_bytes, to);
    const wm__address address = address_of(self->work, &self->move, from);
    return wm__read_received_box(self->worker, &address, box, self->element_bytes, to);
}

static wm_status combine(moving *self, const wm__place *into) {
    const wm__operand *operand = &self->work->operands[self->move.operand];
    const wm__box *box = &self->move.box;
    wm__place from = self->move.from.at.place;
    wm__block brought = {0};
    wm_status status = WM_OK;
    WM__TRY(wm__open_overflow_flag(self->worker, self->work));
    if (self->move.from.kind != WM__IN_PLACE) {
        WM__TRY(wm__take_room(self->worker, wm__volume(box) * self->element_bytes, &brought));
        from = (wm__place){brought.at, *box, true};
        status = fetch(self, box, &from);
    }
    const wm__combine_elements_args args = {
        wm__rows_of(into, box, self->element_bytes), wm__rows_of(&from, box, self->element_bytes),
        wm__element_types[operand->array->type].as, operand->operation, self->worker->overflow};
    pthread_mutex_lock(&self->worker->queue->combine_lock);
    if (status == WM_OK)
        status = wm__run_kernel(self->worker, wm__kernel_combine_elements, wm__volume(box), &args);
    pthread_mutex_unlock(&self->worker->queue->combine_lock);
    wm__give_back(&brought);
    return status == WM_OK ? wm__check_overflow(self->worker, self->work, self->move.operand)
                           : status;
}

static wm_status make_move(wm__array_worker *worker, const wm__work *work, wm__move move) {
    const wm__operand *operand = &work->operands[move.operand];
    moving self = {worker, work, move, operand->array->element_bytes};
    if (move.to.kind == WM__IN_PLACE)
        return fetch(&self, &move.box, &move.to.at.place);
    if (move.to.kind == WM__BY_MESSAGE) {
        const wm__address address = address_of(work, &move, &move.to);
        return wm__send_box(worker, &address, self.element_bytes, move.to.rank, fetch, &self);
    }
    wm__chunk *chunk = move.to.at.chunk;
    wm__place to;
    wm_status status = wm__pin(worker, chunk, true, discarder_of(work, move.operand, chunk), &to);
    if (status == WM_OK)
        status = operand->is_reduced ? combine(&self, &to) : fetch(&self, &move.box, &to);
    wm__unpin(worker, chunk);
    return status;
}

// ---- Pieces ----

static uint64_t bytes_of_share(const wm__task *task, int operand) {
    const wm__share_of_operand *share = &task->shares[operand];
    return share->home
               ? wm__chunk_bytes(share->home)
               : wm__volume(&share->needed) * task->work->operands[operand].array->element_bytes;
}

static wm_status place_share(wm__array_worker *worker, const wm__task *task, int index,
                             wm__block *own, wm__place *place) {
    const wm__operand *operand = &task->work->operands[index];
    const wm__share_of_operand *share = &task->shares[index];
    const bool changes = wm__volume(&share->written);
    if (share->home)
        return wm__pin(worker, share->home, changes,
                       changes ? discarder_of(task->work, index, share->home) : 0, place);
    const uint64_t bytes = bytes_of_share(task, index);
    WM__TRY(bytes ? wm__take_room(worker, bytes, own) : WM_OK);
    *place = (wm__place){own->at, share->needed, true};
    return bytes && operand->is_reduced ? wm__fill_box(worker, identity_of(operand), &place->box,
                                                       operand->array->element_bytes, place)
                                        : WM_OK;
}

static wm_status move_operands(wm__array_worker *worker, const wm__task *task,
                               const wm__place *places, bool inwards) {
    WM__FOR (each, task->moves) {
        wm__move move = *each;
        wm__end *end = inwards ? &move.to : &move.from;
        if (end->kind != WM__IN_OPERAND)
            continue;
        *end = (wm__end){WM__IN_PLACE, .at.place = places[move.operand]};
        WM__TRY(make_move(worker, task->work, move));
    }
    return WM_OK;
}

static wm_status run_piece(wm__array_worker *worker, const wm__task *task) {
    wm__place places[WM__MOST_PARAMETERS];
    wm__block own[WM__MOST_PARAMETERS] = {0};
    wm_status status = WM_OK;
    int placed = 0;
    for (; status == WM_OK && placed < task->work->noperands; placed++)
        status = place_share(worker, task, placed, &own[placed], &places[placed]);
    if (status == WM_OK && (status = move_operands(worker, task, places, true)) == WM_OK &&
        (status = task->work->run(worker, task, places)) == WM_OK)
        status = move_operands(worker, task, places, false);
    while (placed--) {
        wm__chunk *home = task->shares[placed].home;
        if (home)
            wm__unpin(worker, home);
        if (home && home->readers && --home->readers == 0)
            wm__blank_chunk(&worker->queue->cache, home, 0);
        wm__give_back(&own[placed]);
    }
    worker->queue->counts[WM__PIECES]++;
    return status;
}

// It pins one chunk at a time to write to, and may bring a box as large to combine with that.
static uint64_t bytes_to_claim(const wm__task *task) {
    uint64_t bytes = 0;
    WM__FOR (move, task->moves)
        if (move->to.kind == WM__IN_CHUNK)
            bytes = wm__max(bytes, (task->piece ? 1 : 2) * wm__chunk_bytes(move->to.at.chunk));
    for (int i = 0; task->piece && i < task->work->noperands; i++)
        bytes += bytes_of_share(task, i);
    return bytes;
}

wm_status wm__run_task(wm__array_worker *worker, const wm__task *task) {
    const wm__work *work = task->work;
    const wm__move *first = task->moves.items;
    if (task->blanked) {
        wm__blank_chunk(&worker->queue->cache, task->blanked,
                        identity_of(&work->operands[first->operand]));
        return WM_OK;
    }
    WM__TRY(wm__open_lane(worker->queue->device, worker->index, &worker->lane));
    WM__FOR (move, task->moves) {
        const wm__address address = address_of(work, move, &move->from);
        WM__TRY(move->from.kind == WM__BY_MESSAGE ? wm__await_box(worker, &address) : WM_OK);
    }
    const uint64_t bytes = bytes_to_claim(task);
    wm__claim_room(worker, bytes);
    wm_status status = task->piece ? run_piece(worker, task) : make_move(worker, work, *first);
    wm__release_room(worker, bytes);
    return status;
}
