/* A launch, or any other call on arrays, and the tasks that this rank plans for it. */
#ifndef WM_ARRAY_WORK_H
#define WM_ARRAY_WORK_H

#include "array/access.h"
#include "array/layout.h"
#include "array/messages.h"

typedef struct wm__work wm__work;
typedef struct wm__task wm__task;

/* An array of a launch. One that is changed is a single operand, under however many parameters. */
typedef struct {
    wm_array *array;
    bool is_read; /* Or it is written with gaps, which must keep what they hold. */
    bool is_written, is_reduced;
    wm__operator operation;
    wm__box replaced; /* What is written, if nothing of the array is read. */
} wm__operand;

/* Some of a launch's threads, which run together on one rank. */
typedef struct {
    wm__box threads;
    unsigned rank;
} wm__grid_piece;

struct wm__work {
    wm_queue *queue;
    uint64_t number; /* Even, and above 0. */
    wm__operand operands[WM__MOST_PARAMETERS];
    int noperands;

    wm__grid grid;
    wm__access_range ranges[WM__MOST_ACCESS_RANGES];
    int nranges;
    int operand_of[WM__MOST_PARAMETERS];
    uint64_t most_threads; /* Of a piece, or 0. */
    WM__ARRAY(wm__grid_piece) pieces;
    WM__ARRAY(wm__chunk *) gathered; /* Pointers to chunks of its own. */
    /* Runs a piece. There is a place on the device for each operand. */
    wm_status (*run)(wm__array_worker *worker, const wm__task *task, const wm__place *places);
    wm__supply *supply;
    void *context;
    wm__kernel_args args;

    wm__task *first, **end; /* Until they are in the queue. */
    bool lacks_memory, has_messages;
    uint64_t pending; /* Under the queue's lock. */
};

typedef struct {
    enum { WM__IN_PLACE, WM__IN_OPERAND, WM__IN_CHUNK, WM__BY_MESSAGE, WM__SUPPLIED } kind;
    unsigned rank; /* That the message is for. */
    union {
        wm__place place;
        wm__chunk *chunk;
        uint64_t piece; /* As in wm__address. */
    } at;
} wm__end;

typedef struct {
    int operand;
    wm__box box;
    wm__end from, to;
} wm__move;

typedef struct {
    wm__box needed, written;
    wm__chunk *home; /* Where the piece finds it; if NULL, in memory of its own. */
} wm__share_of_operand;

/* It blanks a chunk, or makes its moves. A piece runs between those to and from its operands. */
struct wm__task {
    wm__task *next;
    wm__work *work;
    uint64_t number;
    wm__buffer turns;
    WM__ARRAY(wm__move) moves;
    wm__chunk *blanked;
    const wm__grid_piece *piece;
    wm__share_of_operand shares[]; /* For a piece. */
};

/* ---- cut.c ---- */

/* Makes the pieces, alike on every rank. */
wm_status wm__cut(wm__work *work);
wm__share_of_operand wm__share_of(const wm__work *work, int operand, const wm__box *threads);

/* ---- plan.c ---- */

/* A failure to allocate sticks to the work. */
void wm__plan_move(wm__work *work, wm__move move);
/* Makes the tasks for its pieces, and for what other ranks' pieces read and write here. */
void wm__plan_pieces(wm__work *work);

static inline wm__end wm__in_chunk(wm__chunk *chunk) {
    return (wm__end){WM__IN_CHUNK, .at.chunk = chunk};
}

static inline wm__end wm__by_message(unsigned rank, uint64_t piece) {
    return (wm__end){WM__BY_MESSAGE, rank, .at.piece = piece};
}

static inline bool wm__rank_has(unsigned rank, const wm__chunk *chunk) {
    return chunk->owner == rank || chunk->owner == WM__EVERY_RANK;
}

/* ---- tasks.c ---- */

wm_status wm__run_task(wm__array_worker *worker, const wm__task *task);

/* ---- overflow.c ---- */

/* Around a launch that reduces. Both do nothing unless the work reduces signed integers. `operand`
 * is the one that the launch combines, or -1 if it calls the work's kernel. */
wm_status wm__open_overflow_flag(wm__array_worker *worker, const wm__work *work);
wm_status wm__check_overflow(wm__array_worker *worker, const wm__work *work, int operand);
void wm__close_overflow_flag(wm__array_worker *worker);

/* ---- checks.c ---- */

typedef struct {
    wm__block block, touched[WM__MOST_PARAMETERS];
} wm__checker;

/* Around a piece's call of its kernel. The second follows even a failure. */
wm_status wm__begin_check(wm__array_worker *worker, const wm__task *task, wm__checker *checker);
wm_status wm__end_check(wm__array_worker *worker, const wm__task *task, wm__checker *checker,
                        wm_status status);

#endif
