// Finds each key's least number, greatest number and count.
#include "shape.h"

typedef struct {
    int32_t least;
    int64_t greatest;
    uint32_t count;
} span;

WM_PAIRS(wm_bytes, span);

static void emit_number(wm_task *task, wm_bytes key, int64_t number) {
    span one = {(int32_t)number, number, 1};
    wm_emit(task, key, one);
}

static void widen(span *into, const span *from) {
    into->least = from->least < into->least ? from->least : into->least;
    into->greatest = from->greatest > into->greatest ? from->greatest : into->greatest;
    into->count += from->count;
}

WM_JOB(.map = emit_keys, .combine = widen);
